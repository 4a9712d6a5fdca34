// Reads the usual kind of kubeconfig. The client library's own reader loads a model of every Kubernetes API first, which
// takes longer than the rest of a small deployment's start. Whatever is unusual or wrong is left to it.
import { readFileSync } from "node:fs";
import { Agent, type RequestOptions } from "node:https";
import { parse } from "yaml";
import { z } from "zod";

/** How to call one cluster. */
export interface Access {
  server: string;
  authorize(options: RequestOptions): Promise<void>;
}

const named = z.array(z.looseObject({ name: z.string() }));
const fileSchema = z.object({ clusters: named, users: named, contexts: named });
const base64 = z.string().transform((data) => Buffer.from(data, "base64"));

const contextSchema = z.object({ cluster: z.string(), user: z.string() });
const clusterSchema = z.strictObject({
  server: z.string().startsWith("https://"),
  "certificate-authority-data": base64,
});
const userSchema = z.union([
  z.strictObject({ token: z.string().min(1) }),
  z.strictObject({ "client-certificate-data": base64, "client-key-data": base64 }),
  z.strictObject({ exec: z.looseObject({ command: z.string() }) }),
]);

export async function simpleAccess(file: string, contextName: string): Promise<Access | undefined> {
  const found = read(file, contextName);
  if (!found) return undefined;
  const { cluster, user } = found;
  const plugin = "exec" in user && new (await import("@kubernetes/client-node/dist/exec_auth.js")).ExecAuth();
  const agent = new Agent({ keepAlive: true });
  return {
    server: cluster.server.replace(/\/$/, ""),
    async authorize(options) {
      Object.assign(options, { agent, ca: cluster["certificate-authority-data"] });
      if ("token" in user) options.headers = { ...(options.headers as object), Authorization: `Bearer ${user.token}` };
      else if (!("exec" in user))
        Object.assign(options, { cert: user["client-certificate-data"], key: user["client-key-data"] });
      else if (plugin) await plugin.applyAuthentication({ name: contextName, exec: user.exec }, options);
    },
  };
}

function read(
  file: string,
  contextName: string,
): { cluster: z.output<typeof clusterSchema>; user: z.output<typeof userSchema> } | undefined {
  const entry = (list: z.output<typeof named>, name: string): Record<string, unknown> | undefined =>
    list.find((one) => one.name === name);
  try {
    // A warning would quote the file, and the file holds credentials.
    const { clusters, users, contexts } = fileSchema.parse(parse(readFileSync(file, "utf8"), { logLevel: "error" }));
    const context = contextSchema.parse(entry(contexts, contextName)?.context);
    return {
      cluster: clusterSchema.parse(entry(clusters, context.cluster)?.cluster),
      user: userSchema.parse(entry(users, context.user)?.user),
    };
  } catch {
    return undefined;
  }
}
