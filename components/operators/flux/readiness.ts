// Whether a Flux source has fetched what its present spec names.
import type { Judge, Verdict } from "../../core/plugins/hooks";
import type { Live } from "../../core/plugins/live";
import { conditionOf, inWords, isBehind, READY, UNSEEN } from "../../kube/readiness/verdict";

export const SOURCE_API = "source.toolkit.fluxcd.io/v1";
/** A new value makes a controller of Flux's look again. It reports the value when it has done so. */
export const REQUESTED_AT = "reconcile.fluxcd.io/requestedAt";

export type Source = Live<{ suspend?: boolean }, { artifact?: { revision: string }; lastHandledReconcileAt?: string }>;

/** Flux tries again within seconds, which is enough for a connection that was dropped once. */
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
  // It keeps serving what it has, and reports nothing more.
  if (source.spec?.suspend) {
    if (source.status?.artifact) return READY;
    return { state: "failed", cause: "it is suspended, and has fetched nothing", next: "unset `spec.suspend`" };
  }
  const ready = conditionOf(source, "Ready");
  if (!ready || isBehind(source, ready) || isRequestOpen(source)) return UNSEEN;
  if (ready.status === "Unknown") return { state: "waiting", cause: inWords(ready) };
  if (ready.status === "True") return isBehind(source) ? UNSEEN : READY;
  const next = "check the source's address, ref and credentials";
  return { state: "failed", cause: inWords(ready), next, grace: GRACE_SECONDS };
}
