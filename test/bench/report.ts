// The samples as Markdown tables.
import type { Measure } from "./measure";

export interface Sample extends Measure {
  tool: string;
  runs: number;
  phase: string;
}

export const PHASES = ["create", "no change", "one change", "destroy"];

function median(values: number[]) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

const table = (head: string[], rows: string[][]) =>
  [head, head.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`).join("\n");

export function report(samples: Sample[]) {
  const rows = [...new Map(samples.map(({ runs, tool }) => [`${runs} ${tool}`, { runs, tool }])).values()].map(
    ({ runs, tool }) => {
      const cells = PHASES.map((phase) => {
        const own = samples.filter((one) => one.runs === runs && one.tool === tool && one.phase === phase);
        if (own.length === 0) return "";
        const seconds = median(own.map((one) => one.seconds));
        return `${seconds.toFixed(seconds < 1 ? 2 : 1)} s, ${median(own.map((one) => one.megabytes)).toFixed()} MB`;
      });
      return [String(runs), tool, ...cells];
    },
  );
  return table(["Runs", "Tool", ...PHASES], rows);
}
