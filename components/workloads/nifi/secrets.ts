// Plans the Secrets that NiFi's nodes read at start-up.
import { derive } from "../../core/config/derive";
import { defineFunction } from "../../core/config/functions";
import { asText, sortedEntries, type Json, type ValueMap } from "../../core/config/values";
import { secretObject } from "../../core/plan/objects";
import type { WorkloadContext } from "../../core/plugins/workload";
import type { NifiSpec, NifiWorkload } from "./schema";

const FILE = "nifi.properties";
const SENSITIVE_KEY = "nifi.sensitive.props.key";
const OIDC = "nifi.security.user.oidc";
const MAPPING = "nifi.security.identity.mapping";
const ANONYMOUS = "nifi.security.allow.anonymous.authentication";

/** Maps each property that has its own setting to that setting. They are refused under `properties`. */
const SETTINGS: Record<string, string> = {
  [SENSITIVE_KEY]: "sensitiveKey",
  [`${OIDC}.discovery.url`]: "login.discoveryUrl",
  [`${OIDC}.client.id`]: "login.clientId",
  [`${OIDC}.client.secret`]: "login.clientSecret",
  [`${OIDC}.claim.identifying.user`]: "login.usernameClaim",
  [`${OIDC}.additional.scopes`]: "login.scopes",
  "nifi.zookeeper.connect.string": "zookeeper",
  "nifi.zookeeper.root.node": "zookeeperPath",
};

export interface NodeSecrets {
  ids: string[];
  overrideSecretConfig: ValueMap;
  singleUserConfiguration?: ValueMap;
}

export function planSecrets({ name, namespace, spec }: NifiWorkload, context: WorkloadContext): NodeSecrets {
  const { protect } = context;
  const key = spec.sensitiveKey ?? context.resources.password("sensitive-key", { protect });
  const own = { [SENSITIVE_KEY]: key, ...loginProperties(spec) };
  checkProperties(spec, own, context);

  const properties = { name: `${name}-properties`, namespace };
  const file = derive({ ...spec.properties, ...own }, toProperties);
  const ids = [context.add(secretObject(properties, { [FILE]: file, "sensitive-key": key }), { protect })];
  const overrideSecretConfig = { ...properties, data: FILE };
  if (spec.tls === false || spec.login?.type === "oidc") return { ids, overrideSecretConfig };

  const secretRef = { name: `${name}-login`, namespace };
  const credentials = { username: spec.login?.username ?? "admin", password: context.resources.password("password") };
  ids.push(context.add(secretObject(secretRef, credentials)));
  const secretKeys = { username: "username", password: "password" };
  const singleUserConfiguration = { enabled: true, authorizerEnabled: true, secretRef, secretKeys };
  return { ids, overrideSecretConfig, singleUserConfiguration };
}

function loginProperties({ login }: NifiSpec): ValueMap {
  if (login?.type !== "oidc") return {};
  return {
    [`${OIDC}.discovery.url`]: login.discoveryUrl,
    [`${OIDC}.client.id`]: login.clientId,
    [`${OIDC}.client.secret`]: login.clientSecret,
    [`${OIDC}.claim.identifying.user`]: login.usernameClaim,
    ...(login.scopes.length > 0 && { [`${OIDC}.additional.scopes`]: login.scopes.join(",") }),
    // Certificates say `CN=x`, but NiFiKop lists a bare `x` in the authorizer.
    [`${MAPPING}.pattern.dn`]: "^CN=([^,]+)(?:,.*)?$",
    [`${MAPPING}.value.dn`]: "$1",
    [`${MAPPING}.transform.dn`]: "NONE",
  };
}

function checkProperties({ properties, login }: NifiSpec, own: ValueMap, context: WorkloadContext): void {
  for (const [name, value] of sortedEntries(properties)) {
    const refuse = (message: string): void => context.error(context.at("properties", name), message);
    if (Object.hasOwn(SETTINGS, name)) refuse(`has a setting of its own; use \`${SETTINGS[name]}\``);
    else if (Object.hasOwn(own, name)) refuse("is how NiFi knows its nodes and its operator; remove it");
    // The single-user authorizer gives full rights to anyone who gets in.
    else if (name === ANONYMOUS && value !== "false" && login?.type !== "oidc")
      refuse("would let anyone run code without a login; remove it, or use `login.type: oidc` and give `users` rights");
    else if (value === "") refuse("is empty, and NiFiKop would use its default instead; give it a value, or remove it");
  }
}

/**
 * Writes Java's .properties format in ASCII. NiFiKop splits the file into lines and trims each value, so newlines and
 * outer spaces are escaped.
 */
export function propertiesFile(properties: Record<string, Json>): string {
  const escape = (unit: string): string =>
    unit === "\\" ? "\\\\" : `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return sortedEntries(properties)
    .map(([name, value]) => `${name}=${asText(value).replace(/^ | $|\\|[^ -~]/g, escape)}\n`)
    .join("");
}

const toProperties = defineFunction("nifi/properties", propertiesFile);
