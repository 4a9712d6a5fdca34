// Who wrote an object's spec, and when, according to the `managedFields` that the API server keeps.
import type { ObjectStep } from "../core/plan/types";
import type { Live, LiveMetadata } from "../core/plugins/live";

const SHARED_PREFIX = "slipway-";
const FALLBACK_MANAGER = `${SHARED_PREFIX}fallback`;

/** The field manager that Slipway applies an object as. Each stack has its own for what stacks share, such as CRDs. */
export function fieldManagerFor(ownership: ObjectStep["ownership"], stackLabel: string): string {
  if (ownership === "owned") return "slipway";
  return ownership === "shared" ? SHARED_PREFIX + stackLabel : FALLBACK_MANAGER;
}

/** The label of the stack that applies shared objects as this field manager. */
export function stackOfManager(manager: string): string | undefined {
  const isStack = manager.startsWith(SHARED_PREFIX) && manager !== FALLBACK_MANAGER;
  return isStack ? manager.slice(SHARED_PREFIX.length) : undefined;
}

/** Whether a shared object, such as a CRD, has its spec from Slipway's stacks and from nobody else. */
export function isSpecFromSlipway(live: LiveMetadata): boolean {
  return isSpecOnlyFrom(live, (manager) => manager.startsWith(SHARED_PREFIX));
}

/** Whether it is still the copy that Slipway applies where a cluster lacks the CRD, and nobody has replaced it. */
export function isSpecFromFallback(live: LiveMetadata): boolean {
  return isSpecOnlyFrom(live, (manager) => manager === FALLBACK_MANAGER);
}

/** When an object's spec was last written. Such timestamps sort as text. */
export function specTime({ metadata }: Live): string {
  const times = specWrites(metadata).flatMap(({ time }) => time || []);
  return times.sort().at(-1) ?? metadata.creationTimestamp ?? "";
}

function isSpecOnlyFrom(live: LiveMetadata, matches: (manager: string) => boolean): boolean {
  const writes = specWrites(live);
  return writes.length > 0 && writes.every(({ manager = "" }) => matches(manager));
}

function specWrites({ managedFields }: LiveMetadata): { manager?: string; time?: string }[] {
  return managedFields?.filter(({ fieldsV1 }) => fieldsV1 && "f:spec" in fieldsV1) ?? [];
}
