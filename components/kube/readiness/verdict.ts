import type { ObjectRef } from "../../core/plan/types";
import type { Verdict } from "../../core/plugins/hooks";
import type { Condition, Live } from "../../core/plugins/live";

/** A verdict on one object. */
export interface Finding extends Verdict {
  ref?: ObjectRef;
  /** The object in words. */
  object?: string;
  /** The UIDs of the object and of what it owns, whose events may say more. */
  family?: ReadonlySet<string | undefined>;
}

export const READY: Verdict = { state: "ready" };
export const UNSEEN: Verdict = { state: "waiting", cause: "its controller has not reported on this version yet" };

export function conditionOf({ status }: Live, type: string): Condition | undefined {
  return status?.conditions?.find((condition) => condition.type === type);
}

export function inWords({ reason, message }: Pick<Condition, "reason" | "message"> = {}): string {
  return [reason, message].filter(Boolean).join(": ");
}

/** Whether the status, or this condition, is about an earlier spec. */
export function isBehind({ metadata, status }: Live, condition?: Condition): boolean {
  const seen = condition?.observedGeneration ?? status?.observedGeneration;
  return seen !== undefined && seen < (metadata.generation ?? 0);
}

const WORST_FIRST: Verdict["state"][] = ["failed", "waiting", "unknown", "ready"];

/** Among equals, the first, which is the likelier cause. */
export function worstOf<Kind extends Pick<Verdict, "state">>(verdicts: Kind[]): Kind | Verdict {
  return verdicts.toSorted((a, b) => WORST_FIRST.indexOf(a.state) - WORST_FIRST.indexOf(b.state))[0] ?? READY;
}

/** A failure, if this condition holds. */
export function holding(live: Live, type: string, status = "True"): Verdict | undefined {
  const condition = conditionOf(live, type);
  return condition?.status === status ? { state: "failed", cause: inWords(condition) || type } : undefined;
}
