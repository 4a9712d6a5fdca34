// Approves one plan of a run on tofu-controller, and then removes the approval. A plan's id names only the source's
// revision, so an approval that stayed would also approve later changes to the variables.
import { setTimeout as sleep } from "node:timers/promises";
import type { ObjectRef } from "../../../components/core/plan/types";
import { ApiError, type ClusterApi } from "../../../components/kube/api";
import { conditionOf, inWords } from "../../../components/kube/readiness/verdict";
import { approvalOf, isPlanOutdated, type TofuRun } from "../../../components/operators/tofu-controller/readiness";
import { ownRun, redactorOfRun } from "../../terraform-run";
import { describePlan } from "./describe-plan";
import { readPlan } from "./stored-plan";

export interface ApprovalOptions {
  label: string;
  /** The plan that the user has read. */
  expected?: string;
  /** Runs `wait` with a signal that aborts on a timeout or Ctrl-C. The approval is then withdrawn. */
  limit<Result>(wait: (signal: AbortSignal) => Promise<Result>): Promise<Result>;
  /** Shows the plan and returns whether to approve it. `changes` is undefined if the controller stored no plan. */
  confirm(plan: string, changes: string | undefined): Promise<boolean>;
  onApproved(plan: string): void;
}

export interface Approval {
  plan?: string;
  /** The plan as text, with secrets hidden. */
  changes?: string;
  applied: boolean;
  message: string;
}

const POLL_MS = 500;
const ATTEMPTS = 5;
const QUERY = { fieldManager: "slipway-approve" };

const refused = (message: string): Approval => ({ applied: false, message });

export async function approve(api: ClusterApi, ref: ObjectRef, options: ApprovalOptions): Promise<Approval> {
  const run = await ownRun<TofuRun>(api, ref, options.label);
  if (typeof run === "string") return refused(run);

  const [plan, earlier] = [run.status?.plan?.pending, approvalOf(run)];
  if (earlier !== undefined) {
    await withdraw(api, ref, earlier);
    return refused(`the earlier approval ${earlier} was still there, and is now removed; see \`slipway status\``);
  }
  if (run.spec?.approvePlan) return refused("the deployed run takes no approval yet; run `pulumi up`");
  if (run.spec?.suspend || run.spec?.planOnly) return refused("it applies nothing; unset `suspend` and `planOnly`");
  if (!plan && conditionOf(run, "Ready")?.reason === "DriftDetected")
    return refused("it has drifted, but has no plan for that; `slipway retry` makes one");
  if (!plan) return refused("no plan is pending; see `slipway status`");
  if (isPlanOutdated(run)) return refused(`${plan} is older than the run's settings; wait for the new plan`);
  if ((options.expected ?? plan) !== plan)
    return refused(`the pending plan is ${plan}, not ${options.expected}; read that one first`);

  const hide = await redactorOfRun(api, ref);
  const stored = await readPlan(api, run, plan);
  const changes = stored && hide(describePlan(stored));
  if (!(await options.confirm(plan, changes))) return { plan, changes, ...refused(`${plan} is not approved`) };
  const result = await options.limit((signal) => applyOnce(api, ref, run, plan, { ...options, signal }));
  return { plan, changes, ...result, message: hide(result.message) };
}

async function applyOnce(
  api: ClusterApi,
  ref: ObjectRef,
  run: TofuRun,
  plan: string,
  options: ApprovalOptions & { signal: AbortSignal },
): Promise<Approval> {
  let approved: TofuRun | undefined;
  try {
    // With `resourceVersion`, the API server refuses the patch if the run has changed since the plan was read.
    const patch = { metadata: { resourceVersion: run.metadata.resourceVersion }, spec: { approvePlan: plan } };
    approved = await api.patch<TofuRun>(ref, "merge-patch+json", patch, QUERY);
  } catch (error) {
    if (isConflict(error)) return refused("the run has just changed; see `slipway status`, and try again");
    // If no response came, the patch may still have been applied.
    if (error instanceof ApiError && error.status === undefined) await withdraw(api, ref, plan);
    throw error;
  }
  if (!approved) return refused("the run was deleted meanwhile; run `pulumi up`");
  try {
    await transferFieldOwnership(api, ref, plan);
    options.onApproved(plan);
    return await outcome(api, ref, approved, options.signal);
  } finally {
    await withdraw(api, ref, plan);
  }
}

