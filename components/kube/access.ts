// Turns a kubeconfig's context into the options of a request: its route, certificates and credentials.
import { readFileSync } from "node:fs";
import type { OutgoingHttpHeaders } from "node:http";
import type { RequestOptions } from "node:https";
import type { Authenticator } from "@kubernetes/client-node/dist/auth.js" with { "resolution-mode": "import" };
import { KubeconfigError, type Selected, type UserEntry } from "./kubeconfig";
import { agentFor, proxyFor } from "./proxy";

/** How to call one cluster. */
export interface Access {
  server: string;
  /** The host and port of the proxy on the way, without its password. */
  proxy?: string;
  authorize(options: RequestOptions): Promise<void>;
}

export async function accessTo({ name, cluster, user }: Selected): Promise<Access> {
  const server = cluster.server.replace(/\/$/, "");
  const url = urlOf(server, /^https?:$/, "its `server` is no http or https URL");
  const proxy = cluster["proxy-url"]
    ? urlOf(cluster["proxy-url"], /^(https?|socks5h?):$/, "its `proxy-url` is no http, https or socks5 URL")
    : proxyFor(url);
  const [agent, authenticator] = await Promise.all([agentFor(url, proxy), authenticatorOf(user)]);
  return {
    server,
    proxy: proxy?.host,
    async authorize(options) {
      options.agent = agent;
      // Like kubectl, send no credentials in clear.
      if (url.protocol === "http:") return;
      options.ca = pem(cluster["certificate-authority-data"], cluster["certificate-authority"]);
      options.cert = pem(user["client-certificate-data"], user["client-certificate"]);
      options.key = pem(user["client-key-data"], user["client-key"]);
      if (cluster["insecure-skip-tls-verify"]) options.rejectUnauthorized = false;
      if (cluster["tls-server-name"]) options.servername = cluster["tls-server-name"];
      const headers = headersOf(user);
      options.headers = { ...(options.headers as OutgoingHttpHeaders), ...headers };
      if (headers.Authorization) return;
      await authenticator?.applyAuthentication({ name, exec: user.exec, authProvider: user["auth-provider"] }, options);
    },
  };
}

function urlOf(text: string, protocols: RegExp, fault: string): URL {
  if (URL.canParse(text) && protocols.test(new URL(text).protocol)) return new URL(text);
  throw new KubeconfigError(fault);
}

function pem(data?: string | null, file?: string | null): Buffer | undefined {
  return data ? Buffer.from(data, "base64") : file ? readFileSync(file) : undefined;
}

function headersOf(user: UserEntry): OutgoingHttpHeaders {
  // A pod's token is rotated, so its file is read for each request.
  const token = user.token || (user.tokenFile && readFileSync(user.tokenFile, "utf8").trim());
  const login = user.username && Buffer.from(`${user.username}:${user.password ?? ""}`).toString("base64");
  return {
    ...(login && { Authorization: `Basic ${login}` }),
    ...(token && { Authorization: `Bearer ${token}` }),
    ...(user.as && { "Impersonate-User": user.as }),
    ...(user["as-uid"] && { "Impersonate-Uid": user["as-uid"] }),
    ...(user["as-groups"]?.length && { "Impersonate-Group": user["as-groups"] }),
  };
}

/** The client library runs credential plugins and renews tokens. Its entry point would load every API's model. */
async function authenticatorOf(user: UserEntry): Promise<Authenticator | undefined> {
  if (user.exec) return new (await import("@kubernetes/client-node/dist/exec_auth.js")).ExecAuth();
  switch (user["auth-provider"]?.name) {
    case "oidc":
      return new (await import("@kubernetes/client-node/dist/oidc_auth.js")).OpenIDConnectAuth();
    case "gcp":
      return new (await import("@kubernetes/client-node/dist/gcp_auth.js")).GoogleCloudPlatformAuth();
    case "azure":
      return new (await import("@kubernetes/client-node/dist/azure_auth.js")).AzureAuth();
    default:
      return undefined;
  }
}
