// HTTP requests that work the same through a proxy as without one.
import { createWriteStream } from "node:fs";
import { request as requestHttp, type IncomingMessage } from "node:http";
import { request as requestHttps, type RequestOptions } from "node:https";
import { pipeline } from "node:stream/promises";
import { checkServerIdentity } from "node:tls";
import { agentFor, hostOf, proxyFor } from "./proxy";

const MOST_REDIRECTS = 10;
const DOWNLOAD_TIMEOUT_MS = 300_000;

export function sendRequest(url: URL, options: RequestOptions, body?: string): Promise<IncomingMessage> {
  const { signal, servername } = options;
  const checked: RequestOptions = {
    ...options,
    // Inside a proxy's tunnel, Node would check the certificate of an IP address against "localhost".
    checkServerIdentity: (_, certificate) => checkServerIdentity(servername ?? hostOf(url), certificate),
  };
  return new Promise((resolve, reject) => {
    // A request that still waits for its tunnel does not report that it was aborted.
    signal?.addEventListener("abort", () => reject(signal.reason));
    (url.protocol === "http:" ? requestHttp : requestHttps)(url, checked, resolve)
      // Otherwise the proxy's refusal would pass for the server's answer, and its 404 for a missing object.
      .on("proxyConnect", ({ statusCode }: { statusCode: number }) => {
        if (statusCode !== 200) reject(new Error(`the proxy answered ${statusCode}`));
      })
      .on("error", reject)
      .end(body);
  });
}

/** Saves an address to a file by the route that Helm would take. Each redirect has its proxy chosen afresh. */
export async function download(address: string, file: string, cancel?: AbortSignal): Promise<void> {
  const timeout = AbortSignal.timeout(DOWNLOAD_TIMEOUT_MS);
  const signal = cancel ? AbortSignal.any([cancel, timeout]) : timeout;
  let url = new URL(address);
  // The rest of the address may hold a password or a signature.
  const shown = url.origin + url.pathname;
  for (let redirects = 0; redirects <= MOST_REDIRECTS; redirects++) {
    const agent = await agentFor(url, proxyFor(url));
    try {
      const response = await sendRequest(url, { agent, signal, headers: { "user-agent": "slipway" } });
      const { statusCode = 0, headers } = response;
      if (statusCode === 200) return await pipeline(response, createWriteStream(file));
      if (statusCode < 300 || statusCode >= 400 || !headers.location) throw new Error(`it answered ${statusCode}`);
      url = new URL(headers.location, url);
    } catch (error) {
      throw new Error(`cannot download ${shown}: ${reasonOf(error, DOWNLOAD_TIMEOUT_MS)}`, { cause: error });
    } finally {
      agent.destroy();
    }
  }
  throw new Error(`cannot download ${shown}: it redirects more than ${MOST_REDIRECTS} times`);
}

/** Why a request failed, in a few words. */
export function reasonOf(error: unknown, timeoutMs: number): string {
  const { name, message, code } = error as NodeJS.ErrnoException;
  const isLate = name === "AbortError" || name === "TimeoutError";
  return isLate ? `no answer in ${timeoutMs / 1000} s` : message || (code ?? name);
}
