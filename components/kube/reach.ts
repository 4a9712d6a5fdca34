// Connects to the cluster that a kubeconfig names, and checks that it answers. It needs no Pulumi SDK.
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { resolve } from "node:path";
import { ConfigError, suggest, type Origin } from "../core/config/problems";
import type { KubeContext } from "../core/plan/types";
import { accessTo } from "./access";
import { ApiError, ClusterApi } from "./api";
import {
  contextNames,
  KubeconfigError,
  parseKubeconfig,
  readDefaultKubeconfig,
  readKubeconfig,
  selectContext,
  stringifyContext,
  type Selected,
} from "./kubeconfig";
import { KUBE_SYSTEM } from "./rights";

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
  /** The UID of `kube-system`, which lasts as long as the cluster. Undefined if the account may not read it. */
  uid?: string;
  isSandbox?: boolean;
}

export function kubeconfigPath({ kubeconfig: given }: KubeContext, origin: Origin): string | undefined {
  return given === undefined || given.startsWith("~/")
    ? given
    : resolve(origin.directory(["cluster", "kubeconfig"]), given);
}

/** The provider's inputs that lead to its cluster. */
export interface StoredAccess {
  /** The text of a kubeconfig, or its path. Empty or missing for kubectl's default files. */
  kubeconfig?: string;
  /** By default, the kubeconfig's current context. */
  context?: string;
}

/** `key` is the setting at fault: `kubeconfig`, `context` or `inCluster`. */
type Fail = (key: string, message: string) => never;

const SANDBOX_FIX = 'run `slipway sandbox up`, then `eval "$(slipway sandbox env)"`';
const CONTEXT_FIX = "check that `kubectl get namespace kube-system` works with this context";
const CLOUD_FIX =
  "check that you are logged in to its cloud, that its command-line tool is installed, and that this address is let in";

/** Reaches the cluster that a stack's config names. It never uses the kubeconfig's current context. */
export async function reach(
  { context = "", inCluster }: Pick<KubeContext, "context" | "inCluster">,
  path: string | undefined,
  fail: Fail,
): Promise<Reached> {
  if (inCluster) {
    if (!existsSync(`${POD_ACCOUNT}/token`))
      fail("inCluster", "is true, but this is no pod with an account's token; name a `context`");
    return identify(select({ kubeconfig: IN_CLUSTER }, fail), (_, message) => fail("inCluster", message), CONTEXT_FIX);
  }
  if (path !== undefined && !existsSync(expandHome(path)))
    fail("kubeconfig", `there is no file ${path}; paths start at the file that holds them`);
  return identify(select({ kubeconfig: path, context }, fail), fail, CONTEXT_FIX);
}

/** Reaches the cluster that a provider with these inputs would. `fail` is also told which input is at fault. */
export async function reachKubeconfig(
  { kubeconfig, context }: StoredAccess,
  fail: (message: string, key: string) => never,
): Promise<Reached> {
  const failAt: Fail = (key, message) => fail(message, context ? key : "kubeconfig");
  return identify(select({ kubeconfig, context: context || undefined }, failAt), failAt, CONTEXT_FIX);
}

/** Reaches a cloud's cluster, with the kubeconfig that Slipway has written for it. */
export async function reachCloud(kubeconfig: string, fail: (message: string) => never): Promise<Reached> {
  const failAt: Fail = (_, message) => fail(message);
  return identify(select({ kubeconfig }, failAt), failAt, CLOUD_FIX);
}

/** Reaches the cluster by the provider's inputs in the state, as `destroy` must. Fails with a `ConfigError`. */
export function reachStored({ kubeconfig = "", context }: StoredAccess): Promise<Reached> {
  if (kubeconfig === IN_CLUSTER) return reach({ inCluster: true }, undefined, throwAt);
  if (context && !isText(kubeconfig)) return reach({ context }, kubeconfig || undefined, throwAt);
  if (context || !isText(kubeconfig))
    return reachKubeconfig({ kubeconfig, context }, (message, key) => throwAt(key, message));
  return reachCloud(kubeconfig, (message) => {
    throw new ConfigError([{ path: "cluster", message }]);
  });
}

/** A kubeconfig with only the one context, as its current one. Rejects with a `ConfigError` if it is missing. */
export async function exportKubeconfig({ kubeconfig, context }: StoredAccess): Promise<string> {
  return stringifyContext(select({ kubeconfig, context: context || undefined }, throwAt));
}

function throwAt(key: string, message: string): never {
  throw new ConfigError([{ path: `cluster.${key}`, message }]);
}

function expandHome(path: string): string {
  return path.replace(/^~(?=\/)/, () => homedir());
}

function isText(kubeconfig: string): boolean {
  return /^\s*\{|\n/.test(kubeconfig);
}

function select({ kubeconfig = "", context }: StoredAccess, fail: Fail): Selected {
  const path = isText(kubeconfig) ? "" : kubeconfig;
  // The value is not quoted, as it may be a secret, such as a kubeconfig in base64.
  if (path && !existsSync(expandHome(path)))
    fail("kubeconfig", "is neither the text of a kubeconfig nor the path of a file; give one of those");
  let config;
  try {
    config = path
      ? readKubeconfig(expandHome(path))
      : kubeconfig
        ? parseKubeconfig(kubeconfig)
        : readDefaultKubeconfig();
  } catch (error) {
    return failUnreadable(error, fail);
  }

  const where = path || "your kubeconfig";
  const name =
    context ?? (config["current-context"] || fail("context", `${where} has no current context; name a \`context\``));
  const names = contextNames(config);
  if (!names.includes(name)) {
    const fix = name === SANDBOX_CONTEXT ? SANDBOX_FIX : suggest(name, names, "check `kubectl config get-contexts`");
    fail("context", `there is no context "${name}" in ${where}; ${fix}`);
  }
  return selectContext(config, name) ?? fail("context", "names a cluster that the kubeconfig lacks; add it there");
}

function failUnreadable(error: unknown, fail: Fail): never {
  if (!(error instanceof KubeconfigError)) throw error;
  return fail("kubeconfig", `cannot be read: ${error.message}; check it with \`kubectl config view\``);
}

async function identify(selected: Selected, fail: Fail, fix: string): Promise<Reached> {
  const { server, proxy, authorize } = await accessTo(selected).catch((error: unknown) => failUnreadable(error, fail));
  const isSandbox = selected.name === SANDBOX_CONTEXT;
  if (isSandbox && !server.startsWith("https://127.0.0.1:"))
    fail("context", `points at ${server}, which is not the sandbox; ${SANDBOX_FIX}`);

  const api = new ClusterApi(server, authorize);
  const system = await api.get(KUBE_SYSTEM).catch((error: unknown) => {
    if (!(error instanceof ApiError)) throw error;
    // Only an account that is logged in gets as far as being refused the namespace itself.
    if (error.status === 403 && error.message.startsWith('namespaces "kube-system" is forbidden'))
      return "forbidden" as const;
    const route = proxy ? `${server} through the proxy ${proxy}` : server;
    return fail("context", `cannot reach ${route}: ${error.message}; ${isSandbox ? SANDBOX_FIX : fix}`);
  });
  if (system === "forbidden") return { api, isSandbox };
  const uid =
    system?.metadata.uid ??
    fail("context", `${server} has no namespace kube-system, so it is no Kubernetes cluster; check the address`);
  return { api, uid, isSandbox };
}
