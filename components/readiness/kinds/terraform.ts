// What the status of a Terraform run means on each engine, and what to do about it.
import { groupOf } from "../../plan/names";
import type { ObjectRef } from "../../plan/types";
import { conditionOf, inWords, isBehind, READY, UNSEEN, type Judge, type Live, type Verdict } from "../verdict";

export type TofuRun = Live<
  { approvePlan?: string; suspend?: boolean; planOnly?: boolean },
  { plan?: { pending?: string; lastApplied?: string; isDestroyPlan?: boolean }; lastPlannedGeneration?: number }
>;

export function isTofuRun({ apiVersion, kind }: ObjectRef): boolean {
  return kind === "Terraform" && groupOf(apiVersion) === "infra.contrib.fluxcd.io";
}

/** The id of the plan that is approved, as opposed to a mode. */
export function approvalOf({ spec }: TofuRun): string | undefined {
  return ["", "auto", "disable"].includes(spec?.approvePlan ?? "") ? undefined : spec?.approvePlan;
}

/** The controller plans again when the spec has changed since. */
export function isPlanOutdated({ metadata, status }: TofuRun): boolean {
  return Boolean(status?.lastPlannedGeneration) && status?.lastPlannedGeneration !== metadata.generation;
}

export const terraformJudges: Record<string, Judge> = {
  "Terraform.infra.contrib.fluxcd.io": ({ live, command }) => onTofuController(live, command("approve")),
  "Terraform.run.terraform-operator.io": ({ ref, live }) => onTerraformOperator(ref, live),
};

const FIXES: Partial<Record<string, string>> = {
  TFExecInitFailed: "check `backend`, the runner's credentials, and that it can reach the provider registry",
  TFExecPlanFailed: "mend the module or its `variables`, then run `pulumi up`",
  TFExecApplyFailed: "mend what the error names, such as a permission of the runner's `identity`",
  ArtifactFailed: "check `module`: its address, ref, folder and credentials",
  AccessDenied: "keep its source and dependencies in its own namespace, or let the controller cross namespaces",
  VarsGenerationFailed: "check that each Secret and ConfigMap that its variables name is there",
  OutputsWritingFailed: "list only outputs that the module has under `outputs`",
};

function onTofuController(run: TofuRun, approve: string): Verdict {
  const { spec, status } = run;
  const [pending, approval] = [status?.plan?.pending, approvalOf(run)];
  const [ready, stalled] = [conditionOf(run, "Ready"), conditionOf(run, "Stalled")];
  const cause = inWords(ready);
  if (spec?.suspend) return { state: "waiting", cause: "it is suspended", next: "unset `spec.suspend`" };
  if (approval !== undefined && !pending?.startsWith(approval)) {
    const cause = `the approval ${approval} is left over, and would approve later changes unseen`;
    return { state: "failed", cause, next: `run \`${approve}\`, which only removes it` };
  }
  // Before `Ready`, which can be True while a plan is pending.
  if (pending && spec?.approvePlan !== "auto" && spec?.approvePlan !== "disable" && !spec?.planOnly) {
    if (approval !== undefined) return { state: "waiting", cause: `${pending} is approved, and not applied yet` };
    if (isPlanOutdated(run)) return UNSEEN;
    const cause = `${pending}${status?.plan?.isDestroyPlan ? ", which destroys everything," : ""} awaits approval`;
    return { state: "waiting", cause, next: `run \`${approve} --plan ${pending}\`` };
  }
  if (!ready || isBehind(run, ready)) return UNSEEN;
  if (stalled?.status === "True") {
    const next = "mend the cause, then change a setting or raise `retries`, and run `pulumi up`";
    return { state: "failed", cause: `it gave up (${stalled.reason}): ${cause}`, next };
  }
  if (ready.status === "True") return READY;
  if (ready.reason === "DriftDetected" && spec?.approvePlan === "disable")
    return { state: "waiting", cause, next: "undo the change by hand, or set `drift: repair`" };
  const passes = ready.status === "Unknown" || ["DependencyNotReady", "DriftDetected"].includes(ready.reason ?? "");
  return passes ? { state: "waiting", cause } : { state: "failed", cause, next: FIXES[ready.reason ?? ""] };
}

function onTerraformOperator(
  { name, namespace }: ObjectRef,
  run: Live<object, { runStatus?: string; currentRunId?: string }>,
): Verdict {
  const { runStatus, currentRunId } = run.status ?? {};
  if (!runStatus || isBehind(run)) return UNSEEN;
  if (runStatus === "Completed") return READY;
  if (runStatus === "WaitingForDependency") return { state: "waiting", cause: "it waits for another run" };
  const log = `\`kubectl logs --namespace ${namespace} job/${name}-${currentRunId}\``;
  if (runStatus !== "Failed") return { state: "waiting", cause: "its Job has not finished", next: `follow ${log}` };
  const next = `read ${log}; it runs again only when a setting changes, such as an \`env\` value`;
  return { state: "failed", cause: "its Job failed", next };
}
