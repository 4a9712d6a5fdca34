import type { LiveMetadata, LogSource } from "../cluster/api";
import type { ObjectRef } from "../plan/types";
import type { Snapshot } from "./snapshot";

export interface Condition {
  type: string;
  status: string;
  reason?: string;
  message?: string;
  observedGeneration?: number;
  lastTransitionTime?: string;
}

export interface Live<Spec = object, Status = object> {
  metadata: LiveMetadata;
  spec?: Spec;
  status?: Status & { conditions?: Condition[]; observedGeneration?: number };
}

export interface Verdict {
  /** `unknown`: it could not be read. `cloud`: it has nothing on the cluster. */
  state: "ready" | "waiting" | "failed" | "unknown" | "cloud";
  cause?: string;
  next?: string;
  /** For a failure that may yet heal: the seconds for which `up` lets it stand, 25 at most. Default: none. */
  grace?: number;
  /** For a failure that another workload may yet mend, as a database does a crash loop: `up` lets the others finish. */
  awaitsOthers?: boolean;
  /** How often it has been tried and has failed, and whether it is being tried now. `up` lets that try end. */
  tries?: { failed: number; isRunning: boolean };
  /** The container whose last lines belong with the cause. */
  log?: LogSource;
}

/** What a judge is given. */
export interface Subject<Kind extends Live = Live> {
  ref: ObjectRef;
  live: Kind;
  /** For other objects that the verdict rests on, such as a run's source. */
  cluster: Snapshot;
  /** The call of `slipway VERB` for this object's workload, for use in `next`. */
  command(verb: string): string;
}

/** Says whether an object's present spec is ready. Both `up` and `status` go by it, and hide secrets in what it says. */
export type Judge<Kind extends Live = Live> = (subject: Subject<Kind>) => Verdict | Promise<Verdict>;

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
