// From a kubeconfig to a cluster that answers, without the Pulumi SDK.
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { resolve } from "node:path";
import type { KubeConfig } from "@kubernetes/client-node" with { "resolution-mode": "import" };
import { suggest, type Origin } from "../config/problems";
import { coreRef } from "../plan/names";
import { ApiError, ClusterApi } from "./api";
import type { ExistingSpec } from "./existing";

export const SANDBOX_CONTEXT = "slipway-sandbox";
export const POD_ACCOUNT = "/var/run/secrets/kubernetes.io/serviceaccount";

export interface Reached {
  api: ClusterApi;
  /** The UID of `kube-system`, which lasts as long as the cluster. */
  uid: string;
}

export function kubeconfigPath({ kubeconfig: given }: ExistingSpec, origin: Origin): string | undefined {
  return given === undefined || given.startsWith("~/")
    ? given
    : resolve(origin.directory(["cluster", "kubeconfig"]), given);
}

export async function newKubeConfig(): Promise<KubeConfig> {
  // The package's entry loads a client for every API, which doubles the time.
  return new (await import("@kubernetes/client-node/dist/config.js")).KubeConfig();
}

export async function reach(
  spec: Partial<Pick<ExistingSpec, "context" | "inCluster">>,
  path: string | undefined,
  fail: (key: string, message: string) => never,
): Promise<Reached> {
  const { context = "", inCluster } = spec;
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

export async function identify(config: KubeConfig, fail: (message: string) => never, fix: string): Promise<Reached> {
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
