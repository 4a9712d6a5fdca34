// Decides whether a run on tofu-controller is ready and, if not, what the user should do.
import { coreRef, describeObject, groupOf } from "../../core/plan/names";
import type { ObjectRef } from "../../core/plan/types";
import type { Subject, Verdict } from "../../core/plugins/hooks";
import type { Live } from "../../core/plugins/live";
import { specTime } from "../../kube/managed-fields";
import { blocked, type Pod } from "../../kube/readiness/pod";
import { unlessForbidden } from "../../kube/readiness/snapshot";
import { conditionOf, inWords, isBehind, READY, UNOBSERVED } from "../../kube/readiness/verdict";
import { isRequestOpen, judgeSource, SOURCE_API, type Source } from "../flux/readiness";

export type TofuRun = Live<
  {
    sourceRef?: { kind: string; name: string; namespace?: string };
    approvePlan?: string;
    suspend?: boolean;
    planOnly?: boolean;
    workspace?: string;
    dependsOn?: object[];
    /** Despite its name, `retries` is the total number of attempts. */
    remediation?: { retries?: number };
  },
  {
    plan?: { pending?: string; lastApplied?: string; isDestroyPlan?: boolean };
    lock?: { pending?: string };
    lastPlannedGeneration?: number;
    lastAttemptedRevision?: string;
    lastHandledReconcileAt?: string;
    reconciliationFailures?: number;
  }
>;

type RunEvent = Live & { involvedObject: { uid?: string }; reason?: string; message?: string; lastTimestamp?: string };

const FIXES: Partial<Record<string, string>> = {
  TFExecInitFailed: "check `backend`, the runner's credentials, and that it can reach the provider registry",
  TFExecPlanFailed: "mend the module or its `variables`",
  TFExecApplyFailed: "mend what the error names, such as a permission of the runner's `identity`",
  ArtifactFailed: "check `module`: its address, ref, folder and credentials",
  AccessDenied: "keep its source and dependencies in its own namespace, or let the controller cross namespaces",
  VarsGenerationFailed: "check that each Secret and ConfigMap that its variables name is there",
  OutputsWritingFailed: "list only outputs that the module has under `outputs`",
};

/** The message for this reason is a whole plan, which may show any value, so it is never quoted to the user. */
export const DRIFT = "DriftDetected";
/** A little longer than the controller's pause between attempts. */
const NEXT_ATTEMPT_SECONDS = 20;

export function isTofuRun({ apiVersion, kind }: ObjectRef): boolean {
  return kind === "Terraform" && groupOf(apiVersion) === "infra.contrib.fluxcd.io";
}

/** The id of the approved plan. Undefined if `approvePlan` is empty or is a mode, such as `auto`. */
export function approvalOf({ spec }: TofuRun): string | undefined {
  return ["", "auto", "disable"].includes(spec?.approvePlan ?? "") ? undefined : spec?.approvePlan;
}

/** Whether the spec has changed since the last plan, in which case the controller will plan again. */
export function isPlanOutdated({ metadata, status }: TofuRun): boolean {
  return Boolean(status?.lastPlannedGeneration) && status?.lastPlannedGeneration !== metadata.generation;
}

export function sourceRefOf({ metadata, spec }: TofuRun): ObjectRef {
  const { kind = "", name = "", namespace } = spec?.sourceRef ?? {};
  return { apiVersion: SOURCE_API, kind, name, namespace: namespace || metadata.namespace };
}

export async function judgeTofuRun(subject: Subject<TofuRun>): Promise<Verdict> {
  const { live: run, cluster, command } = subject;
  const { spec, status } = run;
  const [pending, approval, ready] = [status?.plan?.pending, approvalOf(run), conditionOf(run, "Ready")];
  if (spec?.suspend) return { state: "waiting", cause: "it is suspended", next: "unset `spec.suspend`" };
  if (approval !== undefined && !pending?.startsWith(approval)) {
    const cause = `the approval ${approval} is left over, and would approve later changes unseen`;
    return { state: "failed", cause, next: `run \`${command("approve")}\`, which only removes it` };
  }

  const sourceRef = sourceRefOf(run);
  const source = await cluster.get<Source>(sourceRef);
  const fetched: Verdict = source
    ? judgeSource(source)
    : { state: "failed", cause: "it is missing", next: "create it, or check `module`", grace: NEXT_ATTEMPT_SECONDS };
  if (fetched.state !== "ready") return { ...fetched, cause: `${describeObject(sourceRef)}: ${fetched.cause}` };

  if (!ready) return UNOBSERVED;
  // A reconcile that fails before it gets the source sets only the condition, which may predate the source's fetch.
  const endedEarly = ready.status === "False" && ["AccessDenied", "ArtifactFailed"].includes(ready.reason ?? "");
  if (endedEarly && !status?.reconciliationFailures && !isBehind(run, ready))
    return { state: "failed", cause: inWords(ready), next: FIXES[ready.reason ?? ""], grace: NEXT_ATTEMPT_SECONDS };

  // Ignore the condition's generation: the controller stamps the newest one on the result of an older reconcile.
  const revision = source?.status?.artifact?.revision;
  if (isBehind(run) || status?.lastAttemptedRevision !== revision)
    return (
      (await stuckRunner(subject)) ?? { state: "waiting", cause: `it has not run these settings on ${revision} yet` }
    );

  // Check for a pending plan first, because `Ready` can be True while one is pending.
  if (pending && spec?.approvePlan !== "auto" && spec?.approvePlan !== "disable" && !spec?.planOnly) {
    if (approval !== undefined) return { state: "waiting", cause: `${pending} is approved, and not applied yet` };
    if (isPlanOutdated(run)) return UNOBSERVED;
    const cause = `${pending}${status?.plan?.isDestroyPlan ? ", which destroys everything," : ""} awaits approval`;
    return { state: "waiting", cause, next: `run \`${command("approve")} --plan ${pending}\`` };
  }
  if (ready.status === "True") return isRequestOpen(run) ? UNOBSERVED : READY;
  if (ready.reason === "DependencyNotReady") return { state: "waiting", cause: inWords(ready) };
  return (await failureOf(subject)) ?? { state: "waiting", cause: inWords(ready) };
}

