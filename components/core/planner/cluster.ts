import type { Report } from "../config/problems";
import type { Draft } from "../draft/draft";
import type { Unit } from "../plan/types";
import type { Catalog } from "../plugins/catalog";

export function planCluster(draft: Draft, catalog: Catalog): void {
  const { cluster: spec } = draft.spec;
  if (!spec) return;
  const entry = { key: spec.name, path: ["cluster"], spec };
  draft.cluster = catalog.clusters.of(spec).plan(entry, { unit: draft.clusterUnit(), draft });
}

/** Only a stack of nothing but cloud resources can do without a cluster. */
export function requireCluster(units: Unit[], report: Report): void {
  const steps = units.flatMap((unit) => unit.steps);
  // A workload with errors has no steps, so it is unknown whether it needs a cluster. Do not add a second error.
  if ((steps.length > 0 || report.failed) && steps.every(({ type }) => type === "cloud")) return;
  report.error(["cluster"], "is required; add `slipway:cluster` with `type: existing` and a `context`");
}
