// The Pulumi program behind `deploy` and `preview`. It runs in its own process, so that one stack's failure cannot
// affect another stack or the caller.
import "../lean-runtime";
import { writeFileSync } from "node:fs";
import * as pulumi from "@pulumi/pulumi";
import { ConfigError } from "../../components/core/config/problems";
import { STACK_PLATFORM } from "../../components/core/plan/names";
import { UNRECORDED_OBJECTS } from "../../components/kube/inventory";
import type { Platform } from "../../components/platform";
import { revealed } from "../../components/pulumi/internals/outputs";
import { newPlatform, outputsOf } from "../stack";
import { Engine } from "./engine";
import { loadJob, JobFiles, problemsFile } from "./job";
import { unitsOf } from "./passes";
import { State } from "./state";

const jobFiles = JobFiles.fromEnv();
const { job, stack, pass, creating } = jobFiles.read("task");

process.on("uncaughtExceptionMonitor", keepProblems).on("unhandledRejection", keepProblems);

function keepProblems(error: unknown): void {
  if (error instanceof ConfigError) writeFileSync(problemsFile(jobFiles.folder), JSON.stringify(error.problems));
}

async function run(): Promise<Record<string, unknown>> {
  // Read the state again now that the engine holds the lock, because the caller's copy may be out of date.
  const reading = pass && State.read(new Engine(jobFiles.folder), stack);
  const loaded = loadJob(job);
  const state = await reading;
  if (pass && state && !pass.checkpoints && state.unfinishedRun !== pass.run)
    throw new pulumi.RunError("Another operation changed the stack between the passes of this one; run it again.");

  const isPart = pass && state && pass.makes !== "all";
  const platform = newPlatform(loaded, {
    narrow: (plan) => (isPart ? unitsOf(pass, plan, state) : undefined),
    creating,
  });
  if (isPart) {
    // Killed, the first release left its own list here. That is in the cluster's record by the time this is written.
    const dependsOn = platform.cluster.deployment.intent().then<pulumi.Resource[], never>(() => []);
    new pulumi.Stash(
      `${STACK_PLATFORM}/${UNRECORDED_OBJECTS}`,
      { input: JSON.stringify({ run: pass.run }) },
      { dependsOn },
    );
  }
  if (!pulumi.runtime.isDryRun()) void writeOutputs(platform);
  return outputsOf(platform);
}

async function writeOutputs({ outputs, workloads }: Platform): Promise<void> {
  const entries = await Promise.all(
    Object.entries(outputs).map(async ([key, output]) => ({ key, ...(await revealed(output)) })),
  );
  jobFiles.write("outputs", {
    outputs: { ...Object.fromEntries(entries.map(({ key, value }) => [key, value])), workloads },
    secretOutputs: entries.flatMap(({ key, isSecret }) => (isSecret ? [key] : [])).sort(),
  });
}

export = run().catch((error: unknown) => {
  keepProblems(error);
  throw error;
});
