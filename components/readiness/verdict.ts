import type { LiveMetadata } from "../cluster/api";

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
