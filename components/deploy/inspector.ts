import * as pulumi from "@pulumi/pulumi";
import { connect, requirePlugin, type Connection } from "../cluster/connection";
import { formatWarnings, Report, type Origin, type Problem } from "../config/problems";
import { installedOperators } from "../plan/charts";
import { stackLabel } from "../plan/names";
import type { Plan, Unit } from "../plan/types";
import { registered } from "./settled";
import { survey, type Survey } from "./survey";

/** Looks at a cluster before anything is put on it, and passes on warnings. */
export class Inspector {
  /** There from the start for an `existing` cluster. A cloud's is known only once its own resources are registered. */
  connection?: Connection;
  private readonly warned = new Set<string>();

  constructor(
    readonly plan: Plan,
    readonly origin: Origin,
  ) {
    if (plan.cluster?.type === "existing") this.connection = connect(plan.cluster, origin);
    if (plan.access?.plugin) requirePlugin(plan.access.plugin, origin);
  }

  /** Checks the cluster for these units, once the caller's own dependencies are there. `isWhole`: no more will come. */
  async inspect(
    plan: Plan,
    units: Unit[],
    { dependsOn }: pulumi.ResourceOptions = {},
    isWhole = false,
  ): Promise<Survey> {
    this.warn(plan.warnings);
    const [reached] = await Promise.all([this.connection?.reached, registered(dependsOn ?? [])]);
    // In a preview, what those dependencies will make is not there yet.
    const lenient = dependsOn !== undefined && pulumi.runtime.isDryRun();
    const expectations = units
      .flatMap((unit) => unit.expectations)
      .map((one) => (lenient ? { ...one, soft: true } : one));
    const report = new Report(this.origin);
    const steps = units.flatMap((unit) => unit.steps);
    const result = await survey(reached?.api, {
      steps,
      expectations,
      label: stackLabel(plan.identity),
      platform: plan.identity.platform,
      report,
      operators: isWhole ? { installed: installedOperators(plan), borrowed: plan.borrowed } : undefined,
    });
    this.warn(report.warnings);
    return result;
  }

  private warn(warnings: Problem[]): void {
    for (const line of formatWarnings(warnings).filter((line) => !this.warned.has(line))) {
      this.warned.add(line);
      void pulumi.log.warn(line);
    }
  }
}
