import { randomUUID } from "node:crypto";
import * as pulumi from "@pulumi/pulumi";
import { formatWarnings, Report, type Origin, type Problem } from "../core/config/problems";
import { stackLabel } from "../core/plan/names";
import type { Plan, Unit } from "../core/plan/types";
import type { Catalog } from "../core/plugins/catalog";
import { Inventory } from "../kube/inventory";
import type { Owner } from "../kube/ownership";
import { survey, type Survey } from "../kube/survey";
import { LiveObjects } from "../kube/survey/live-objects";
import { requireSdks } from "./cloud-sdks";
import { connect, requirePlugin, type Connection } from "./connection";
import { turnOffDebugger } from "./internals/debugger";
import { registered } from "./internals/outputs";
import { readOwnState } from "./internals/own-state";
import { isMocked } from "./internals/runtime";

/** Looks at a cluster before anything is put on it, and passes on warnings. */
export class Inspector {
  /** Set here for a plain context. For a kubeconfig that is known only at deployment, `Deployment` sets it. */
  connection?: Connection;
  readonly inventory: Promise<Inventory>;
  readonly owner: Promise<Owner>;
  private readonly warned = new Set<string>();

  constructor(
    readonly plan: Plan,
    readonly catalog: Catalog,
    readonly origin: Origin,
  ) {
    if (!isMocked()) void turnOffDebugger();
    requireSdks(plan.units, origin);
    if (plan.context) this.connection = connect(plan.context, origin);
    if (plan.access?.plugin) requirePlugin(plan.access.plugin, origin);
    const { platform } = plan.identity;
    this.inventory = readOwnState().then((resources) => new Inventory(resources, platform));
    this.owner = this.inventory.then(({ stackId }) => ({
      label: stackLabel(plan.identity),
      platform,
      id: stackId ?? (isMocked() ? undefined : randomUUID()),
    }));
  }

  /** Checks the cluster for these units, once the caller's `dependsOn` is there. */
  async inspect(plan: Plan, units: Unit[], { dependsOn }: pulumi.ResourceOptions = {}): Promise<Survey> {
    this.warn(plan.warnings);
    const [reached] = await Promise.all([this.connection?.reached, registered(dependsOn ?? [])]);
    // In a preview, what those dependencies will make is not there yet.
    const lenient = dependsOn !== undefined && pulumi.runtime.isDryRun();
    const softened = (unit: Unit): Unit => ({
      ...unit,
      expectations: unit.expectations.map((one) => ({ ...one, soft: true })),
    });
    const report = new Report(this.origin);
    const [owner, inventory] = await Promise.all([this.owner, this.inventory]);
    const result = await survey(reached && new LiveObjects(reached.api), {
      units: lenient ? units.map(softened) : units,
      catalog: this.catalog,
      owner,
      inventory,
      report,
    });
    report.throwIfFailed();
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
