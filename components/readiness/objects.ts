// Whether one live object is ready, by the same rule that `pulumi up` waits on.
import { asText, valueAt, type Json, type Value } from "../config/values";
import { groupOf } from "../plan/names";
import type { ObjectRef } from "../plan/types";
import { conditionOf, inWords, isBehind, READY, UNSEEN, type Live, type Verdict } from "./verdict";

type Counts = Partial<Record<string, number>>;

/** A reason for `Ready=False` that waiting will not mend. */
const FAULT = /fail|error|invalid|denied|exception|exceeded|unsupported|notsupported/i;

/** `ready` is a `pulumi.com/waitFor` expression, or a JSON list of them. */
export function judgeObject(ref: ObjectRef, live: Live, ready?: string): Verdict {
  if (ready !== undefined) {
    const expressions = /^\[\s*"[^]*"\s*\]$/.test(ready) ? (JSON.parse(ready) as string[]) : [ready];
    return expressions.map((one) => byExpression(live, one)).find(({ state }) => state !== "ready") ?? READY;
  }
  const builtIn = BUILT_IN.get(`${ref.kind}.${groupOf(ref.apiVersion)}`);
  if (builtIn) return isBehind(live) ? UNSEEN : builtIn(live);
  return conditionOf(live, "Ready") ? byCondition(live, "Ready") : READY;
}

function byExpression(live: Live, expression: string): Verdict {
  const [, type, status] = /^condition=([^=]+)(?:=(.*))?$/.exec(expression) ?? [];
  if (type !== undefined) return byCondition(live, type, status);

  const [, field, wanted] = /^jsonpath=\{\.([\w.[\]-]+)\}(?:=(.*))?$/.exec(expression) ?? [];
  if (field === undefined) return { state: "unknown", cause: `only Pulumi can evaluate ${expression}` };
  const found = valueAt(live as unknown as Value, field.match(/[\w-]+/g) ?? []) as Json | undefined;
  if (found === undefined || found === "" || isBehind(live)) return UNSEEN;
  if (wanted === undefined || asText(found) === wanted) return READY;
  return { state: FAULT.test(asText(found)) ? "failed" : "waiting", cause: `${field} is ${asText(found)}` };
}

export function byCondition(live: Live, type: string, wanted = "True"): Verdict {
  // Strimzi has reported a fault as a condition of its own.
  const [own, opposite] = [conditionOf(live, type), conditionOf(live, `Not${type}`)];
  const condition = own ?? opposite;
  if (!condition || isBehind(live, condition)) return UNSEEN;
  if (own?.status.toLowerCase() === wanted.toLowerCase()) return READY;
  const stalled = holding(live, "Stalled");
  const isFault = condition.status !== "Unknown" && FAULT.test(condition.reason ?? "");
  return stalled ?? { state: isFault ? "failed" : "waiting", cause: inWords(condition) || `it is not ${type} yet` };
}

/** A failure, if this condition holds. */
function holding(live: Live, type: string, status = "True"): Verdict | undefined {
  const condition = conditionOf(live, type);
  return condition?.status === status ? { state: "failed", cause: inWords(condition) || type } : undefined;
}

function pods(wanted: number, ready = 0, updated = 0): Verdict {
  if (ready < wanted) return { state: "waiting", cause: `${ready} of ${wanted} pods are ready` };
  return updated < wanted ? { state: "waiting", cause: `${updated} of ${wanted} pods are updated` } : READY;
}

function deployment(live: Live<Counts, Counts>): Verdict {
  const { spec, status } = live;
  const verdict = pods(spec?.replicas ?? 1, status?.availableReplicas, status?.updatedReplicas);
  const old = (status?.replicas ?? 0) - (status?.updatedReplicas ?? 0);
  const failure = holding(live, "ReplicaFailure") ?? holding(live, "Progressing", "False");
  // Old pods count as available while the new ones crash.
  return failure ?? (verdict === READY && old > 0 ? { state: "waiting", cause: "old pods still run" } : verdict);
}

function statefulSet({ spec, status }: Live<Counts, Counts>): Verdict {
  return pods(spec?.replicas ?? 1, status?.readyReplicas, Infinity);
}

function daemonSet({ status }: Live<object, Counts>): Verdict {
  if (status?.observedGeneration === undefined) return UNSEEN;
  return pods(status.desiredNumberScheduled ?? 0, status.numberReady, status.updatedNumberScheduled);
}

function job(live: Live): Verdict {
  if (conditionOf(live, "Complete")?.status === "True") return READY;
  return holding(live, "Failed") ?? { state: "waiting", cause: "it has not finished" };
}

function pod(live: Live<object, { phase?: string }>): Verdict {
  const { phase = "Pending" } = live.status ?? {};
  if (phase === "Succeeded" || conditionOf(live, "Ready")?.status === "True") return READY;
  return { state: phase === "Failed" ? "failed" : "waiting", cause: `it is ${phase}, and not ready` };
}

function claim({ status }: Live<object, { phase?: string }>): Verdict {
  if (status?.phase === "Bound") return READY;
  return { state: status?.phase === "Lost" ? "failed" : "waiting", cause: "it has no volume" };
}

function addressed({ status }: Live<object, { loadBalancer?: { ingress?: unknown[] } }>): Verdict {
  return status?.loadBalancer?.ingress?.length ? READY : { state: "waiting", cause: "it has no address yet" };
}

const BUILT_IN = new Map<string, (live: Live) => Verdict>(
  Object.entries({
    "Deployment.apps": deployment,
    "StatefulSet.apps": statefulSet,
    "DaemonSet.apps": daemonSet,
    "Job.batch": job,
    "Pod.": pod,
    "PersistentVolumeClaim.": claim,
    "Ingress.networking.k8s.io": addressed,
    "Service.": (live: Live<{ type?: string }>) => (live.spec?.type === "LoadBalancer" ? addressed(live) : READY),
  }) as [string, (live: Live) => Verdict][],
);
