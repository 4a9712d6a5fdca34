// Approves one plan of a run on tofu-controller. A plan's id names only the source's revision, so an approval that
// stayed would approve later changes too.
import { setTimeout as sleep } from "node:timers/promises";
import { ApiError, type ClusterApi } from "../components/cluster/api";
import { describeObject, STACK_LABEL } from "../components/plan/names";
import type { ObjectRef } from "../components/plan/types";
import { approvalOf, isPlanOutdated, type TofuRun } from "../components/readiness/kinds/terraform";
import { conditionOf, inWords } from "../components/readiness/verdict";

export interface ApprovalOptions {
  label: string;
  /** The plan that the user has read. */
  expected?: string;
  /** Ends the wait, and takes the approval back. */
  signal: AbortSignal;
  onApproved(plan: string): void;
}

export interface Approval {
  plan?: string;
  applied: boolean;
  message: string;
}

const POLL_MS = 500;
const ATTEMPTS = 5;
const QUERY = { fieldManager: "slipway-approve" };

export async function approve(api: ClusterApi, ref: ObjectRef, options: ApprovalOptions): Promise<Approval> {
  const run = await api.get<TofuRun>(ref);
  const refused = (message: string): Approval => ({ applied: false, message });
  if (!run) return refused(`${describeObject(ref)} is not deployed; run \`pulumi up\``);
  if (run.metadata.labels?.[STACK_LABEL] !== options.label)
    return refused(`${describeObject(ref)} is not this stack's; check the stack and the cluster`);

  const [plan, earlier] = [run.status?.plan?.pending, approvalOf(run)];
  if (earlier !== undefined) {
    await withdraw(api, ref, earlier);
    return refused(`the earlier approval ${earlier} was still there, and is now removed; see \`slipway status\``);
  }
  if (run.spec?.approvePlan) return refused("the deployed run takes no approval yet; run `pulumi up`");
  if (run.spec?.suspend || run.spec?.planOnly) return refused("it applies nothing; unset `suspend` and `planOnly`");
  if (!plan) return refused("no plan is pending; see `slipway status`");
  if (isPlanOutdated(run)) return refused(`${plan} is older than the run's settings; wait for the new plan`);
  if ((options.expected ?? plan) !== plan)
    return refused(`the pending plan is ${plan}, not ${options.expected}; read that one first`);

  let approved: TofuRun | undefined;
  try {
    // The version makes the API server refuse it if anything has changed since the checks above.
    const patch = { metadata: { resourceVersion: run.metadata.resourceVersion }, spec: { approvePlan: plan } };
    approved = await api.patch<TofuRun>(ref, "merge-patch+json", patch, QUERY);
  } catch (error) {
    if (isConflict(error)) return refused("the run has just changed; see `slipway status`, and try again");
    // Without an answer, it may have been written all the same.
    if (error instanceof ApiError && error.status === undefined) await withdraw(api, ref, plan);
    throw error;
  }
  if (!approved) return refused("the run was deleted meanwhile; run `pulumi up`");
  try {
    await handToPulumi(api, ref, plan);
    options.onApproved(plan);
    return { plan, ...(await outcome(api, ref, approved, options.signal)) };
  } finally {
    await withdraw(api, ref, plan);
  }
}

async function outcome(api: ClusterApi, ref: ObjectRef, approved: TofuRun, signal: AbortSignal): Promise<Approval> {
  const plan = approvalOf(approved);
  const stamp = (run: TofuRun): string => JSON.stringify(conditionOf(run, "Apply"));
  const ended = (message: string): Approval => ({ applied: false, message });
  let started = false;
  for (; !signal.aborted; await sleep(POLL_MS)) {
    const run = await api.get<TofuRun>(ref);
    if (!run) return ended("the run was deleted meanwhile; run `pulumi up`");
    const [apply, ready] = [conditionOf(run, "Apply"), conditionOf(run, "Ready")];
    const { pending, lastApplied } = run.status?.plan ?? {};
    // An earlier plan of the same revision had the same id, so `lastApplied` alone proves nothing.
    started ||= stamp(run) !== stamp(approved);
    if (started && lastApplied === plan && apply?.status === "True")
      return { applied: true, message: `${plan} is applied` };
    if ((started && apply?.status === "False") || (pending !== plan && ready?.status === "False"))
      return ended(
        `${plan} failed: ${inWords(ready?.status === "False" ? ready : apply)}; mend it, and approve the next plan`,
      );
    if (pending !== plan)
      return ended(`${plan} gave way to ${pending || "a plan without changes"}; see \`slipway status\``);
    if (run.metadata.generation !== approved.metadata.generation)
      return ended("the run was changed meanwhile, so the approval is taken back; see `slipway status`");
  }
  return ended(`${plan} is not applied yet, and the approval is taken back; an apply that has begun goes on`);
}

/**
 * Server-side apply removes a field that its manager owns and no longer sets. So the `pulumi up` that next changes
 * the run drops the approval in the same write, even if this process has been killed.
 */
function handToPulumi(api: ClusterApi, ref: ObjectRef, plan: string): Promise<void> {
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

/** Patches the run unless someone has replaced the approval, and tries again if the controller wrote first. */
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
