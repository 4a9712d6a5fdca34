import type { Report } from "../config/problems";
import type { Draft } from "../plan/draft";
import type { Unit } from "../plan/types";
import { clusterTypeOf } from "./registry";

export function planCluster(draft: Draft): void {
  const { cluster } = draft.spec;
  if (cluster) draft.cluster = clusterTypeOf(cluster).plan(cluster, draft.clusterUnit(), draft);
}

/** Only a stack of nothing but cloud resources can do without a cluster. */
export function requireCluster(units: Unit[], report: Report): void {
  const steps = units.flatMap((unit) => unit.steps);
  // What was refused has no steps, and may have needed no cluster.
  if ((steps.length > 0 || report.failed) && steps.every(({ type }) => type === "cloud")) return;
  report.error(["cluster"], "is required; add `slipway:cluster` with `type: existing` and a `context`");
}
