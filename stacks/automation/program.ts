// The program behind each call. In a process of its own, one stack's failure cannot reach another's, or the caller.
import "../lean-runtime";
import { writeFileSync } from "node:fs";
import * as pulumi from "@pulumi/pulumi";
import { ConfigError } from "../../components/core/config/problems";
import { objectId, STACK_PLATFORM } from "../../components/core/plan/names";
import type { Platform } from "../../components/platform";
import { revealed, urnOf } from "../../components/pulumi/internals/outputs";
import { newPlatform, outputsOf } from "../stack";
import { Engine } from "./engine";
import { loadJob, Mailbox, problemsFile } from "./job";
import { unitsOf } from "./passes";
import { State } from "./state";
import { NOTICE, noticeFor, noticeIn, sweep, type Notice } from "./unrecorded";

const mailbox = Mailbox.inherited();
const { job, stack, pass, strays = [] } = mailbox.take("task");

process.on("uncaughtExceptionMonitor", keepProblems).on("unhandledRejection", keepProblems);

function keepProblems(error: unknown): void {
  if (error instanceof ConfigError) writeFileSync(problemsFile(mailbox.folder), JSON.stringify(error.problems));
}

async function run(): Promise<Record<string, unknown>> {
  // The engine holds the lock now. What the caller read before that may be out of date.
  const reading = pass && State.read(new Engine(mailbox.folder), stack);
  const loaded = loadJob(job);
  const state = await reading;
  if (pass && state && !pass.isRecorded && noticeIn(state)?.run !== pass.run)
    throw new pulumi.RunError("Another operation changed the stack between the passes of this one; run it again.");

  let notice: Notice | undefined;
  const platform = newPlatform(loaded, (plan) => {
    if (!pass || !state || pass.makes === "all") return undefined;
    notice = noticeFor(plan, state, pass.run);
    return unitsOf(pass, plan, state);
  });
  const swept = sweepFor(platform);
  if (notice) {
    // The notice before this one is the only record of the strays.
    const dependsOn = swept.then<pulumi.Resource[], never>(() => []);
    new pulumi.Stash(`${STACK_PLATFORM}/${NOTICE}`, { input: JSON.stringify(notice) }, { dependsOn });
  }
  if (!pulumi.runtime.isDryRun()) void handBack(platform);
  return outputsOf(platform);
}

/** Ends once the cluster has passed every check and the strays are gone, which is before Pulumi deletes anything. */
async function sweepFor(platform: Platform): Promise<void> {
  const { deployment } = platform.cluster;
  await Promise.all([urnOf(platform), deployment.pinned]);
  if (strays.length === 0) return;
  // Only a chart or kustomize can tell that it makes one of them now.
  await platform.ready;
  const unwanted = strays.filter((stray) => !deployment.makes(objectId(stray)));
  const reached = await deployment.target.reached;
  if (reached) await sweep(reached.api, deployment.target.label, unwanted);
}

async function handBack({ outputs, workloads }: Platform): Promise<void> {
  const entries = await Promise.all(
    Object.entries(outputs).map(async ([key, output]) => ({ key, ...(await revealed(output)) })),
  );
  mailbox.put("outputs", {
    outputs: { ...Object.fromEntries(entries.map(({ key, value }) => [key, value])), workloads },
    secretOutputs: entries.flatMap(({ key, isSecret }) => (isSecret ? [key] : [])).sort(),
  });
}

export = run().catch((error: unknown) => {
  keepProblems(error);
  throw error;
});
