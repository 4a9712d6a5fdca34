// Which other stacks need the operators that a platform has installed.
import { operatorMarker } from "../core/plan/charts";
import { describeObject, RBAC, STACK_LABEL } from "../core/plan/names";
import type { Catalog } from "../core/plugins/catalog";
import type { ClusterApi } from "./api";
import { isOwnedBy, type Owner } from "./ownership";
import { unlessForbidden } from "./readiness/snapshot";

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
  const query = { labelSelector: `${STACK_LABEL},${STACK_LABEL}!=${label}` };
  const byStack = new Map<string | undefined, { first: string; count: number }>();
  for (const crd of crds) {
    const kind = await api.kindOfCrd(crd);
    if (!kind) continue;
    for (const { name, namespace, labels } of (await api.list(kind, query).catch(unlessForbidden)) ?? []) {
      const known = byStack.get(labels?.[STACK_LABEL]);
      const first = known?.first ?? describeObject({ ...kind, namespace, name });
      byStack.set(labels?.[STACK_LABEL], { first, count: (known?.count ?? 0) + 1 });
    }
  }
  return [...byStack]
    .map(([stack, { first, count }]) => `the stack ${stack} has ${first}${count > 1 ? ` and ${count - 1} more` : ""}`)
    .join(", and ");
}
