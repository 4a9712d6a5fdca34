// Orphans are objects that a killed run may have created but that are missing from the state. A rerun adopts those that
// are still in the plan. Pulumi does not know about the others, so they are pruned here.
import { setTimeout as sleep } from "node:timers/promises";
import { ConfigError } from "../../components/core/config/problems";
import { describeObject, objectId, refOf, STACK_PLATFORM } from "../../components/core/plan/names";
import type { ObjectRef, Plan } from "../../components/core/plan/types";
import type { ClusterApi } from "../../components/kube/api";
import { isOwnedBy } from "../../components/kube/ownership";
import { ownedObjectOf, type State } from "./state";

/**
 * The name of the Stash that lists the objects about to be created without checkpoints. It is saved before that pass,
 * and removed by the same state write that records the objects.
 */
export const INVENTORY = "unrecorded-objects";

const POLL_MS = 250;
const DELETE_TIMEOUT_MS = 10 * 60_000;

export interface InventoryEntry extends ObjectRef {
  /** The position in the dependency order: an object's depth is greater than that of everything it depends on. */
  depth: number;
  protect?: boolean;
}

export interface Inventory {
  /** An id that is unique to one call of `deploy`. */
  run: string;
  objects: InventoryEntry[];
}

export function inventoryFor(plan: Plan, state: State, run: string): Inventory {
  const depths = new Map<string, number>();
  const objects = plan.units
    .flatMap(({ steps }) => steps)
    .flatMap((step): InventoryEntry[] => {
      const depth = step.after.reduce((deepest, id) => Math.max(deepest, (depths.get(id) ?? 0) + 1), 0);
      depths.set(step.id, depth);
      const isNew = step.type === "object" && step.ownership === "owned" && !state.objects.has(step.id);
      return isNew ? [{ ...refOf(step.manifest), depth, ...(step.protect && { protect: true }) }] : [];
    });
  return { run, objects };
}

export function inventoryIn(state: State): Inventory | undefined {
  const stored = state.stash(INVENTORY)?.inputs?.input;
  return typeof stored === "string" ? (JSON.parse(stored) as Inventory) : undefined;
}

/** The objects in the inventory or in a pending create that are in neither the state nor the plan. */
export function findOrphans(state: State, plan?: Plan): InventoryEntry[] {
  const pending = state.pending.flatMap(({ type, resource }) => {
    const ref = type === "creating" && ownedObjectOf(resource);
    return ref ? [{ ...ref, depth: 0, protect: resource.protect }] : [];
  });
  const byId = new Map([...pending, ...(inventoryIn(state)?.objects ?? [])].map((one) => [objectId(one), one]));
  for (const id of [...state.objects, ...(plan?.units.flatMap(({ steps }) => steps.map(({ id }) => id)) ?? [])])
    byId.delete(id);
  return [...byId.values()];
}

/**
 * Deletes those of the objects that this stack owns, dependents first, and waits until each is gone. Throws before
 * deleting anything if one of them is protected.
 */
export async function prune(api: ClusterApi, label: string, objects: InventoryEntry[]): Promise<void> {
  const ours = async (refs: InventoryEntry[]): Promise<(InventoryEntry & { uid?: string })[]> => {
    const found = await Promise.all(refs.map(async (ref) => ({ ref, live: (await api.get(ref))?.metadata })));
    return found.flatMap(({ ref, live }) =>
      isOwnedBy(live, ref, { label, platform: STACK_PLATFORM, id: live?.annotations?.["slipway/stack-id"] })
        ? [{ ...ref, uid: live?.uid }]
        : [],
    );
  };
  const made = await ours(objects);
  const problems = made
    .filter(({ protect }) => protect)
    .map((one) => ({
      path: "",
      message: `${describeObject(one)} is protected, and an interrupted deployment made it; deploy its workload with \`protect: false\` first`,
    }));
  if (problems.length > 0) throw new ConfigError(problems);

  for (const depth of [...new Set(made.map((one) => one.depth))].sort((a, b) => b - a)) {
    let left = made.filter((one) => one.depth === depth);
    await Promise.all(left.map((one) => api.delete(one, one.uid)));
    for (const deadline = Date.now() + DELETE_TIMEOUT_MS; (left = await ours(left)).length > 0; await sleep(POLL_MS)) {
      if (Date.now() < deadline) continue;
      const message = `${left.map(describeObject).join(", ")}, left by an interrupted deployment, cannot be deleted; see to its finalizers, and run this again`;
      throw new ConfigError([{ path: "cluster", message }]);
    }
  }
}
