import { planBuckets } from "../buckets/plan";
import { planCluster, requireCluster } from "../cluster/plan";
import { reportingLimits } from "../config/limits";
import { Report, type Origin } from "../config/problems";
import { readSpec } from "../config/spec";
import type { ValueMap } from "../config/values";
import { OperatorPlanner } from "../operators/plan";
import { SecretPlanner } from "../secrets/plan";
import { planCertificates } from "../secrets/certificates/plan";
import { planWorkloads } from "../workloads/plan";
import { Binder } from "./bind";
import { Draft } from "./draft";
import { gatherNeeds, link } from "./link";
import { planNamespaces } from "./namespaces";
import type { Identity, Plan } from "./types";

export interface PlanOptions {
  identity: Identity;
  origin: Origin;
  /** Holds what was already found wrong in the config's files. */
  report?: Report;
  /** The config grows one component at a time, so a workload cannot know who will read it. */
  growing?: boolean;
}

/** Config to plan. Throws a `ConfigError` with every problem found. */
export function makePlan(config: ValueMap, options: PlanOptions): Plan {
  const { report = new Report(options.origin), growing = false } = options;
  return reportingLimits(report, () => plan(config, { ...options, report, growing }));
}

function plan(config: ValueMap, { identity, origin, report, growing }: Required<PlanOptions>): Plan {
  const spec = readSpec(config, report);
  const draft = new Draft(spec, identity, origin, report);
  planCluster(draft);
  const secrets: SecretPlanner = new SecretPlanner(draft, (...need) => operators.require(...need));
  const operators = new OperatorPlanner(draft, secrets);

  planBuckets(draft, (unit) => new Binder(draft, secrets, unit));
  const workloads = planWorkloads({ draft, secrets, operators, growing });
  secrets.useListed();
  operators.plan(growing);
  const outputs = new Binder(draft, secrets).bind(spec.outputs);
  secrets.plan((unit) => new Binder(draft, secrets, unit), !growing);
  planNamespaces(draft);
  gatherNeeds(draft);
  planCertificates(draft, !growing);
  const units = link(draft).filter(({ kind, steps }) => kind !== "cluster" || steps.length > 0);
  if (!config.cluster) requireCluster(units, report);

  report.throwIfFailed();
  const { access: planned } = draft.cluster;
  const access = planned && { ...planned, ready: planned.ready.map(({ id }) => id) };
  const borrowed = [...spec.operators]
    .flatMap(([name, operator]) => (operator?.install === false ? [name] : []))
    .sort();
  return { identity, cluster: spec.cluster, access, units, borrowed, workloads, outputs, warnings: report.warnings };
}
