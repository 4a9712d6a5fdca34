import { suggest, type Path } from "../../core/config/problems";
import { sortedEntries, unlessEmpty, type ValueMap } from "../../core/config/values";
import { shortHash } from "../../core/plan/names";
import type { WorkloadContext } from "../../core/plugins/workload";
import { addChild, STAGE } from "./objects";
import { GLOBAL_RESOURCES, type NifiWorkload, type Policy } from "./schema";

/**
 * NiFiKop names an object after each user. An identity such as an email address is not a valid name, so it is hashed.
 */
export function managedUsers(identities: string[] = []): ValueMap[] {
  return [...identities].sort().map((identity) => ({ identity, name: `user-${shortHash(identity)}` }));
}

export function planUsers(workload: NifiWorkload, context: WorkloadContext): void {
  const { name, namespace, spec } = workload;
  const { login, users, groups } = spec;
  if (login?.type !== "oidc") {
    for (const key of ["users", "groups"] as const) {
      if (unlessEmpty(spec[key]))
        context.error(
          context.at(key),
          "would never appear, as this NiFi keeps no list of users; set `login.type: oidc`",
        );
    }
    return;
  }

  // Two objects for one user or group would undo each other's changes.
  const once = (kind: string, identity: string, ...at: Path): void =>
    context.checks.claim(
      `NiFi ${namespace}/${name} ${kind} ${identity}`,
      context.at(...at),
      () => `names the ${kind} "${identity}" a second time; keep one of them`,
    );
  for (const role of ["admins", "readers"] as const)
    login[role].forEach((identity, index) => once("user", identity, "login", role, index));
  const userName = (key: string): string => `${name}-user-${key}`;

  for (const [key, { identity, policies }] of sortedEntries(users)) {
    const at = ["users", key];
    once("user", identity, ...at, "identity");
    const user = { identity, createCert: false, accessPolicies: accessPolicies(policies, at, context) };
    addChild({ kind: "NifiUser", name: userName(key), spec: user, stage: STAGE.users, at }, workload, context);
  }
  for (const [key, { identity = key, members, policies }] of sortedEntries(groups)) {
    const at = ["groups", key];
    once("group", identity, ...at);
    members.forEach((member, index) => {
      if (Object.hasOwn(users, member)) return;
      const fix = suggest(member, Object.keys(users), "add it under `users`");
      context.error(context.at(...at, "members", index), `there is no user "${member}"; ${fix}`);
    });
    const usersRef = [...new Set(members)].sort().map((member) => ({ name: userName(member), namespace }));
    const group = { identity, usersRef: unlessEmpty(usersRef), accessPolicies: accessPolicies(policies, at, context) };
    addChild(
      { kind: "NifiUserGroup", name: `${name}-${key}`, spec: group, stage: STAGE.groups, at },
      workload,
      context,
    );
  }
}

function accessPolicies(policies: Policy[], at: Path, context: WorkloadContext): ValueMap[] | undefined {
  const all = policies.map(({ resource, action, component }, index) => {
    const refuse = (message: string): void => context.error(context.at(...at, "policies", index, "component"), message);
    // `/policies` is both a global resource and a resource of each component.
    const isGlobal = GLOBAL_RESOURCES.some((one) => one === resource) && !(resource === "/policies" && component);
    if (isGlobal && component) refuse(`has no effect, as ${resource} covers the whole of NiFi; remove it`);
    if (isGlobal) return { type: "global", resource, action };
    if (resource === "/data-transfer" && !/^(in|out)put-ports\//.test(component ?? ""))
      refuse("must be a port for /data-transfer; write input-ports/ID or output-ports/ID");
    const [componentType = "process-groups", componentId] = component?.split("/") ?? [];
    return { type: "component", resource, action, componentType, componentId };
  });
  return unlessEmpty(all);
}
