// Config that is valid but looks like a slip, such as a key with nothing under it. It is refused only in the run in
// which it would remove something, so a stack that has always been written that way keeps working.
import type { Problem, Report } from "../../core/config/problems";
import type { Unit } from "../../core/plan/types";
import type { Inventory } from "../inventory";

export interface Doubt extends Problem {
  fix: string;
  /** The section whose entries would be missing. Default: any. */
  section?: "workloads" | "secrets";
}

const MOST_NAMED = 3;

/** `units` are all of the plan's. */
export function checkDoubts(doubts: Doubt[], units: Unit[], inventory: Inventory, report: Report): void {
  const planned = new Set(units.map(({ name }) => name));
  const leaving = [...inventory.components].filter((name) => !planned.has(name));
  for (const { message, fix, section, ...place } of doubts) {
    const names = leaving.filter((name) => section === undefined || sectionOf(name) === section);
    const more = names.length > MOST_NAMED ? ` and ${names.length - MOST_NAMED} more` : "";
    const removed = names.slice(0, MOST_NAMED).join(", ") + more;
    if (names.length > 0) report.add({ ...place, message: `${message}, and \`up\` would remove ${removed}; ${fix}` });
  }
}

/** A workload's component is named TYPE/NAMESPACE/NAME, and a secret's secret/NAME. */
function sectionOf(component: string): Doubt["section"] {
  const parts = component.split("/");
  return parts.length === 3 ? "workloads" : parts[0] === "secret" ? "secrets" : undefined;
}
