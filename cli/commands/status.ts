import { stripVTControlCharacters } from "node:util";
import type { Command } from "commander";
import { catalog } from "../../components/catalog";
import type { UnitStatus } from "../../components/kube/status";
import { planFile } from "../../stacks/load";
import { clusterOf, withClusterOptions } from "../cluster";
import { printJson, styled, table } from "../output";
import { sameTarget, targetCommand, targetFile } from "../target";

const COLORS = { ready: "green", waiting: "yellow", failed: "red", unknown: "yellow", cloud: "gray" } as const;
const LONGEST_CAUSE = 400;

export function statusCommand(): Command {
  return withClusterOptions(targetCommand("status"))
    .description("say whether each workload is ready, and if not, why and what to do")
    .option("--json", "print the result as JSON")
    .action(async (_, { json }: { json?: boolean }, command: Command) => {
      const file = targetFile(command);
      const plan = planFile(file);
      const { statusOf } = await import("../../components/kube/status.js");
      const api = await clusterOf(command, file, plan);
      const items = await statusOf(
        plan,
        catalog,
        api,
        (verb, workload) => `slipway ${verb} ${workload} ${sameTarget(command, file)}`,
      );
      if (json) printJson({ ready: !items.some(needsAttention), items });
      else console.log(describeStatus(items));
      if (items.some(({ state }) => state === "failed")) process.exitCode = 1;
    });
}

function needsAttention({ state }: UnitStatus): boolean {
  return state !== "ready" && state !== "cloud";
}

export function describeStatus(all: UnitStatus[]): string {
  const items = all.filter((item) => item.kind === "workload" || item.kind === "operator" || needsAttention(item));
  if (items.length === 0) return "The stack has no workloads.";
  const rows = items.flatMap(({ kind, name, state, object, cause, next, lines = [] }) => [
    [state, kind, name, oneLine([object, cause].filter(Boolean).join(": "))],
    ...lines.map((line) => ["", "", "", `| ${line}`]),
    ...(next ? [["", "", "", `next: ${oneLine(next)}`]] : []),
  ]);
  // Colour is added after the layout, because escape codes would count towards a column's width.
  return table([["STATE", "KIND", "NAME", "CAUSE"], ...rows]).replace(
    /(?<=^ {2})(ready|waiting|failed|unknown|cloud)/gm,
    (state) => styled(COLORS[state as UnitStatus["state"]], state, process.stdout),
  );
}

/** Shortens a controller's message, which may be a whole log with colour codes, to one line. */
function oneLine(text: string): string {
  const line = stripVTControlCharacters(text)
    .replace(/[\s\p{Cc}│╷╵]+/gu, " ")
    .trim();
  return line.length > LONGEST_CAUSE ? `${line.slice(0, LONGEST_CAUSE)}… (--json has it all)` : line;
}