/** Finds the last failure. During a retry `Ready` is Unknown, and only the failure count and an event show it. */
async function failureOf(subject: Subject<TofuRun>): Promise<Verdict | undefined> {
  const { live: run, command } = subject;
  const { spec, status } = run;
  const ready = conditionOf(run, "Ready");
  const failures = status?.reconciliationFailures ?? 0;
  const isDrift = ready?.reason === DRIFT;
  const isShown = ready?.status === "False" && !isDrift;
  const error = isShown ? inWords(ready) : failures > 0 ? await lastErrorOf(subject) : undefined;

  // Drift that the controller may not repair also raises the failure count, but leaves no error.
  const drifted = "the infrastructure has drifted";
  if (error === undefined && spec?.approvePlan === "disable" && (isDrift || failures > 0))
    return { state: "waiting", cause: drifted, next: "undo the change by hand, or set `drift: repair`" };
  if (isDrift && !spec?.approvePlan)
    return { state: "waiting", cause: drifted, next: `run \`${command("retry")}\`, which makes a plan to approve` };
  // The controller does not reset the count of a run that waited for another, so it may be from an earlier spec.
  if (error === undefined && (failures === 0 || spec?.dependsOn?.length))
    return isDrift ? { state: "waiting", cause: "it is repairing drift" } : undefined;

  const cause = error ?? "the controller no longer has the error";
  const next = status?.lock?.pending
    ? `if the lock's holder is gone, run \`${command("retry")} --unlock\``
    : `${FIXES[ready?.reason ?? ""] ?? "mend the cause"}; then run \`pulumi up\`, or \`${command("retry")}\` if the config stays as it is`;
  const attempts = spec?.remediation?.retries ?? -1;
  if (attempts < 0) return { state: "failed", cause: `it failed, and keeps retrying: ${cause}`, next };
  if (failures < attempts) return { state: "waiting", cause: `it is retrying, up to ${attempts - 1} times: ${cause}` };
  return { state: "failed", cause: `it failed, and has no retries left: ${cause}`, next };
}

/** The newest error since the run's spec was last written. */
async function lastErrorOf({ live, cluster }: Subject<TofuRun>): Promise<string | undefined> {
  const { uid, namespace } = live.metadata;
  const since = specTime(live);
  const events = await cluster.list<RunEvent>({ apiVersion: "v1", kind: "Event", namespace }).catch(unlessForbidden);
  return (events ?? [])
    .filter(({ involvedObject, reason }) => involvedObject.uid === uid && reason === "ReconciliationFailed")
    .filter(({ lastTimestamp = "" }) => lastTimestamp >= since)
    .sort((a, b) => (a.lastTimestamp ?? "").localeCompare(b.lastTimestamp ?? ""))
    .at(-1)?.message;
}

/** Checks the runner's pod. If it cannot start, the controller waits a long time and reports nothing. */
async function stuckRunner({ ref, live, cluster }: Subject<TofuRun>): Promise<Verdict | undefined> {
  const name = `${ref.name}-tf-runner`;
  const pod = await cluster.get<Pod>(coreRef("Pod", ref.namespace, name)).catch(unlessForbidden);
  const verdict = pod && blocked(pod);
  if (!verdict || (pod.metadata.creationTimestamp ?? "") >= specTime(live)) return verdict;
  const next = `run \`kubectl delete pod ${name} --namespace ${ref.namespace}\``;
  return { state: "waiting", cause: `it waits for a runner of earlier settings: ${verdict.cause}`, next };
}
