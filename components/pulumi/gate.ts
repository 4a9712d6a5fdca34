// The gate's part in registering a Helm release, whose contents are known only once its chart is rendered.
import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { failWith, Report } from "../core/config/problems";
import { placeholders, type ValueMap } from "../core/config/values";
import { markerOf } from "../core/plan/charts";
import { objectId, releaseRef } from "../core/plan/names";
import { StandIns } from "../core/plan/stand-ins";
import type { Manifest, ReleaseStep, Unit } from "../core/plan/types";
import { dataAmong, dataInRelease } from "../kube/gate/data";
import { upgradeFault } from "../kube/gate/edits";
import { resourceName } from "../kube/ownership";
import { allChecks } from "../kube/survey";
import { LiveObjects } from "../kube/survey/live-objects";
import { renderedObjects } from "./render-tools";
import type { Options, Slot, Target } from "./target";

export class Gate {
  private readonly holdingData = new Set<string>();
  private live?: Promise<LiveObjects | undefined>;

  constructor(private readonly target: Target) {}

  /** Checks each upgrade of a release that holds data, before anything changes, if its chart can be rendered yet. */
  async checkUpgrades(units: Unit[]): Promise<void> {
    const { catalog, origin, provider } = this.target;
    const report = new Report(origin);
    const checks = units.filter(guardsCharts).flatMap((unit) =>
      unit.steps.map(async (step) => {
        const objects = step.type === "release" && (await this.objects());
        // A stand-in does for a secret, which names no claim. For any other unknown value, `admit` must do.
        if (!objects || placeholders(step.values).some(({ source }) => !SECRETS.includes(source.type))) return;
        const hooks = catalog.hooksFor(unit);
        if ((await dataInRelease(objects, releaseRef(step.namespace, step.name), hooks)).length === 0) return;
        const values = new StandIns().fill(step.values) as ValueMap;
        const chart = { ...step, type: "chart" as const, postRenderers: [] };
        const rendered = await renderedObjects(chart, values, provider).catch(() => undefined);
        const fault = rendered && (await upgradeFault(step, rendered, objects, hooks));
        if (fault) report.error(step.path, fault);
      }),
    );
    await allChecks(report, checks);
    report.throwIfFailed();
  }

  /** Refuses an upgrade that would lose data. `rendered` is what the chart makes of its real values. */
  async admit(step: ReleaseStep, rendered: Manifest[] | undefined, { unit, hooks }: Slot): Promise<void> {
    if (!unit || !guardsCharts(unit)) return;
    if (!rendered || dataAmong(rendered, hooks).length > 0) this.holdingData.add(step.id);
    const objects = await this.objects();
    const fault = objects && rendered && (await upgradeFault(step, rendered, objects, hooks));
    if (fault) failWith(this.target.origin, step.path, fault);
  }

  /** Call it after `admit`. */
  async optionsFor(step: ReleaseStep): Promise<pulumi.CustomResourceOptions> {
    // Without the alias, a release that moves to another component would be uninstalled under its old URN.
    const urn = (await this.target.inventory).get(step.id)?.urn;
    return { ...(urn && { aliases: [urn] }), ...(this.flags(step) && { protect: true }) };
  }

  /** Whether the release gets Pulumi's `protect` for what its chart makes. Call it after `admit`. */
  flags({ id, retain }: ReleaseStep): boolean {
    return this.holdingData.has(id) && !retain;
  }

  /** A retained release that has become another's is only read from now on, so that Pulumi can do nothing to it. */
  async handedOver(step: ReleaseStep, { part, survey }: Slot, options: Options): Promise<pulumi.Resource | undefined> {
    const { handedOver, live } = await survey;
    if (!handedOver.has(objectId(markerOf(step))) || !live.has(step.id)) return undefined;
    const name = resourceName(this.target.name, releaseRef(step.namespace, step.name));
    const opts = { ...options, parent: part, additionalSecretOutputs: ["values", "manifest"] };
    return k8s.helm.v3.Release.get(name, `${step.namespace}/${step.name}`, opts);
  }

  private objects(): Promise<LiveObjects | undefined> {
    return (this.live ??= Promise.resolve(this.target.reached).then(
      (cluster) => cluster && new LiveObjects(cluster.api),
    ));
  }
}

const SECRETS = ["secret", "generated", "revision"];

/** An operator has no `protect`, and keeps its data in the objects that it serves. */
export function guardsCharts({ kind, unprotected }: Unit): boolean {
  return kind === "workload" && !unprotected;
}
