// `preview`, `drift` and `deploy`: the operations that run the Pulumi program.
import { randomUUID } from "node:crypto";
import { catalog } from "../../components/catalog";
import { GUARD, releaseRef, STACK_PLATFORM } from "../../components/core/plan/names";
import type { Plan } from "../../components/core/plan/types";
import { makePlan } from "../../components/core/planner";
import { resourceName } from "../../components/kube/ownership";
import { loadJob, type Job } from "./job";
import { passesFor } from "./passes";
import { refresh, requireStoredCluster } from "./same-cluster";
import { checkNames, inSession, shortName, type Session } from "./session";
import { nameIn, needsCheckpoint } from "./state";
import type { DeployResult, DriftResult, Result, StackOptions } from "./types";

type JobOptions = StackOptions & { refresh?: boolean };

/** Plans a job without starting Pulumi. Throws a `ConfigError` that lists every problem. */
export function planJob(job: Job, { project, stack }: Pick<StackOptions, "project" | "stack">): Plan {
  const { config, origin, report } = loadJob(job);
  return makePlan(config, {
    catalog,
    identity: { project, stack: shortName(stack), platform: STACK_PLATFORM },
    origin,
    report,
  });
}

export async function previewJob(job: Job, options: JobOptions): Promise<Result> {
  checkNames(options);
  planJob(job, options);
  return inSession(options, async (session) => {
    await session.readOrCreate();
    if (options.refresh) await requireStoredCluster(session);
    session.jobFiles.write("task", { job, stack: session.stack });
    await session.operate(["preview", ...(options.refresh ? ["--refresh"] : [])]);
    return {};
  });
}

export async function driftJob(job: Job, options: StackOptions): Promise<DriftResult> {
  const result = await previewJob(job, { ...options, refresh: true });
  return { ...result, drifted: result.resources.length > 0 };
}

export async function deployJob(job: Job, options: JobOptions): Promise<DeployResult> {
  checkNames(options);
  const plan = planJob(job, options);
  return inSession(options, async (session) => {
    await session.readOrCreate();
    const isStale = session.state.mayBeStale;
    // A refresh uses the kubeconfig in the state, which may no longer work. In that case, refresh after the update.
    const isRefreshed = (options.refresh || isStale) && (await refresh(session, { mayFail: !options.refresh }));
    if (options.refresh && !isRefreshed)
      session.progress.warn("The stored settings do not reach the cluster, so nothing was refreshed.");
    await update(session, job, plan);
    if (isStale && !isRefreshed && (await session.read()) && (await refresh(session))) await update(session, job, plan);
    await clearPendingCreates(session, plan);
    return session.jobFiles.read("outputs");
  });
}

async function update(session: Session, job: Job, plan: Plan): Promise<void> {
  const { jobFiles, stack, state } = session;
  if (state.isProtected) {
    // Preview first: otherwise Pulumi deletes other resources before it reaches a protected one and stops.
    jobFiles.write("task", { job, stack });
    await session.operate(["preview"], { reports: "errors" });
  }
  const passes = passesFor(plan, state);
  const run = randomUUID();
  for (const pass of passes.length > 0 && (await session.rewritesState()) ? passes : [undefined]) {
    jobFiles.write("task", {
      job,
      stack,
      pass: pass && { ...pass, run },
      creating: state.creating,
    });
    await session.operate(["up"], pass);
  }
}

/**
 * Clears the pending creates of a killed run, about which Pulumi would otherwise warn for ever. They are kept while one
 * of them may be a release or cloud resource that exists but is missing from the state.
 */
async function clearPendingCreates(session: Session, { units }: Plan): Promise<void> {
  const releases = units
    .flatMap(({ steps }) => steps)
    .flatMap((step) =>
      step.type === "release" ? [resourceName(STACK_PLATFORM, releaseRef(step.namespace, step.name))] : [],
    );
  const created = session.state.creating;
  const isSettled = created.every((resource) => !needsCheckpoint(resource) || releases.includes(nameIn(resource.urn)));
  if (created.length === 0 || !isSettled) return;
  const onlyGuard = ["--target", `**::${STACK_PLATFORM}/${GUARD}`];
  await session.operate(["refresh", "--clear-pending-creates", ...onlyGuard], { reports: "errors" });
}

/** Lists the stacks of a project that hold at least one resource. */
export async function stacksInUse(project: string): Promise<string[]> {
  const { stacks } = await inSession({ project, stack: project }, async ({ engine }) => ({
    stacks: JSON.parse(await engine.call(["stack", "ls", "--json"])) as { name: string; resourceCount?: number }[],
  }));
  return stacks.filter(({ resourceCount = 0 }) => resourceCount > 0).map(({ name }) => shortName(name));
}
