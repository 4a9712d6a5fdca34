// Whether one object is ready. `up` and `status` both ask here, so they cannot disagree.
import { describeObject, kindOf } from "../plan/names";
import type { ObjectRef } from "../plan/types";
import { BUILT_IN } from "./built-in";
import { withClues } from "./clues";
import { familyOf } from "./family";
import { judge } from "./judges";
import { judgeObject } from "./objects";
import type { Snapshot } from "./snapshot";
import { isBehind, READY, type Finding, type Subject } from "./verdict";

export interface Criteria {
  /** The step's own expression, for a kind that has no judge. */
  ready?: string;
  /** The object's annotations as planned. A user's own `pulumi.com/` ones win over Slipway's rules. */
  annotations?: Record<string, unknown>;
  /** Of a Job: it is deleted once it has ended. */
  expires?: boolean;
  command: Subject["command"];
}

/** Undefined if the object is not there. */
export async function examine(cluster: Snapshot, ref: ObjectRef, criteria: Criteria): Promise<Finding | undefined> {
  const { ready, annotations = {}, expires, command } = criteria;
  const about = { ref, object: describeObject(ref) };
  const live = await cluster.get(ref);
  if (!live) return expires ? { ...about, ...READY } : undefined;
  const { deletionTimestamp, finalizers = [] } = live.metadata;
  if (deletionTimestamp) {
    const cause = `it is being deleted${finalizers.length > 0 ? `, and waits for ${finalizers.join(", ")}` : ""}`;
    return { ...about, state: "waiting", cause };
  }
  if (annotations["pulumi.com/skipAwait"] === "true") return { ...about, ...READY };

  const subject = { ref, live, cluster, command };
  const written = annotations["pulumi.com/waitFor"];
  const own = typeof written === "string" ? judgeObject(ref, live, written) : await judge(subject, ready);
  // A rollout looks complete each time that a crashing pod runs for a moment.
  const mayFlicker = written === undefined && BUILT_IN.has(kindOf(ref)) && /^(\w+\.apps|Pod\.)$/.test(kindOf(ref));
  // Pods and events may be an earlier version's, until the controller has seen this one.
  if ((own.state === "ready" && !mayFlicker) || isBehind(live)) return { ...about, ...own };
  const family = await familyOf(cluster, ref, live);
  const verdict = await withClues(subject, own, family);
  const next = verdict.next ?? (verdict.log && `read \`${command("logs")}\``);
  return { ...about, ...verdict, next, family: family.uids };
}
