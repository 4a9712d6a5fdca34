// A controller may put a finalizer on each object that another depends on, and leave it there when the dependency ends.
// So an object lists in an annotation those that it `holds`, and the next update can free the ones that it has dropped.
import type { ObjectRef, ObjectStep } from "../core/plan/types";
import type { LiveMetadata } from "../core/plugins/live";
import type { Target } from "./target";

const HOLDS = "slipway/holds";

const entryOf = ({ namespace, name }: ObjectRef): string => `${namespace}/${name}`;

export function holdsAnnotation(holds: ObjectStep["holds"]): Record<string, string | undefined> {
  return { [HOLDS]: holds?.on.length ? holds.on.map(entryOf).join() : undefined };
}

/** `earlier` is the object as it was before this run, and `applied` ends once Pulumi has updated it. */
export async function removeStaleFinalizers(
  { holds, manifest: { apiVersion, kind } }: ObjectStep,
  earlier: Promise<LiveMetadata | undefined>,
  applied: Promise<unknown>,
  reached: Target["reached"],
): Promise<void> {
  if (!holds) return;
  const held = new Set(holds.on.map(entryOf));
  const dropped = (await earlier)?.annotations?.[HOLDS]?.split(",").filter((entry) => !held.has(entry)) ?? [];
  if (dropped.length === 0) return;
  // Before the update, the controller would put its finalizer back.
  await applied;
  const api = (await reached)?.api;
  for (const [namespace, name = ""] of dropped.map((entry) => entry.split("/")))
    await api?.removeFinalizer({ apiVersion, kind, namespace, name }, holds.finalizer);
}
