// The way to a cluster, for the provider and for our own reads alike.
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { resolve } from "node:path";
import type { KubeConfig } from "@kubernetes/client-node" with { "resolution-mode": "import" };
import type { ProviderArgs } from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { MockMonitor } from "@pulumi/pulumi/runtime/mocks";
import { failWith, suggest, type Origin } from "../config/problems";
import { registered, settled } from "../deploy/settled";
import { coreRef } from "../plan/names";
import { ApiError, ClusterApi } from "./api";
import type { ExistingSpec } from "./existing";

export const SANDBOX_CONTEXT = "slipway-sandbox";
const POD_ACCOUNT = "/var/run/secrets/kubernetes.io/serviceaccount";

// Without a kubeconfig of its own, the provider would prefer any that it finds in the pod.
const IN_CLUSTER = JSON.stringify({
  apiVersion: "v1",
  kind: "Config",
  "current-context": "pod",
  clusters: [
    {
      name: "pod",
      cluster: { server: "https://kubernetes.default.svc", "certificate-authority": `${POD_ACCOUNT}/ca.crt` },
    },
  ],
  users: [{ name: "pod", user: { tokenFile: `${POD_ACCOUNT}/token` } }],
  contexts: [{ name: "pod", context: { cluster: "pod", user: "pod" } }],
});

export interface Reached {
  api: ClusterApi;
  /** The UID of `kube-system`, which lasts as long as the cluster. */
  uid: string;
}

export interface Connection {
  providerArgs: Pick<ProviderArgs, "kubeconfig" | "context" | "clusterIdentifier">;
  /** Undefined under Pulumi's mocks, where there is no cluster. */
  reached: Promise<Reached | undefined>;
}

export function connect(spec: ExistingSpec, origin: Origin): Connection {
  const { kubeconfig: given, context, inCluster } = spec;
  const path =
    given === undefined || given.startsWith("~/") ? given : resolve(origin.directory(["cluster", "kubeconfig"]), given);
  return {
    // An empty kubeconfig has the provider look as kubectl does, and keeps one machine's paths out of the state.
    providerArgs: { clusterIdentifier: "existing", context, kubeconfig: inCluster ? IN_CLUSTER : (path ?? "") },
    reached: isMocked() ? Promise.resolve(undefined) : reach(spec, path, origin),
  };
}

/** A cloud's cluster is not reached in a preview that has yet to create it. */
export function connectToCloud(
  kubeconfig: pulumi.Input<string>,
  clusterIdentifier: pulumi.Input<string>,
  ready: Promise<pulumi.Resource[]>,
  origin: Origin,
): Connection {
  const reachCloud = async (): Promise<Reached | undefined> => {
    const [text] = await Promise.all([settled(kubeconfig), registered(ready)]);
    if (text === undefined) return undefined;
    const config = await newKubeConfig();
    config.loadFromString(text);
    const fix =
      "check that you are logged in to its cloud, that its command-line tool is installed, and that this address is let in";
    return identify(config, (message) => failWith(origin, ["cluster"], message), fix);
  };
  return {
    providerArgs: { kubeconfig, clusterIdentifier },
    reached: isMocked() ? Promise.resolve(undefined) : reachCloud(),
  };
}

/** Otherwise its absence would show only once the cluster is made. */
export function requirePlugin(
  { command, installHint }: { command: string; installHint: string },
  origin: Origin,
): void {
  if (isMocked()) return;
  const error: NodeJS.ErrnoException | undefined = spawnSync(command, ["--version"], { stdio: "ignore" }).error;
  if (error?.code === "ENOENT")
    failWith(origin, ["cluster"], `is reached through ${command}, which is not on the PATH; ${installHint}`);
}

function isMocked(): boolean {
  return pulumi.runtime.getMonitor() instanceof MockMonitor;
}

async function newKubeConfig(): Promise<KubeConfig> {
  // The package's entry loads a client for every API, which doubles the time.
  return new (await import("@kubernetes/client-node/dist/config.js")).KubeConfig();
}

async function reach(spec: ExistingSpec, path: string | undefined, origin: Origin): Promise<Reached> {
  const { context = "", inCluster } = spec;
  const fail = (key: string, message: string): never => failWith(origin, ["cluster", key], message);
  const config = await newKubeConfig();
  const file = path?.replace(/^~(?=\/)/, () => homedir());

  if (inCluster && !existsSync(`${POD_ACCOUNT}/token`))
    fail("inCluster", "is true, but this is no pod with an account's token; name a `context`");
  if (file !== undefined && !existsSync(file))
    fail("kubeconfig", `there is no file ${path}; paths start at the file that holds them`);
  try {
    if (inCluster) config.loadFromCluster();
    else if (file === undefined) config.loadFromDefault();
    else config.loadFromFile(file);
  } catch (error) {
    // A parser's message may quote the file, and the file holds credentials.
    const { message } = error as Error;
    const cause = /^(Duplicate|ENOENT|EACCES|\w+\[\d+\])/.test(message) ? message : "it is not a valid kubeconfig";
    fail("kubeconfig", `cannot be read: ${cause}; give the path of one good file`);
  }

  const sandboxFix = 'run `slipway sandbox up`, then `eval "$(slipway sandbox env)"`';
  if (!inCluster) {
    const names = config
      .getContexts()
      .map(({ name }) => name)
      .filter((name) => name !== "loaded-context");
    const fix =
      context === SANDBOX_CONTEXT ? sandboxFix : suggest(context, names, "check `kubectl config get-contexts`");
    if (!names.includes(context))
      fail("context", `there is no context "${context}" in ${path ?? "your kubeconfig"}; ${fix}`);
    config.setCurrentContext(context);
  }
  const key = inCluster ? "inCluster" : "context";
  const server =
    config.getCurrentCluster()?.server ?? fail(key, "names a cluster that the kubeconfig lacks; add it there");
  if (context === SANDBOX_CONTEXT && !server.startsWith("https://127.0.0.1:"))
    fail(key, `points at ${server}, which is not the sandbox; ${sandboxFix}`);

  const fix =
    context === SANDBOX_CONTEXT ? sandboxFix : "check that `kubectl get namespace kube-system` works with this context";
  return identify(config, (message) => fail(key, message), fix);
}

async function identify(config: KubeConfig, fail: (message: string) => never, fix: string): Promise<Reached> {
  const server = config.getCurrentCluster()?.server ?? "";
  const api = new ClusterApi(server, (options) => config.applyToHTTPSOptions(options));
  try {
    const uid = (await api.get(coreRef("Namespace", undefined, "kube-system")))?.metadata.uid;
    return {
      api,
      uid: uid ?? fail(`${server} has no namespace kube-system, so it is no Kubernetes cluster; check the address`),
    };
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    return fail(`cannot reach ${server}: ${error.message}; ${fix}`);
  }
}
