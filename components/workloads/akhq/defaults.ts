// Overrides for those of AKHQ's defaults that are unsafe or wrong. The user's `configuration` wins over these.
import { merge, type Value, type ValueMap } from "../../core/config/values";
import type { AkhqSpec } from "./schema";
import { overlap, settingId, settingsIn } from "./settings";

/** The management port has no login, and these would let any pod stop or change the console, or read its settings. */
const CLOSED_ENDPOINTS = ["stop", "refresh", "loggers", "caches", "env"];

/**
 * Micronaut reads `X-Forwarded-Proto` only together with a forwarded host, which an AWS load balancer does not send.
 */
const HOST_RESOLUTION = { "host-header": "Host", "protocol-header": "X-Forwarded-Proto" };

export function defaultsOf({ configuration, ingress, login }: AkhqSpec): ValueMap {
  const defaults: [name: string, value: Value][] = CLOSED_ENDPOINTS.map((id) => [`endpoints.${id}.enabled`, false]);
  if (ingress && login.type === "oidc") defaults.push(["micronaut.server.host-resolution", HOST_RESOLUTION]);
  const given = settingsIn(configuration);
  return defaults
    .filter(([name]) => !given.some(({ id }) => overlap(id, settingId(name))))
    .map(([name, value]) => name.split(".").reduceRight<Value>((inner, key) => ({ [key]: inner }), value) as ValueMap)
    .reduce((all, one) => merge(all, one), {});
}
