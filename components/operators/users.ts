// Which other stacks need the operators that a platform has installed. It needs no Pulumi SDK.
import type { ClusterApi } from "../cluster/api";
import { isOwnedBy } from "../deploy/ownership";
import { operatorMarker } from "../plan/charts";
import { describeObject, RBAC, STACK_LABEL } from "../plan/names";
import { unlessForbidden } from "../readiness/snapshot";
import { operatorTypes } from "./registry";
import type { OperatorType } from "./type";

export interface OperatorInUse {
  operator: string;
  /** As in "the stack shop.prod has Terraform infra/db and 2 more". */
  users: string;
}

export async function operatorsInUse(
  api: ClusterApi,
  { label, platform }: { label: string; platform: string },
  isKept: (operator: string) => boolean = () => false,
): Promise<OperatorInUse[]> {
  const query = { labelSelector: `${STACK_LABEL}=${label}` };
  const roles = (await api.list({ apiVersion: RBAC, kind: "ClusterRole" }, query).catch(unlessForbidden)) ?? [];
  const leaving = [...operatorTypes.values()].filter(({ name }) => {
    const marker = operatorMarker(name);
    const live = roles.find((role) => role.name === marker.name);
    return isOwnedBy(live, marker, label, platform) && !isKept(name);
  });
  const found = await Promise.all(
    leaving.map(async (type) => ({ operator: type.name, users: await usersOf(api, type, label) })),
  );
  return found.filter(({ users }) => users !== "");
}

/** The CRDs that it serves itself, without those of the operators that it needs. */
export function ownCrds({ crds, needs = [] }: OperatorType): string[] {
  return crds.filter((crd) => !needs.some((other) => operatorTypes.get(other)?.crds.includes(crd)));
}

async function usersOf(api: ClusterApi, type: OperatorType, label: string): Promise<string> {
  const query = { labelSelector: `${STACK_LABEL},${STACK_LABEL}!=${label}` };
  const byStack = new Map<string | undefined, { first: string; count: number }>();
  for (const crd of ownCrds(type)) {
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
