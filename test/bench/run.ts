// `npm run bench`: docs/performance.md has the method.
import assert from "node:assert/strict";
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Command, InvalidArgumentError, Option } from "commander";
import { TestCluster } from "../support/cluster";
import { measure } from "./measure";
import { report, type Sample } from "./report";
import { TOOLS, type Place, type Tool } from "./tools";
import { observe, prepare } from "./work";

/** The garbage collector looks for new kinds this often, and foreground deletion waits for it. */
const DISCOVERY_MS = 31_000;

function count(text: string) {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError("Give a whole number above zero.");
  return Number(text);
}

const options = new Command("npm run bench --")
  .option("--runs <n,...>", "how many Terraform runs", (list) => list.split(",").map(count), [10, 100, 1000])
  .addOption(new Option("--tools <names...>", "only these, however long they take").choices(Object.keys(TOOLS)))
  .option("--slow", "also what takes many minutes")
  .option("--rounds <n>", "how often each tool takes its turn; the median counts", count, 1)
  .option("--json", "print every sample in place of the tables")
  .parse()
  .opts();

async function* turn(tool: Tool, place: Place, runs: number, cluster: TestCluster) {
  const timed = (command: string[]) => measure(command, { cwd: place.folder, env: place.env });
  await tool.setUp?.(place);
  for (const [phase, size] of [
    ["create", 1],
    ["no change", 1],
    ["one change", 2],
  ] as const) {
    tool.write(place, runs, size);
    yield { phase, ...(await timed(tool.apply(place))) };
    if (tool.destroy) assert.deepEqual(await observe(cluster), { runs, secrets: runs, size });
  }
  if (!tool.destroy) return;
  yield { phase: "destroy", ...(await timed(tool.destroy(place))) };
  assert.deepEqual(await observe(cluster), { runs: 0, secrets: 0, size: undefined });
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
      const isQuick = (name: string) => options.slow || runs <= (TOOLS[name].slowAbove ?? Infinity);
      for (let round = 1; round <= options.rounds; round++) {
        // A machine's speed drifts, so the tools take turns, and in the other order each round.
        const names = options.tools ?? Object.keys(TOOLS).filter(isQuick);
        for (const tool of round % 2 ? names : names.toReversed()) {
          const stack = `${tool}-${runs}-${round}`;
          const place = { stack, folder: join(root, stack), env: { ...cluster.env } };
          mkdirSync(place.folder);
          for await (const sample of turn(TOOLS[tool], place, runs, cluster)) {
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
