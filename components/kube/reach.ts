// From a kubeconfig to a cluster that answers, without the Pulumi SDK.
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { resolve } from "node:path";
import type { KubeConfig } from "@kubernetes/client-node" with { "resolution-mode": "import" };
import { ConfigError, suggest, type Origin } from "../core/config/problems";
import { coreRef } from "../core/plan/names";
import type { KubeContext } from "../core/plan/types";
import { ApiError, ClusterApi } from "./api";
import { simpleAccess, type Access } from "./simple-kubeconfig";

export const SANDBOX_CONTEXT = "slipway-sandbox";
export const POD_ACCOUNT = "/var/run/secrets/kubernetes.io/serviceaccount";

// Without a kubeconfig of its own, the provider would prefer any that it finds in the pod.
export const IN_CLUSTER = JSON.stringify({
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
  isSandbox?: boolean;
}

export function kubeconfigPath({ kubeconfig: given }: KubeContext, origin: Origin): string | undefined {
  return given === undefined || given.startsWith("~/")
    ? given
    : resolve(origin.directory(["cluster", "kubeconfig"]), given);
}

async function newKubeConfig(): Promise<KubeConfig> {
  // The package's entry loads a client for every API, which doubles the time.
  return new (await import("@kubernetes/client-node/dist/config.js")).KubeConfig();
}

type Wanted = Pick<KubeContext, "context" | "inCluster">;
type Fail = (key: string, message: string) => never;

const SANDBOX_FIX = 'run `slipway sandbox up`, then `eval "$(slipway sandbox env)"`';

export async function reach(spec: Wanted, path: string | undefined, fail: Fail): Promise<Reached> {
  const { context = "", inCluster } = spec;
  const file = path?.replace(/^~(?=\/)/, () => homedir());
  const simple = inCluster ? undefined : await simpleAccess(file ?? defaultKubeconfig(), context);
  const access = simple ?? (await anyAccess(spec, path, file, fail));

  const key = inCluster ? "inCluster" : "context";
  if (context === SANDBOX_CONTEXT && !access.server.startsWith("https://127.0.0.1:"))
    fail(key, `points at ${access.server}, which is not the sandbox; ${SANDBOX_FIX}`);
  const fix =
    context === SANDBOX_CONTEXT
      ? SANDBOX_FIX
      : "check that `kubectl get namespace kube-system` works with this context";
  return { ...(await identify(access, (message) => fail(key, message), fix)), isSandbox: context === SANDBOX_CONTEXT };
}

/** What the provider's inputs say of the way to its cluster. */
export interface StoredAccess {
  kubeconfig?: string;
  context?: string;
}

/** For an operation that does not run the program. Throws a `ConfigError` if the cluster is out of reach. */
export function reachStored({ kubeconfig = "", context }: StoredAccess): Promise<Reached> {
  const fail = (path: string, message: string): never => {
    throw new ConfigError([{ path, message }]);
  };
  const failAt: Fail = (key, message) => fail(`cluster.${key}`, message);
  if (context !== undefined) return reach({ context }, kubeconfig || undefined, failAt);
  if (kubeconfig === IN_CLUSTER) return reach({ inCluster: true }, undefined, failAt);
  return reachCloud(kubeconfig, (message) => fail("cluster", message));
}

/** Several files in the variable make no file's name, and so go to the library, which merges them. */
function defaultKubeconfig(): string {
  // eslint-disable-next-line no-restricted-properties -- the provider and the client library look there too
  return process.env.KUBECONFIG || resolve(homedir(), ".kube", "config");
}

async function anyAccess(
  { context = "", inCluster }: Wanted,
  path: string | undefined,
  file: string | undefined,
  fail: Fail,
): Promise<Access> {
  const config = await newKubeConfig();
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

  if (!inCluster) {
    const names = config
      .getContexts()
      .map(({ name }) => name)
      .filter((name) => name !== "loaded-context");
    const fix =
      context === SANDBOX_CONTEXT ? SANDBOX_FIX : suggest(context, names, "check `kubectl config get-contexts`");
    if (!names.includes(context))
      fail("context", `there is no context "${context}" in ${path ?? "your kubeconfig"}; ${fix}`);
    config.setCurrentContext(context);
  }
  if (!config.getCurrentCluster())
    fail(inCluster ? "inCluster" : "context", "names a cluster that the kubeconfig lacks; add it there");
  return accessOf(config);
}

function accessOf(config: KubeConfig): Access {
  return {
    server: config.getCurrentCluster()?.server ?? "",
    authorize: (options) => config.applyToHTTPSOptions(options),
  };
}

/** With the kubeconfig that Slipway writes for a cloud's cluster. */
export async function reachCloud(kubeconfig: string, fail: (message: string) => never): Promise<Reached> {
  const config = await newKubeConfig();
  config.loadFromString(kubeconfig);
  const fix =
    "check that you are logged in to its cloud, that its command-line tool is installed, and that this address is let in";
  return identify(accessOf(config), fail, fix);
}

async function identify(
  { server, authorize }: Access,
  fail: (message: string) => never,
  fix: string,
): Promise<Reached> {
  const api = new ClusterApi(server, authorize);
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
