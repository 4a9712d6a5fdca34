// A sandbox with a node. Its control plane runs in the node's network too, where it reaches the kubelet and webhooks.
import { execFile } from "node:child_process";
import {
  chmodSync,
  chownSync,
  existsSync,
  mkdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import * as config from "./config";
import { inCgroup } from "../cgroup";
import { answers, call, DEFAULT_ACCOUNT } from "../control-plane/api";
import { credentialFiles, writeKubeconfig } from "../control-plane/credentials";
import { apiServerFlags, controllerManagerFlags, etcdFlags } from "../control-plane/flags";
import { Launcher } from "../control-plane/launcher";
import { listen, NODE_ADDRESS } from "../control-plane/ports";
import { writeRecord, type ControlPlaneRecord, type NodeRecord } from "../control-plane/record";
import { nodeFolders, packageRoot, type Layout } from "../paths";
import { shortHash } from "../tools/cache";
import type { ControlPlanePrograms } from "../tools/kubernetes";
import type { NodeTools } from "../tools/node";
import { inNetwork, inNode } from "./enter";
import { importBusybox } from "./images";

const { CONFIG, FIRST_ID, NODE_NAME } = config;
const KUBECONFIG = `${CONFIG}/kubeconfig`;

interface Start {
  layout: Layout;
  record: ControlPlaneRecord;
  launcher: Launcher;
  node: NodeRecord;
}

/** Returns once a pod can run and find a Service. The caller stops what is left of a start that fails. */
export async function startWithNode(
  layout: Layout,
  record: ControlPlaneRecord,
  programs: ControlPlanePrograms,
  tools: NodeTools,
): Promise<void> {
  const launcher = new Launcher(layout, record);
  const cgroup = join(tools.cgroups, `slipway-${shortHash(realpathSync(layout.dir))}`);
  record.cgroup = cgroup;
  writeRecord(layout, record);
  mkdirSync(cgroup, { recursive: true });
  prepareFolders(layout);

  const env = Object.entries(config.NODE_ENV).map(([name, value]) => `${name}=${value}`);
  const isolate = ["unshare", "--mount", "sh", join(packageRoot(), "cli", "sandbox", "node", "isolate.sh")];
  const binds = [nodeFolders(layout).data, tools.debian, programs["kube-controller-manager"], ...tools.programs];
  const holder = await launcher.start("node", inCgroup(cgroup, ["env", ...env, ...isolate, `${FIRST_ID}`, ...binds]));
  await launcher.until("node", () => existsSync(`/proc/${holder}/root/run/slipway-ready`));

  const start = { layout, record, launcher, node: { cgroup, holder } };
  await startApiServer(start, programs);
  await startRuntime(start, tools);
  await launcher.until("kube-apiserver", () => answers(layout, record, "/readyz"));
  writeKubeconfig(layout, record);
  await startKubernetes(start);
  record.node = start.node;
}

function prepareFolders(layout: Layout): void {
  const folders = nodeFolders(layout);
  rmSync(folders.config, { recursive: true, force: true });
  for (const folder of Object.values(folders)) {
    mkdirSync(folder, { recursive: true });
    chmodSync(folder, 0o755);
    chownSync(folder, FIRST_ID, FIRST_ID);
  }
  for (const [name, text] of Object.entries(config.CONFIG_FILES)) writeConfig(layout, name, text);
}

/** Gives the file's path in the node. */
function writeConfig(layout: Layout, name: string, content: string | Buffer): string {
  const file = join(nodeFolders(layout).config, name);
  writeFileSync(file, content, { mode: 0o600 });
  chownSync(file, FIRST_ID, FIRST_ID);
  return `${CONFIG}/${name}`;
}

async function startApiServer(
  { layout, record, launcher, node }: Start,
  programs: ControlPlanePrograms,
): Promise<void> {
  const { ports } = record;
  await launcher.start("etcd", inNetwork(node, [programs.etcd, ...etcdFlags(layout, ports)]));
  const flags = [`--advertise-address=${NODE_ADDRESS}`, "--kubelet-preferred-address-types=InternalIP"];
  await launcher.start(
    "kube-apiserver",
    inNetwork(node, [programs["kube-apiserver"], ...apiServerFlags(layout, ports), ...flags]),
  );
  // A socket stays in the network where it was made. This one is the only opening between the machine's and the node's.
  const listener = await listen(ports.apiServer);
  const agent = join(packageRoot(), "dist", "cli", "sandbox", "standalone", "node-agent.js");
  const args = [`${ports.apiServer}`, NODE_ADDRESS, `${FIRST_ID}`, nodeFolders(layout).volumes];
  await launcher
    .start("node-agent", inNetwork(node, [process.execPath, agent, ...args]), listener)
    .finally(() => listener.close());
}

async function startRuntime({ launcher, node }: Start, { busybox }: NodeTools): Promise<void> {
  await launcher.start("containerd", inNode(node, ["containerd", `--config=${CONFIG}/containerd.toml`]));
  await launcher.until("containerd", () => existsSync(`/proc/${node.holder}/root/run/containerd/containerd.sock`));
  await importBusybox(node, busybox, { names: [config.PAUSE_IMAGE], config: { Cmd: ["sleep", "inf"] } });
  await importBusybox(node, busybox, { names: [config.BUSYBOX_IMAGE], config: { Cmd: ["sh"] } });
}

async function startKubernetes({ layout, record, launcher, node }: Start): Promise<void> {
  const credentials = credentialFiles(layout);
  const files = {
    kubeconfig: writeConfig(layout, "kubeconfig", readFileSync(layout.kubeconfig)),
    serviceAccountKey: writeConfig(layout, "service-account.key", readFileSync(credentials.serviceAccountKey)),
    certificate: writeConfig(layout, "apiserver.crt", readFileSync(credentials.certificate)),
  };
  const servers = {
    kubelet: [`--config=${CONFIG}/kubelet.yaml`, `--kubeconfig=${KUBECONFIG}`, `--node-ip=${NODE_ADDRESS}`],
    "kube-controller-manager": [
      ...controllerManagerFlags(files),
      "--enable-hostpath-provisioner",
      // The default is below /usr, where the node cannot write.
      "--flex-volume-plugin-dir=/var/lib/volume-plugins",
    ],
    "kube-scheduler": [`--kubeconfig=${KUBECONFIG}`, "--secure-port=0", "--leader-elect=false"],
    "kube-proxy": [`--config=${CONFIG}/kube-proxy.yaml`],
    coredns: ["-conf", `${CONFIG}/Corefile`],
  };
  // The API server keeps times in whole seconds.
  const since = Math.floor(Date.now() / 1000) * 1000;
  for (const [name, flags] of Object.entries(servers)) await launcher.start(name, inNode(node, [name, ...flags]));

  await launcher.until("kube-apiserver", async () => {
    const answer = await call(layout, record, "/apis/storage.k8s.io/v1/storageclasses", config.STORAGE_CLASS);
    return answer?.status === 201 || answer?.status === 409;
  });
  await launcher.until("kube-controller-manager", () => answers(layout, record, DEFAULT_ACCOUNT), 200);
  await launcher.until("kubelet", () => takesPods(layout, record, since), 200);
  const succeeds = (...command: string[]): Promise<boolean> => {
    const [program = "", ...args] = inNode(node, ["busybox", "timeout", "2", "busybox", ...command]);
    return new Promise((resolve) => execFile(program, args, (error) => resolve(!error)));
  };
  const api = "kubernetes.default.svc.cluster.local";
  await launcher.until("coredns", () => succeeds("nslookup", "-type=a", `${api}.`), 200);
  await launcher.until("kube-proxy", () => succeeds("nc", api, "443", "-e", "true"), 200);
}

interface NodeObject {
  spec: { taints?: { key: string }[] };
  status: { conditions?: { type: string; status: string; lastHeartbeatTime: string }[] };
}

/** After a restart the Node still says Ready from before, so only a report made `since` counts. */
async function takesPods(layout: Layout, record: ControlPlaneRecord, since: number): Promise<boolean> {
  const answer = await call(layout, record, `/api/v1/nodes/${NODE_NAME}`);
  if (answer?.status !== 200) return false;
  const { spec, status } = JSON.parse(answer.body) as NodeObject;
  const ready = status.conditions?.find(({ type }) => type === "Ready");
  const tainted = spec.taints?.some(({ key }) => /^node\.kubernetes\.io\/(not-ready|unreachable)$/.test(key));
  return ready?.status === "True" && Date.parse(ready.lastHeartbeatTime) >= since && !tainted;
}
