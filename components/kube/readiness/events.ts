// The warning events about an object and what it owns.
import type { ClusterView } from "../../core/plugins/live";
import { grouped } from "./grouped";
import { unlessForbidden } from "./snapshot";

export interface Warning {
  involvedObject: { uid?: string };
  reason?: string;
  message?: string;
  lastTimestamp?: string | null;
  eventTime?: string | null;
}

export interface EventFilter {
  /** The UIDs of the objects that the events are about. */
  uids: Iterable<string | undefined>;
  /** The reasons of events that may hold secrets, from the types' `secretEvents`. Those events are left out. */
  secretReasons: string[];
}

/** Newest first. Kubernetes keeps the events about a cluster-wide object in the namespace `default`. */
export async function warningsAbout(
  cluster: ClusterView,
  { uids, secretReasons }: EventFilter,
  namespace = "default",
): Promise<Warning[]> {
  const byObject = await cluster.once(`warnings in ${namespace}`, async () => {
    const events = { apiVersion: "v1", kind: "Event", namespace };
    const all = await cluster.api.listWhole<Warning>(events, { fieldSelector: "type=Warning" }).catch(unlessForbidden);
    return grouped(all ?? [], ({ involvedObject }) => [involvedObject.uid]);
  });
  const timeOf = (event: Warning): string => event.lastTimestamp ?? event.eventTime ?? "";
  return [...uids]
    .flatMap((uid) => byObject.get(uid) ?? [])
    .filter(({ reason = "" }) => !secretReasons.includes(reason))
    .sort((a, b) => timeOf(b).localeCompare(timeOf(a)));
}
