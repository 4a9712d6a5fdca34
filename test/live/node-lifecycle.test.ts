import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, existsSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import { dropSandbox, ensureTools, findSandbox } from "../../cli/sandbox";
import { startControlPlane } from "../../cli/sandbox/cluster";
import { readRecord } from "../../cli/sandbox/control-plane/record";
import { cgroupRoot } from "../../cli/sandbox/cgroup";
import { layoutOf } from "../../cli/sandbox/paths";
import { identify, isRunning } from "../../cli/sandbox/processes";
import { ensureNodeTools } from "../../cli/sandbox/tools/node";
import { run, TestCluster } from "../support/cluster";
import { imageArchive } from "../support/image";
import { BUSYBOX, eventually, TestNode, useNode } from "../support/node";
import { folderOf } from "../support/plan";
import { ROOT } from "../support/stack";

const SANDBOX = [join(ROOT, "dist/cli/main.js"), "sandbox"];

const metadata = { name: "diary", namespace: "lifecycle" };
const CLAIM = {
  apiVersion: "v1",
  kind: "PersistentVolumeClaim",
  metadata,
  spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } },
};
const command = ["sh", "-c", "echo started >> /data/log; exec sleep inf"];
const POD = {
  apiVersion: "v1",
  kind: "Pod",
  metadata,
  spec: {
    containers: [{ name: "main", image: BUSYBOX, command, volumeMounts: [{ name: "data", mountPath: "/data" }] }],
    volumes: [{ name: "data", persistentVolumeClaim: { claimName: "diary" } }],
  },
};

/** The machine's processes for which `matches` holds. One may end while it is looked at. */
function processesWhere(matches: (proc: string) => boolean) {
  return readdirSync("/proc").flatMap((pid) => {
    try {
      return /^\d+$/.test(pid) && matches(`/proc/${pid}`) ? (identify(Number(pid)) ?? []) : [];
    } catch {
      return [];
    }
  });
}

