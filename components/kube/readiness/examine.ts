// Whether one object is ready. `up` and `status` both ask here, so they cannot disagree.
import { valueAt, type Value } from "../../core/config/values";
import { describeObject, kindOf } from "../../core/plan/names";
import type { ObjectRef } from "../../core/plan/types";
import type { MergedHooks, Subject } from "../../core/plugins/hooks";
import { BUILT_IN } from "./built-in";
import { diagnose } from "./diagnose";
import { judgeObject } from "./objects";
import { podsOwnedBy } from "./owned-pods";
import type { Snapshot } from "./snapshot";
import { isBehind, READY, type Finding } from "./verdict";

/** What a check of readiness needs to know of the workload that an object belongs to. */
export interface ReadinessContext {
  command: Subject["command"];
  hooks: Pick<MergedHooks, "ready" | "secretEvents">;
}

export interface Criteria extends ReadinessContext {
  /** The step's `pulumi.com/waitFor` expression, for a kind that has no `ready` hook. */
  ready?: string;
  /** The object's annotations as planned. A user's own `pulumi.com/` ones win over Slipway's rules. */
  annotations?: Record<string, unknown>;
  /** The object's spec as planned. */
  spec?: unknown;
}

/** Undefined if the object is not there. */
export async function examine(cluster: Snapshot, ref: ObjectRef, criteria: Criteria): Promise<Finding | undefined> {
  const { ready, annotations = {}, spec, command, hooks } = criteria;
  const about = { ref, object: describeObject(ref) };
  const live = await cluster.get(ref);
  if (!live) {
    // Kubernetes deletes a finished Job that has a time to live, so its absence is no fault.
    const expires = valueAt(spec as Value, ["ttlSecondsAfterFinished"]) !== undefined;
    return expires ? { ...about, ...READY } : undefined;
  }
  const { deletionTimestamp, finalizers = [] } = live.metadata;
  if (deletionTimestamp) {
    const cause = `it is being deleted${finalizers.length > 0 ? `, and waits for ${finalizers.join(", ")}` : ""}`;
    return { ...about, state: "waiting", cause };
  }
  if (annotations["pulumi.com/skipAwait"] === "true") return { ...about, ...READY };

  const subject = { ref, live, cluster, command };
  const written = annotations["pulumi.com/waitFor"];
  const expression = typeof written === "string" ? written : undefined;
  const judge = expression === undefined ? hooks.ready[kindOf(ref)] : undefined;
  const own = judge ? await judge(subject) : judgeObject(ref, live, expression ?? ready);
  // A rollout looks complete each time that a crashing pod runs for a moment.
  const mayFlap = written === undefined && BUILT_IN.has(kindOf(ref)) && /^(\w+\.apps|Pod\.)$/.test(kindOf(ref));
  // Until the controller has observed this spec, pods and events may belong to an earlier one.
  if ((own.state === "ready" && !mayFlap) || isBehind(live)) return { ...about, ...own };
  const owned = await podsOwnedBy(cluster, ref, live);
  const verdict = await diagnose(subject, own, owned, hooks.secretEvents);
  const next = verdict.next ?? (verdict.log && `read \`${command("logs")}\``);
  return { ...about, ...verdict, next, events: { uids: owned.uids, secretReasons: hooks.secretEvents } };
}
