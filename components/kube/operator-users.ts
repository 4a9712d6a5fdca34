// Which other stacks need the operators that a platform has installed.
import { operatorMarker, releaseMarker } from "../core/plan/charts";
import { describeObject, RBAC, STACK_LABEL } from "../core/plan/names";
import type { Catalog } from "../core/plugins/catalog";
import type { LiveMetadata } from "../core/plugins/live";
import { holderOf } from "./adopt-release";
import type { ClusterApi } from "./api";
import { isOwnedBy, type Owner } from "./ownership";
import { unlessForbidden } from "./readiness/snapshot";
import { LiveObjects } from "./survey/live-objects";

export interface OperatorInUse {
  operator: string;
  /** As in "the stack shop.prod has Terraform infra/db and 2 more". */
  users: string;
}

export async function operatorsInUse(
  api: ClusterApi,
  catalog: Catalog,
  owner: Owner,
  isKept: (operator: string) => boolean = () => false,
): Promise<OperatorInUse[]> {
  const { label } = owner;
  const query = { labelSelector: `${STACK_LABEL}=${label}` };
  const roles = (await api.list({ apiVersion: RBAC, kind: "ClusterRole" }, query).catch(unlessForbidden)) ?? [];
  const leaving = catalog.operators.values().filter(({ name }) => {
    const marker = operatorMarker(name);
    const live = roles.find((role) => role.name === marker.name);
    return isOwnedBy(live, marker, owner) && !isKept(name);
  });
  const found = await Promise.all(
    leaving.map(async (type) => ({ operator: type.name, users: await usersOf(api, catalog.ownCrds(type), label) })),
  );
  return found.filter(({ users }) => users !== "");
}

async function usersOf(api: ClusterApi, crds: string[], label: string): Promise<string> {
  const byStack = new Map<string, { first: string; count: number }>();
  const objects = new LiveObjects(api);
  // A chart's objects lack our label, so the marker of their release says whose they are.
  const stackOf = async (live: LiveMetadata): Promise<string | undefined> => {
    const [stack, release] = [live.labels?.[STACK_LABEL], holderOf(live)];
    if (stack || !release) return stack;
    return (await objects.find(releaseMarker(release)).catch(unlessForbidden))?.labels?.[STACK_LABEL];
  };
  for (const crd of crds) {
    const kind = await api.kindOfCrd(crd);
    if (!kind) continue;
    for (const object of (await api.list(kind).catch(unlessForbidden)) ?? []) {
      const { name, namespace } = object;
      const stack = await stackOf(object);
      if (stack === undefined || stack === label) continue;
      const known = byStack.get(stack);
      const first = known?.first ?? describeObject({ ...kind, namespace, name });
      byStack.set(stack, { first, count: (known?.count ?? 0) + 1 });
    }
  }
  return [...byStack]
    .map(([stack, { first, count }]) => `the stack ${stack} has ${first}${count > 1 ? ` and ${count - 1} more` : ""}`)
    .join(", and ");
}
