// The four operations.
import { randomUUID } from "node:crypto";
import { PIN } from "../../components/cluster/pinned";
import { ConfigError } from "../../components/config/problems";
import { GUARD, STACK_PLATFORM, stackLabel } from "../../components/plan/names";
import { makePlan } from "../../components/plan/plan";
import type { Plan } from "../../components/plan/types";
import { loadJob, type Job } from "./job";
import { MANY, passesFor } from "./passes";
import { checkStoredCluster, probeStoredCluster, requireStoredCluster } from "./same-cluster";
import { checkNames, inSession, shortName, type Session } from "./session";
import { needsRecord, objectOf } from "./state";
import type { DeployResult, DriftResult, Result, StackOptions } from "./types";
import { strays } from "./unrecorded";

type JobOptions = StackOptions & { refresh?: boolean };

/** Throws a `ConfigError` for all that is wrong, before Pulumi starts. */
export function planJob(job: Job, { project, stack }: Pick<StackOptions, "project" | "stack">): Plan {
  const { config, origin, report } = loadJob(job);
  return makePlan(config, { identity: { project, stack: shortName(stack), platform: STACK_PLATFORM }, origin, report });
}

export async function previewJob(job: Job, options: JobOptions): Promise<Result> {
  checkNames(options);
  const plan = planJob(job, options);
  return inSession(options, async (session) => {
    await session.readOrCreate();
    strays(session.state, plan);
    if (options.refresh) await requireStoredCluster(session);
    session.mailbox.put("task", { job, stack: session.stack });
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
    const { mailbox, stack } = session;
    await session.readOrCreate();
    const task = { job, stack, strays: strays(session.state, plan) };
    if (options.refresh || session.state.mayBeStale) await refresh(session);
    if (session.state.isProtected) {
      // Without a preview, Pulumi deletes until it meets a protected resource.
      mailbox.put("task", { job, stack });
      await session.operate(["preview"], { isQuiet: true });
    }

    const passes = passesFor(plan, session.state);
    const run = randomUUID();
    for (const pass of passes.length > 0 && (await session.rewritesState()) ? passes : [undefined]) {
      mailbox.put("task", { ...task, pass: pass && { ...pass, run } });
      await session.operate(["up"], pass);
      task.strays = [];
    }
    await forgetPending(session);
    return mailbox.take("outputs");
  });
}

async function refresh(session: Session): Promise<void> {
  if (session.state.resources.length === 0) return;
  // A refresh uses the old way to the cluster, and this deployment may bring a new one.
  if ((await checkStoredCluster(session)).length > 0)
    return session.progress.warn("The stored settings do not reach the cluster, so nothing was refreshed.");
  // It changes nothing but the state, so a kill loses nothing.
  await session.operate(["refresh"], { isRecorded: false, isQuiet: true });
  await session.read();
}

/** Pulumi warns of a killed run's creations for ever. By now each is recorded or swept, unless it is a cloud's. */
async function forgetPending(session: Session): Promise<void> {
  const created = session.state.pending.filter(({ type }) => type === "creating");
  const isSettled = created.every(({ resource }) => /^(kubernetes|pulumi|random):/.test(resource.type));
  if (created.length === 0 || !isSettled) return;
  await session.operate(["refresh", "--clear-pending-creates", "--target", `**::${STACK_PLATFORM}/${GUARD}`], {
    isQuiet: true,
  });
}

/** A stack that does not exist is destroyed already. */
export async function destroyStack(options: StackOptions): Promise<Result> {
  checkNames(options);
  return inSession(options, async (session) => {
    if (!(await session.read())) return {};
    await requireStoredCluster(session);
    // Pulumi refuses a protected stack, at its first step.
    const isLeft = session.state.isProtected || (await destroyPlain(session, options));
    if (isLeft) await session.operate(["destroy"]);
    return {};
  });
}

/** Deletes the strays, and plain objects without checkpoints if they are many. False if that leaves nothing. */
async function destroyPlain(session: Session, { project }: StackOptions): Promise<boolean> {
  const { state, stack } = session;
  const objects = strays(state);
  const plain = state.resources.filter((resource) => objectOf(resource));
  const isQuick = plain.length >= MANY && (await session.rewritesState());
  if (objects.length === 0 && !isQuick) return true;

  // This meets the lock of any other run. It also tells a later `deploy` that the state may list what is gone.
  const guard = state.stash(GUARD);
  if (guard) await session.operate(["destroy", "--target", guard.urn]);
  if (objects.length > 0) {
    const swept = await probeStoredCluster(session, {
      label: stackLabel({ project, stack: shortName(stack) }),
      objects,
    });
    if (swept && "problems" in swept) throw new ConfigError(swept.problems);
  }
  if (!isQuick) return true;

  // Pulumi also spares all that these depend on.
  const recorded = state.resources.filter(needsRecord);
  const spared = recorded.length > 0 ? [...recorded, state.stash(PIN) ?? []].flat() : [];
  await session.operate(["destroy", ...spared.flatMap(({ urn }) => ["--exclude", urn])], { isRecorded: false });
  return spared.length > 0;
}

/** The stacks of a project that hold any resource. */
export async function stacksInUse(project: string): Promise<string[]> {
  const { stacks } = await inSession({ project, stack: project }, async ({ engine }) => ({
    stacks: JSON.parse(await engine.call(["stack", "ls", "--json"])) as { name: string; resourceCount?: number }[],
  }));
  return stacks.filter(({ resourceCount = 0 }) => resourceCount > 0).map(({ name }) => shortName(name));
}
