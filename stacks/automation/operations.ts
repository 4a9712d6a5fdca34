// The four operations, each on a temporary project of its own.
import { existsSync, readFileSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import {
  CommandError,
  ConcurrentUpdateError,
  LocalWorkspace,
  StackNotFoundError,
  type Stack,
} from "@pulumi/pulumi/automation";
import { stringify } from "yaml";
import { ConfigError, type Problem } from "../../components/config/problems";
import { mapValues } from "../../components/config/values";
import { inTemporaryFolder } from "../../components/deploy/temporary-folder";
import { STACK_PLATFORM } from "../../components/plan/names";
import { makePlan } from "../../components/plan/plan";
import type { Plan } from "../../components/plan/types";
import { CancelledError, DeploymentError, StackLockedError } from "./errors";
import { loadJob, problemsFile, sendJob, type Job } from "./job";
import { Progress } from "./progress";
import { checkStoredCluster, type StoredResource } from "./same-cluster";
import type { DeployResult, DriftResult, Result, StackOptions } from "./types";

type JobOptions = StackOptions & { refresh?: boolean };

interface Opened {
  stack: Stack;
  call: { onEvent: Progress["onEvent"]; signal?: AbortSignal; color: "never" };
  progress: Progress;
  stored(): Promise<StoredResource[]>;
  /** What keeps the stored settings from reaching their cluster. */
  unreached(): Promise<readonly Problem[]>;
}

/** Throws a `ConfigError` for all that is wrong, before Pulumi starts. */
export function planJob(job: Job, { project, stack }: Pick<StackOptions, "project" | "stack">): Plan {
  const { config, origin, report } = loadJob(job);
  return makePlan(config, { identity: { project, stack: shortName(stack), platform: STACK_PLATFORM }, origin, report });
}

export async function previewJob(job: Job, { refresh, ...options }: JobOptions): Promise<Result> {
  return onStack(options, job, async (opened) => {
    if (refresh) await requireStoredCluster(opened);
    await opened.stack.preview({ ...opened.call, refresh });
    return {};
  });
}

async function requireStoredCluster({ unreached }: Opened): Promise<void> {
  const problems = await unreached();
  const moved = "if the way to it has changed since the last deployment, deploy first";
  if (problems.length > 0)
    throw new ConfigError(problems.map(({ path, message }) => ({ path, message: `${message}; ${moved}` })));
}

export async function driftJob(job: Job, options: StackOptions): Promise<DriftResult> {
  const result = await previewJob(job, { ...options, refresh: true });
  return { ...result, drifted: result.resources.length > 0 };
}

export async function deployJob(job: Job, options: JobOptions): Promise<DeployResult> {
  return onStack(options, job, async ({ stack, call, progress, stored, unreached }) => {
    // A refresh would use the old way to the cluster, and this deployment may bring a new one.
    const refresh = options.refresh && (await unreached()).length === 0;
    if (options.refresh && !refresh)
      progress.warn("The stored settings do not reach the cluster, so nothing was refreshed.");
    // Without a preview, Pulumi deletes until it meets a protected resource.
    if ((await stored()).some(({ protect }) => protect)) await stack.preview({ ...call, onEvent: progress.onErrors });
    const { outputs } = await stack.up({ ...call, refresh, showSecrets: false });
    return {
      outputs: mapValues(outputs, ({ value }): unknown => value) as DeployResult["outputs"],
      secretOutputs: Object.keys(outputs).filter((key) => outputs[key]?.secret),
    };
  });
}

/** A stack that does not exist is destroyed already. */
export async function destroyStack(options: StackOptions): Promise<Result> {
  try {
    return await onStack(options, undefined, async (opened) => {
      await requireStoredCluster(opened);
      await opened.stack.destroy({ ...opened.call, showSecrets: false });
      return {};
    });
  } catch (error) {
    if (error instanceof StackNotFoundError) return new Progress().result;
    throw error;
  }
}

/** The stacks of a project that hold any resource. */
export async function stacksInUse(project: string): Promise<string[]> {
  return inTemporaryFolder(async (workDir) => {
    try {
      const workspace = await LocalWorkspace.create({ workDir, projectSettings: { name: project, runtime: "nodejs" } });
      return (await workspace.listStacks())
        .filter(({ resourceCount = 0 }) => resourceCount > 0)
        .map(({ name }) => shortName(name));
    } catch (error) {
      throw explained(error, { project, stack: project }, new Progress(), workDir);
    }
  });
}

const shortName = (stack: string): string => stack.replace(/^.*\//, "");

async function onStack<Extra>(
  options: StackOptions,
  job: Job | undefined,
  work: (opened: Opened) => Promise<Extra>,
): Promise<Result & Extra> {
  const { project, stack: stackName, backend, secretsProvider, pulumiConfig, signal } = options;
  checkNames(options);
  if (job) planJob(job, options);

  const progress = new Progress(options.onEvent);
  return inTemporaryFolder(async (workDir) => {
    try {
      signal?.throwIfAborted();
      const runtime = { name: "nodejs", options: { typescript: false } };
      await writeFile(
        join(workDir, "Pulumi.yaml"),
        stringify({ name: project, runtime, main: join(__dirname, "program.js") }),
      );
      await writeFile(join(workDir, `Pulumi.${shortName(stackName)}.yaml`), stringify({ config: pulumiConfig ?? {} }));
      const env = { ...options.env, ...(backend !== undefined && { PULUMI_BACKEND_URL: backend }) };
      // The stack file is new each time, so it names no secrets provider.
      const envVars = { PULUMI_FALLBACK_TO_STATE_SECRETS_MANAGER: "true", ...env, ...(job && sendJob(job, workDir)) };
      const stack = await LocalWorkspace[job ? "createOrSelectStack" : "selectStack"](
        { stackName, workDir },
        { envVars, secretsProvider },
      );
      let state: Promise<StoredResource[]> | undefined;
      const stored = (): Promise<StoredResource[]> =>
        (state ??= stack
          .exportStack()
          .then(({ deployment }) => (deployment as { resources?: StoredResource[] } | undefined)?.resources ?? []));
      const unreached = async (): Promise<readonly Problem[]> => checkStoredCluster(await stored(), env);

      signal?.throwIfAborted();
      // The SDK never removes its listener, so it gets a signal that ends with this call.
      const call = { onEvent: progress.onEvent, signal: signal && AbortSignal.any([signal]), color: "never" } as const;
      // An abort between two commands would otherwise be missed.
      const checked =
        <T>(read: () => Promise<T>) =>
        async (): Promise<T> =>
          read().finally(() => signal?.throwIfAborted());
      const extra = await work({ stack, call, progress, stored: checked(stored), unreached: checked(unreached) });
      if (progress.listenerFault) throw progress.listenerFault.error;
      return { ...progress.result, ...extra };
    } catch (error) {
      throw explained(error, options, progress, workDir);
    }
  });
}

function checkNames({ project, stack }: StackOptions): void {
  const names = { project: [project, /^[\w.-]{1,100}$/], stack: [stack, /^([\w.-]+\/){0,2}[\w.-]{1,100}$/] } as const;
  const problems = Object.entries(names)
    .filter(([, [name, pattern]]) => typeof name !== "string" || !pattern.test(name) || name.startsWith("-"))
    .map(([path]) => ({
      path,
      message: "is no name that Pulumi takes; use letters, digits, hyphens, underscores and dots",
    }));
  if (problems.length > 0) throw new ConfigError(problems);
}

function explained(error: unknown, { stack, signal }: StackOptions, { errors }: Progress, workDir: string): unknown {
  if (signal?.aborted) return new CancelledError(stack);
  if (error instanceof ConcurrentUpdateError) return new StackLockedError(stack);
  if (!(error instanceof CommandError) || error instanceof StackNotFoundError) return error;
  const file = problemsFile(workDir);
  if (existsSync(file)) return new ConfigError(JSON.parse(readFileSync(file, "utf8")) as Problem[]);
  if (/spawn pulumi ENOENT/.test(error.message)) {
    return new DeploymentError(stack, [
      "`pulumi` is not on PATH; install it, or use the sandbox's with `slipway sandbox env`",
    ]);
  }
  const printed = [...new Set(error.message.match(/(?<=\berror: ).+/g))];
  return new DeploymentError(stack, errors.length > 0 ? errors : printed.length > 0 ? printed : [error.message]);
}
