// `npm run bench`: docs/performance.md has the method.
import assert from "node:assert/strict";
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Command, InvalidArgumentError, Option } from "commander";
import { TestCluster } from "../support/cluster";
import { measure } from "./measure";
import { PHASES, report, type Sample } from "./report";
import { SLOW_ABOVE, TOOLS, type Place } from "./tools";
import { observe, prepare } from "./work";

/** The garbage collector looks for new kinds this often, and foreground deletion waits for it. */
const DISCOVERY_MS = 31_000;

function count(text: string) {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError("Give a whole number above zero.");
  return Number(text);
}

const options = new Command("npm run bench --")
  .option("--runs <n,...>", "how many Terraform runs", (list) => list.split(",").map(count), [10, 100, 1000])
  .addOption(new Option("--tools <names...>", "only these").choices(Object.keys(TOOLS)).default(Object.keys(TOOLS)))
  .addOption(new Option("--slow <names...>", "of these, also what takes many minutes").choices(Object.keys(TOOLS)))
  .option("--rounds <n>", "how often each tool takes its turn; the median counts", count, 1)
  .option("--json", "print every sample in place of the tables")
  .parse()
  .opts();

const skips = (name: string, runs: number) =>
  runs > SLOW_ABOVE && !options.slow?.includes(name) ? TOOLS[name].slow : undefined;

async function* turn(name: string, place: Place, runs: number, cluster: TestCluster) {
  const tool = TOOLS[name];
  await tool.setUp?.(place);
  for (const phase of tool.destroy ? PHASES : ["no change"]) {
    const size = phase === "one change" ? 2 : 1;
    if (phase !== "destroy") tool.write(place, runs, size);
    const isTimed = !skips(name, runs)?.includes(phase);
    const env = isTimed ? place.env : { ...place.env, PULUMI_SKIP_CHECKPOINTS: "true", PULUMI_K8S_CLIENT_QPS: "500" };
    const measured = await measure(tool[phase === "destroy" ? "destroy" : "apply"](place), { cwd: place.folder, env });
    const wanted = phase === "destroy" ? { runs: 0, secrets: 0, size: undefined } : { runs, secrets: runs, size };
    if (tool.destroy) assert.deepEqual(await observe(cluster), wanted);
    if (isTimed) yield { phase, ...measured };
  }
}

async function main() {
  const root = mkdtempSync(join(tmpdir(), "slipway-bench-"));
  const cluster = await new TestCluster().start(join(root, "sandbox"));
  const cleanUp = () => cluster.sandbox.down().then(() => rmSync(root, { recursive: true, force: true }));
  process.once("SIGINT", () => void cleanUp().finally(() => process.exit(130)));
  const samples: Sample[] = [];
  try {
    await prepare(cluster);
    await sleep(DISCOVERY_MS);
    for (const runs of options.runs) {
      for (let round = 1; round <= options.rounds; round++) {
        // A machine's speed drifts, so the tools take turns, and in the other order each round.
        const names = options.tools.filter((name) => skips(name, runs) !== "all");
        for (const tool of round % 2 ? names : names.toReversed()) {
          const stack = `${tool}-${runs}-${round}`;
          const place = { stack, folder: join(root, stack), env: { ...cluster.env } };
          mkdirSync(place.folder);
          for await (const sample of turn(tool, place, runs, cluster)) {
            samples.push({ tool, runs, ...sample });
            console.error(
              `${runs} ${tool} ${sample.phase}: ${sample.seconds.toFixed(2)} s, ${sample.megabytes | 0} MB`,
            );
          }
        }
      }
    }
  } finally {
    console.log(options.json ? JSON.stringify(samples) : report(samples));
    await cleanUp();
  }
}

void main();
