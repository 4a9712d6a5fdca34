// Reads a kubeconfig by kubectl's rules, which are the provider's too. The reader of @kubernetes/client-node is not
// used: it first loads a model of every Kubernetes API, ignores `tokenFile`, and refuses two files that share a name.
import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, resolve } from "node:path";
import { parse } from "yaml";
import { z } from "zod";

const text = z.string().nullish();
const clusterSchema = z.looseObject({
  server: text,
  "certificate-authority": text,
  "certificate-authority-data": text,
  "insecure-skip-tls-verify": z.boolean().nullish(),
  "tls-server-name": text,
  "proxy-url": text,
});
const userSchema = z.looseObject({
  token: text,
  tokenFile: text,
  username: text,
  password: text,
  "client-certificate": text,
  "client-certificate-data": text,
  "client-key": text,
  "client-key-data": text,
  exec: z.looseObject({ command: text }).nullish(),
  "auth-provider": z.looseObject({ name: text }).nullish(),
  as: text,
  "as-uid": text,
  "as-groups": z.array(z.string()).nullish(),
});
const contextSchema = z.looseObject({ cluster: text, user: text });
const fileSchema = z.object({
  "current-context": text,
  clusters: z.array(z.object({ name: text, cluster: clusterSchema.nullish() })).nullish(),
  users: z.array(z.object({ name: text, user: userSchema.nullish() })).nullish(),
  contexts: z.array(z.object({ name: text, context: contextSchema.nullish() })).nullish(),
});

export type Kubeconfig = z.output<typeof fileSchema>;
export type ClusterEntry = z.output<typeof clusterSchema> & { server: string };
export type UserEntry = z.output<typeof userSchema>;

/** One context, with the entries that it names. */
export interface Selected {
  name: string;
  context: z.output<typeof contextSchema>;
  cluster: ClusterEntry;
  user: UserEntry;
}

/** Its message never quotes the kubeconfig, which holds credentials. */
export class KubeconfigError extends Error {}

export function parseKubeconfig(content: string): Kubeconfig {
  try {
    // A warning would quote the text.
    return fileSchema.parse(parse(content, { logLevel: "error", merge: true, uniqueKeys: false }) ?? {});
  } catch {
    throw new KubeconfigError("it is not a valid kubeconfig");
  }
}

/** The paths of certificates and tokens in the file start at its folder. */
export function readKubeconfig(file: string): Kubeconfig {
  let content: string;
  try {
    content = readFileSync(file, "utf8");
  } catch (error) {
    throw new KubeconfigError((error as Error).message);
  }
  const config = parseKubeconfig(content);
  const anchor = (entry: Record<string, unknown> | null | undefined, keys: string[]): void => {
    for (const key of keys) if (entry?.[key]) entry[key] = resolve(dirname(file), entry[key] as string);
  };
  for (const { cluster } of config.clusters ?? []) anchor(cluster, ["certificate-authority"]);
  for (const { user } of config.users ?? []) anchor(user, ["client-certificate", "client-key", "tokenFile"]);
  return config;
}

function defaultFiles(): string[] {
  // eslint-disable-next-line no-restricted-properties -- the provider looks there too
  return (process.env.KUBECONFIG || resolve(homedir(), ".kube", "config")).split(delimiter);
}

/** Whether a provider with this `kubeconfig` reads a file whose current context the user's shell switches. */
export function isShellsKubeconfig(kubeconfig = ""): boolean {
  const shells = [...defaultFiles(), resolve(homedir(), ".kube", "config")].map((file) => resolve(file));
  const paths = kubeconfig.split(delimiter).map((path) => resolve(path.replace(/^~(?=\/)/, homedir)));
  return kubeconfig === "" || paths.some((path) => shells.includes(path));
}

/** The files of `KUBECONFIG`, or ~/.kube/config. A missing file is skipped, and the first to use a name wins. */
export function readDefaultKubeconfig(): Kubeconfig {
  const configs = defaultFiles().filter(existsSync).map(readKubeconfig);
  return {
    "current-context": configs.map((config) => config["current-context"]).find(Boolean),
    clusters: configs.flatMap(({ clusters }) => clusters ?? []),
    users: configs.flatMap(({ users }) => users ?? []),
    contexts: configs.flatMap(({ contexts }) => contexts ?? []),
  };
}

export function contextNames({ contexts }: Kubeconfig): string[] {
  return (contexts ?? []).flatMap(({ name }) => name || []);
}

/** Undefined if the context, or the cluster that it names, is missing. */
export function selectContext({ contexts, clusters, users }: Kubeconfig, name: string): Selected | undefined {
  const context = contexts?.find((entry) => entry.name === name)?.context;
  const cluster = clusters?.find((entry) => entry.name === context?.cluster)?.cluster;
  if (!context || !cluster?.server) return undefined;
  const user = users?.find((entry) => entry.name === context.user)?.user ?? {};
  return { name, context, cluster: { ...cluster, server: cluster.server }, user };
}

/** A kubeconfig that has only this context, as its current one. */
export function stringifyContext({ name, context, cluster, user }: Selected): string {
  return JSON.stringify({
    apiVersion: "v1",
    kind: "Config",
    "current-context": name,
    clusters: [{ name: context.cluster, cluster }],
    users: context.user ? [{ name: context.user, user }] : [],
    contexts: [{ name, context }],
  });
}
