// The Pulumi program behind `deploy` and `preview`. It runs in its own process, so that one stack's failure cannot
// affect another stack or the caller.
import "../lean-runtime";
import { writeFileSync } from "node:fs";
import * as pulumi from "@pulumi/pulumi";
import { ConfigError } from "../../components/core/config/problems";
import { objectId, STACK_PLATFORM } from "../../components/core/plan/names";
import type { Platform } from "../../components/platform";
import { revealed, urnOf } from "../../components/pulumi/internals/outputs";
import { newPlatform, outputsOf } from "../stack";
import { Engine } from "./engine";
import { loadJob, JobFiles, problemsFile } from "./job";
import { unitsOf } from "./passes";
import { State } from "./state";
import { INVENTORY, inventoryFor, inventoryIn, prune, type Inventory } from "./orphans";

const jobFiles = JobFiles.fromEnv();
const { job, stack, pass, orphans = [] } = jobFiles.read("task");

process.on("uncaughtExceptionMonitor", keepProblems).on("unhandledRejection", keepProblems);

function keepProblems(error: unknown): void {
  if (error instanceof ConfigError) writeFileSync(problemsFile(jobFiles.folder), JSON.stringify(error.problems));
}

async function run(): Promise<Record<string, unknown>> {
  // Read the state again now that the engine holds the lock, because the caller's copy may be out of date.
  const reading = pass && State.read(new Engine(jobFiles.folder), stack);
  const loaded = loadJob(job);
  const state = await reading;
  if (pass && state && !pass.checkpoints && inventoryIn(state)?.run !== pass.run)
    throw new pulumi.RunError("Another operation changed the stack between the passes of this one; run it again.");

  let inventory: Inventory | undefined;
  const platform = newPlatform(loaded, (plan) => {
    if (!pass || !state || pass.makes === "all") return undefined;
    inventory = inventoryFor(plan, state, pass.run);
    return unitsOf(pass, plan, state);
  });
  const pruned = pruneOrphans(platform);
  if (inventory) {
    // The previous inventory is the only record of the orphans, so it is overwritten only after they are pruned.
    const dependsOn = pruned.then<pulumi.Resource[], never>(() => []);
    new pulumi.Stash(`${STACK_PLATFORM}/${INVENTORY}`, { input: JSON.stringify(inventory) }, { dependsOn });
  }
  if (!pulumi.runtime.isDryRun()) void writeOutputs(platform);
  return outputsOf(platform);
}

/** Prunes the orphans once the cluster has passed every check. This finishes before Pulumi deletes anything. */
async function pruneOrphans(platform: Platform): Promise<void> {
  const { deployment } = platform.cluster;
  await Promise.all([urnOf(platform), deployment.pinned]);
  if (orphans.length === 0) return;
  // A chart or a kustomization may now include one of the orphans, which is known only after it is rendered.
  await platform.ready;
  const unwanted = orphans.filter((orphan) => !deployment.makes(objectId(orphan)));
  const reached = await deployment.target.reached;
  if (reached) await prune(reached.api, deployment.target.label, unwanted);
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
