// Objects that a killed run may have made, though the state lacks them. A rerun takes up those that it still wants,
// and the others are deleted here, since Pulumi does not know of them.
import { setTimeout as sleep } from "node:timers/promises";
import { ConfigError } from "../../components/core/config/problems";
import { describeObject, objectId, refOf, STACK_PLATFORM } from "../../components/core/plan/names";
import type { ObjectRef, Plan } from "../../components/core/plan/types";
import type { ClusterApi } from "../../components/kube/api";
import { isOwnedBy } from "../../components/kube/ownership";
import { ownedObjectOf, type State } from "./state";

/** The Stash that lists them. It is saved before they are made, and dropped with the record that they were. */
export const NOTICE = "unrecorded-objects";

const POLL_MS = 250;
const PATIENCE_MS = 10 * 60_000;

export interface Unrecorded extends ObjectRef {
  /** Greater than that of all it depends on. */
  depth: number;
  protect?: boolean;
}

export interface Notice {
  /** Unique to one call of `deploy`. */
  run: string;
  objects: Unrecorded[];
}

export function noticeFor(plan: Plan, state: State, run: string): Notice {
  const depths = new Map<string, number>();
  const objects = plan.units
    .flatMap(({ steps }) => steps)
    .flatMap((step): Unrecorded[] => {
      const depth = step.after.reduce((deepest, id) => Math.max(deepest, (depths.get(id) ?? 0) + 1), 0);
      depths.set(step.id, depth);
      const isNew = step.type === "object" && step.ownership === "owned" && !state.objects.has(step.id);
      return isNew ? [{ ...refOf(step.manifest), depth, ...(step.protect && { protect: true }) }] : [];
    });
  return { run, objects };
}

export function noticeIn(state: State): Notice | undefined {
  const stored = state.stash(NOTICE)?.inputs?.input;
  return typeof stored === "string" ? (JSON.parse(stored) as Notice) : undefined;
}

/** Those that neither the state nor the plan has. */
export function strays(state: State, plan?: Plan): Unrecorded[] {
  const pending = state.pending.flatMap(({ type, resource }) => {
    const ref = type === "creating" && ownedObjectOf(resource);
    return ref ? [{ ...ref, depth: 0, protect: resource.protect }] : [];
  });
  const byId = new Map([...pending, ...(noticeIn(state)?.objects ?? [])].map((one) => [objectId(one), one]));
  for (const id of [...state.objects, ...(plan?.units.flatMap(({ steps }) => steps.map(({ id }) => id)) ?? [])])
    byId.delete(id);
  return [...byId.values()];
}

/** Deletes those that the stack made, each only once all that depends on it is gone. Throws first if one is protected. */
export async function sweep(api: ClusterApi, label: string, objects: Unrecorded[]): Promise<void> {
  const ours = async (refs: Unrecorded[]): Promise<(Unrecorded & { uid?: string })[]> => {
    const found = await Promise.all(refs.map(async (ref) => ({ ref, live: (await api.get(ref))?.metadata })));
    return found.flatMap(({ ref, live }) =>
      isOwnedBy(live, ref, label, STACK_PLATFORM) ? [{ ...ref, uid: live?.uid }] : [],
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
    for (const deadline = Date.now() + PATIENCE_MS; (left = await ours(left)).length > 0; await sleep(POLL_MS)) {
      if (Date.now() < deadline) continue;
      const message = `${left.map(describeObject).join(", ")}, left by an interrupted deployment, cannot be deleted; see to its finalizers, and run this again`;
      throw new ConfigError([{ path: "cluster", message }]);
    }
  }
}
