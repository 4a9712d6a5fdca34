// Configures who may log in to AKHQ. By default, AKHQ makes everyone an administrator.
import { createHash } from "node:crypto";
import { derive } from "../../core/config/derive";
import { defineFunction } from "../../core/config/functions";
import { suggest, type Path } from "../../core/config/problems";
import {
  asText,
  merge,
  sortedEntries,
  unlessEmpty,
  type Json,
  type Value,
  type ValueMap,
} from "../../core/config/values";
import { secretObject } from "../../core/plan/objects";
import type { WorkloadContext } from "../../core/plugins/workload";
import { DISCOVERY_PATH, type AkhqSpec, type AkhqWorkload } from "./schema";
import { literal, overlap, settingId, settingsIn } from "./settings";

type Login<Type> = Extract<AkhqSpec["login"], { type: Type }>;

/** A group that does not exist, and so grants nothing. */
const NO_ROLES = "no-roles";
const USUAL_SCOPES = ["openid", "email", "profile"];
const GROUPS = "akhq.security.groups";

/** Settings that could bypass the login. Those that `login` itself sets are refused in index.ts. */
const LOGIN_BYPASSES = [
  `${GROUPS}.${NO_ROLES}`,
  "micronaut.security.filter",
  "micronaut.security.intercept-url-map",
  // The management endpoints have no login, and must keep a port of their own.
  "endpoints.all.port",
].map(settingId);

export function planLogin(akhq: AkhqWorkload, context: WorkloadContext): ValueMap {
  const { login, ingress, configuration } = akhq.spec;
  if (login.type === "none") {
    if (ingress)
      context.error(
        context.at("login", "type"),
        "would make everyone who reaches the ingress an administrator; use basic or oidc, or remove `ingress`",
      );
    else
      context.warn(
        context.at("login", "type"),
        "makes every pod in the cluster an administrator of Kafka; use basic or oidc outside a trial",
      );
    return {};
  }
  for (const { id, path } of settingsIn(configuration)) {
    if (LOGIN_BYPASSES.some((way) => overlap(id, way)))
      context.error(context.at("configuration", ...path), "could let in those who have not logged in; remove it");
  }
  // The default key is in AKHQ's source, so anyone could sign a session with it.
  const secret = context.resources.password("jwt", { length: 64 });
  const common = {
    micronaut: { security: { enabled: true, token: { jwt: { signatures: { secret: { generator: { secret } } } } } } },
    // Anonymous users get this group too.
    akhq: { security: { "default-group": NO_ROLES } },
  };
  return merge(
    common,
    literal(login.type === "basic" ? basic(login, akhq, context) : oidc(login, akhq, context)) as ValueMap,
  );
}

const sha256 = defineFunction("akhq/sha256", (text: Json) => createHash("sha256").update(asText(text)).digest("hex"));

function basic({ username, password, users }: Login<"basic">, akhq: AkhqWorkload, context: WorkloadContext): ValueMap {
  const first = password ?? context.resources.password("password");
  if (!password)
    context.add(secretObject({ name: `${akhq.name}-login`, namespace: akhq.namespace }, { username, password: first }));
  const entry = (name: string, secret: Value, groups: string[]): ValueMap => ({
    username: name,
    // The hash is unsalted so that it is the same on every `up`. It is kept as secret as the password.
    password: derive(secret, sha256),
    groups,
  });
  const others = sortedEntries(users).map(([name, user]) => {
    if (name === username)
      context.error(context.at("login", "users", name), "is `username` already; remove one of them");
    checkGroups(user.groups, ["users", name, "groups"], akhq, context);
    return entry(name, user.password, user.groups);
  });
  return { akhq: { security: { "basic-auth": [entry(username, first, ["admin"]), ...others] } } };
}

function oidc(login: Login<"oidc">, akhq: AkhqWorkload, context: WorkloadContext): ValueMap {
  const { admins, readers, defaultGroup, scopes } = login;
  readers.forEach((user, index) => {
    if (admins.includes(user)) context.error(context.at("login", "readers", index), "is in `admins` too; remove one");
  });
  const inGroup = (names: string[], group: string): ValueMap[] =>
    [...new Set(names)].map((username) => ({ username, groups: [group] }));
  const users = [...inGroup(admins, "admin"), ...inGroup(readers, "reader")];
  const groups = sortedEntries(login.groups).map(([name, groups]) => ({ name, groups }));
  for (const mapping of groups) checkGroups(mapping.groups, ["groups", mapping.name], akhq, context);
  if (defaultGroup) checkGroups([defaultGroup], ["defaultGroup"], akhq, context);
  else if (users.length + groups.length === 0)
    context.error(context.at("login"), "gives nobody any rights; set `admins`, `readers`, `groups` or `defaultGroup`");

  const client = {
    "client-id": login.clientId,
    "client-secret": login.clientSecret,
    scopes: [...new Set([...USUAL_SCOPES, ...scopes])],
    openid: { issuer: login.discoveryUrl.slice(0, -DISCOVERY_PATH.length) },
  };
  const provider = {
    label: login.label,
    "username-field": login.usernameClaim,
    "groups-field": login.groupsClaim,
    "default-group": defaultGroup,
    users: unlessEmpty(users),
    groups: unlessEmpty(groups),
  };
  return {
    micronaut: { security: { oauth2: { enabled: true, clients: { oidc: client } } } },
    akhq: { security: { oidc: { enabled: true, providers: { oidc: provider } } } },
  };
}

/** AKHQ ignores a group that it does not know. */
function checkGroups(groups: string[], path: Path, { spec }: AkhqWorkload, context: WorkloadContext): void {
  const defined = settingsIn(spec.configuration).filter(({ id }) => id.startsWith(`${GROUPS}.`));
  const known = ["admin", "reader", ...defined.map((setting) => setting.path.join(".").slice(GROUPS.length + 1))];
  for (const group of groups.filter((group) => !known.includes(group))) {
    context.error(
      context.at("login", ...path),
      `there is no group "${group}"; ${suggest(group, known, `define it under ${GROUPS}`)}`,
    );
  }
}