describe("the life of a sandbox with a node", function () {
  // It runs beside the one of this suite.
  const neighbour = useNode(this);
  const dir = join(folderOf(), "it's a box");
  const layout = layoutOf(dir);
  const env = { ...process.env, SLIPWAY_SANDBOX: dir };
  const node = new TestNode();
  let cgroup;

  const attempt = (...args: string[]) => run(process.execPath, [...SANDBOX, ...args], { env });
  const slipway = async (...args: string[]) => {
    const result = await attempt(...args);
    assert.equal(result.code, 0, result.output);
    return result;
  };
  const diary = () => node.kubectl(["exec", "--namespace=lifecycle", "diary", "--", "cat", "/data/log"]);
  /** Found by namespace and not by cgroup, so that one that has left the cgroup shows. */
  const inNode = () => {
    const [holder] = readRecord(layout).processes;
    const [user, net] = ["user", "net"].map((name) => readlinkSync(`/proc/${holder.pid}/ns/${name}`));
    return processesWhere((proc) => readlinkSync(`${proc}/ns/user`) === user || readlinkSync(`${proc}/ns/net`) === net);
  };
  const assertStopped = (processes = []) => {
    assert.deepEqual(processes.filter(isRunning), []);
    const mentions = (file: string) => readFileSync(file, "utf8").replaceAll("\\040", " ").includes(dir);
    const left = processesWhere((proc) => mentions(`${proc}/cmdline`) || mentions(`${proc}/mountinfo`));
    assert.deepEqual(left, []);
    assert.ok(!existsSync(cgroup));
  };
  const assertNoFiles = () => assert.deepEqual(readdirSync(dir).sort(), [".lock", "pulumi-home"]);

  after(() => dropSandbox({ dir }));

  it("is refused at once without root or cgroup v2, with nothing fetched or left", async () => {
    const machines = {
      "needs root": ["--user"],
      "needs cgroup v2": ["--mount", "sh", "-c", 'mount -o remount,bind,ro "$0" && exec "$@"', cgroupRoot()],
    };
    for (const [fault, unshare] of Object.entries(machines)) {
      const home = folderOf();
      const options = { env: { ...env, SLIPWAY_CACHE: join(home, "cache"), SLIPWAY_SANDBOX: join(home, "box") } };
      const { code, output } = await run(
        "unshare",
        [...unshare, process.execPath, ...SANDBOX, "up", "--node"],
        options,
      );
      assert.match(output, new RegExp(`^A sandbox with a node ${fault}.*kind cluster.*\n$`));
      assert.deepEqual([code, readdirSync(home)], [1, []]);
    }
  });

  it("has nowhere to load an image until it has a node", async () => {
    const image = imageArchive({ name: "app:1" });
    assert.match((await attempt("load", image)).stderr, /is not up.*sandbox up --node/);
    await (await new TestCluster().start(dir)).apply(CLAIM, POD);
    assert.match((await attempt("load", image)).stderr, /has no node.*sandbox up --node/);
  });

  it("says how to go on without a node if one does not start", async () => {
    const bin = folderOf({ nsenter: "#!/bin/sh\necho 'not permitted' >&2; exit 1" });
    chmodSync(join(bin, "nsenter"), 0o755);
    const options = { env: { ...env, PATH: `${bin}:${process.env.PATH}` }, timeout: 120_000 };
    const { stderr } = await run(process.execPath, [...SANDBOX, "up", "--node"], options);
    assert.match(stderr, /ended as it started.*not permitted.*data is kept.*starts it without a node/s);
    assert.match((await slipway("up")).stdout, /no nodes/);
  });

  it("gets a node on the data and the address that it had, ready when `up` returns", async () => {
    const before = findSandbox({ dir });
    const { stdout, stderr } = await slipway("up", "--node", "--json");
    assert.match(stderr, /Restarting it with one, on the same data/);
    const { nodes, server, env: variables } = JSON.parse(stdout);
    assert.deepEqual([nodes, server, variables], [1, before.server, before.env]);
    await node.start(dir);
    cgroup = readRecord(layout).cgroup;
    assert.ok(existsSync(cgroup));
    assert.match(await node.kubectl(["get", "nodes", "--no-headers"]), /^slipway +Ready /);
    assert.match((await node.run("getent", ["hosts", "kubernetes.default"])).stdout, /^10\.96\.0\.1 /);
    await eventually(async () => assert.equal(await diary(), "started\n"));
    assert.equal(await neighbour.get("v1", "Pod", "lifecycle/diary"), undefined);
  });

  it("is left as it is by `up`, with or without --node", async () => {
    const before = readRecord(layout);
    for (const flags of [[], ["--node"]]) assert.match((await slipway("up", ...flags)).stdout, /Its node runs pods/);
    assert.deepEqual(readRecord(layout), before);
  });

  it("comes back from a crash with its node, pods and volumes, by a plain `up`", async () => {
    const before = inNode();
    process.kill(readRecord(layout).node.holder, "SIGKILL");
    await eventually(() => assert.equal(findSandbox({ dir }), undefined));
    assert.match((await slipway("up")).stdout, /Its node runs pods/);
    assert.deepEqual(before.filter(isRunning), []);
    await node.start(dir);
    await eventually(async () => assert.equal(await diary(), "started\nstarted\n"));
  });

  it("leaves no process, mount, cgroup or file on `down`, and spares its neighbour", async () => {
    const guest = node.spawn("sh", ["-c", "echo here; exec sleep inf"]);
    await once(guest.stdout, "data");
    const before = inNode();
    const names = before.map(({ pid }) => readFileSync(`/proc/${pid}/comm`, "utf8").trim());
    for (const name of ["etcd", "kubelet", "containerd-shim", "sleep"]) assert.ok(names.includes(name), name);

    await slipway("down");

    assertStopped([...before, identify(guest.pid) ?? []].flat());
    assertNoFiles();
    assert.match(await neighbour.kubectl(["get", "--raw=/api/v1/nodes/slipway/proxy/healthz"]), /^ok/);
  });

  it("leaves nothing on `down` after `up` and the holder of its namespaces were killed", async () => {
    const up = spawn(process.execPath, [...SANDBOX, "up", "--node"], { env, stdio: "ignore" });
    await eventually(() => assert.ok(existsSync(join(layout.controlPlane, "containerd.log"))));
    up.kill("SIGKILL");
    await once(up, "exit");
    const before = inNode();
    process.kill(readRecord(layout).processes[0].pid, "SIGKILL");

    await slipway("down");

    assertStopped(before);
    assertNoFiles();
  });

  it("quotes the log of a server that does not start, and stops the rest", async () => {
    const programs = { ...(await ensureTools()).programs, etcd: "/bin/ls" };
    const start = startControlPlane(layout, programs, await ensureNodeTools());
    await assert.rejects(start, /etcd ended as it started.*\n.*ls: .*--data-dir/);
    assertStopped();
    await slipway("down");
    assertNoFiles();
  });
});
