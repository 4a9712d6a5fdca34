import type { Live } from "../../core/plugins/live";

/** When an object's spec was last written, according to its `managedFields`. Such timestamps sort as text. */
export function specTime({ metadata }: Live): string {
  const writes: { time?: string; fieldsV1?: object }[] = metadata.managedFields ?? [];
  const times = writes.flatMap(({ time, fieldsV1 = {} }) => (time && "f:spec" in fieldsV1 ? [time] : []));
  return times.sort().at(-1) ?? metadata.creationTimestamp ?? "";
}
