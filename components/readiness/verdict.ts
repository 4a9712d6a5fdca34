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
  /** For a failure that may yet heal: the seconds for which `up` lets it stand, 20 at most. Default: none. */
  grace?: number;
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
