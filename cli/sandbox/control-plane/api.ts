import { request } from "node:https";
import { text } from "node:stream/consumers";
import type { Layout } from "../paths";
import { readAuthority, serverUrl } from "./credentials";
import type { ControlPlaneRecord } from "./record";

/** The controller manager makes this once it is at work. */
export const DEFAULT_ACCOUNT = "/api/v1/namespaces/default/serviceaccounts/default";

export interface Answer {
  status?: number;
  body: string;
}

/** Gets `path`, or posts `object` to it. Undefined while the API server does not answer. */
export function call(
  layout: Layout,
  record: ControlPlaneRecord,
  path: string,
  object?: object,
): Promise<Answer | undefined> {
  const ca = readAuthority(layout);
  if (!ca) return Promise.resolve(undefined);
  const headers = { authorization: `Bearer ${record.token}`, "content-type": "application/json" };
  const options = { method: object ? "POST" : "GET", ca, headers, agent: false, signal: AbortSignal.timeout(5_000) };
  return new Promise<Answer>((resolve, reject) => {
    request(serverUrl(record) + path, options, (response) => {
      text(response).then((body) => resolve({ status: response.statusCode, body }), reject);
    })
      .on("error", reject)
      .end(object && JSON.stringify(object));
  }).catch(() => undefined);
}

export async function answers(layout: Layout, record: ControlPlaneRecord, path: string): Promise<boolean> {
  return (await call(layout, record, path))?.status === 200;
}