async function outcome(api: ClusterApi, ref: ObjectRef, approved: TofuRun, signal: AbortSignal): Promise<Approval> {
  const plan = approvalOf(approved);
  const stamp = (run: TofuRun): string => JSON.stringify(conditionOf(run, "Apply"));
  let started = false;
  for (; !signal.aborted; await sleep(POLL_MS)) {
    const run = await api.get<TofuRun>(ref);
    if (!run) return refused("the run was deleted meanwhile; run `pulumi up`");
    const [apply, ready] = [conditionOf(run, "Apply"), conditionOf(run, "Ready")];
    const { pending, lastApplied } = run.status?.plan ?? {};
    // An earlier plan of the same revision had the same id, so `lastApplied` alone proves nothing.
    started ||= stamp(run) !== stamp(approved);
    if (started && lastApplied === plan && apply?.status === "True")
      return { applied: true, message: `${plan} is applied` };
    // The controller plans once more before it applies. If that fails, the plan stays pending.
    const hasFailed = ready?.status === "False" && ready.reason !== "DriftDetected";
    const isNews = pending !== plan || JSON.stringify(ready) !== JSON.stringify(conditionOf(approved, "Ready"));
    if ((started && apply?.status === "False") || (hasFailed && isNews))
      return refused(`${plan} failed: ${inWords(hasFailed ? ready : apply)}; mend it, and approve the next plan`);
    if (pending !== plan)
      return refused(`${plan} gave way to ${pending || "a plan without changes"}; see \`slipway status\``);
    if (run.metadata.generation !== approved.metadata.generation)
      return refused("the run was changed meanwhile, so the approval is taken back; see `slipway status`");
  }
  return refused(`${plan} is not applied yet, and the approval is taken back; an apply that has begun goes on`);
}

/**
 * Makes Pulumi's field manager the owner of `spec.approvePlan`. Server-side apply removes a field that its manager owns
 * but no longer sets. So the next `pulumi up` that changes the run also drops the approval, even if this process was
 * killed before it could withdraw it.
 */
function transferFieldOwnership(api: ClusterApi, ref: ObjectRef, plan: string): Promise<void> {
  return whileApproved(api, ref, plan, ({ metadata }) => ({
    metadata: {
      resourceVersion: metadata.resourceVersion,
      managedFields: metadata.managedFields?.flatMap((entry) => {
        if (entry.manager === QUERY.fieldManager) return [];
        if (entry.manager !== "slipway" || entry.operation !== "Apply") return [entry];
        const spec = { ...(entry.fieldsV1?.["f:spec"] as object), "f:approvePlan": {} };
        return [{ ...entry, fieldsV1: { ...entry.fieldsV1, "f:spec": spec } }];
      }),
    },
  }));
}

function withdraw(api: ClusterApi, ref: ObjectRef, plan: string): Promise<void> {
  return whileApproved(api, ref, plan, ({ metadata }) => ({
    metadata: { resourceVersion: metadata.resourceVersion },
    spec: { approvePlan: null },
  }));
}

/** Patches the run unless someone has replaced the approval. Retries on an API error, such as a write conflict. */
async function whileApproved(
  api: ClusterApi,
  ref: ObjectRef,
  plan: string,
  patchOf: (run: TofuRun) => object,
): Promise<void> {
  for (let attempt = 1; ; attempt++) {
    try {
      const run = await api.get<TofuRun>(ref);
      if (run?.spec?.approvePlan === plan) await api.patch(ref, "merge-patch+json", patchOf(run), QUERY);
      return;
    } catch (error) {
      if (attempt === ATTEMPTS || !(error instanceof ApiError)) throw error;
      if (!isConflict(error)) await sleep(POLL_MS);
    }
  }
}

function isConflict(error: unknown): boolean {
  return error instanceof ApiError && error.status === 409;
}
