// Decides whether a Flux source has fetched what its current spec names.
import type { Judge, Verdict } from "../../core/plugins/hooks";
import type { Live } from "../../core/plugins/live";
import { conditionOf, inWords, isBehind, READY, UNOBSERVED } from "../../kube/readiness/verdict";

export const SOURCE_API = "source.toolkit.fluxcd.io/v1";
/** A new value makes a Flux controller reconcile. The controller then copies it to `status.lastHandledReconcileAt`. */
export const REQUESTED_AT = "reconcile.fluxcd.io/requestedAt";

export type Source = Live<{ suspend?: boolean }, { artifact?: { revision: string }; lastHandledReconcileAt?: string }>;

/** Flux retries within seconds, so this is long enough to ride out one dropped connection. */
const GRACE_SECONDS = 5;

export const fluxJudges: Record<string, Judge> = Object.fromEntries(
  ["GitRepository", "OCIRepository", "Bucket"].map((kind): [string, Judge] => [
    `${kind}.source.toolkit.fluxcd.io`,
    ({ live }) => judgeSource(live),
  ]),
);

export function isRequestOpen({ metadata, status }: Live<object, { lastHandledReconcileAt?: string }>): boolean {
  const request = metadata.annotations?.[REQUESTED_AT];
  return request !== undefined && request !== status?.lastHandledReconcileAt;
}

export function judgeSource(source: Source): Verdict {
  // A suspended source keeps serving its last artifact, and no longer updates its status.
  if (source.spec?.suspend) {
    if (source.status?.artifact) return READY;
    return { state: "failed", cause: "it is suspended, and has fetched nothing", next: "unset `spec.suspend`" };
  }
  const ready = conditionOf(source, "Ready");
  if (!ready || isBehind(source, ready) || isRequestOpen(source)) return UNOBSERVED;
  if (ready.status === "Unknown") return { state: "waiting", cause: inWords(ready) };
  if (ready.status === "True") return isBehind(source) ? UNOBSERVED : READY;
  const next = "check the source's address, ref and credentials";
  return { state: "failed", cause: inWords(ready), next, grace: GRACE_SECONDS };
}
