// Registers Helm releases, and their charts' CRDs apart from them.
import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import type { ValueMap } from "../config/values";
import { canImport } from "../plan/charts";
import { releaseRef } from "../plan/names";
import { StandIns } from "../plan/stand-ins";
import type { ObjectStep, ReleaseStep, Step } from "../plan/types";
import { resourceName, type KubernetesManifest } from "./object";
import type { Options, Slot, Target } from "./registrar";
import { chartArgs, chartCrds } from "./render-tools";
import type { Resolver } from "./resolve";
import { registered, settled } from "./settled";

interface Host {
  apply(
    manifest: KubernetesManifest,
    step: Pick<ObjectStep, "ownership" | "wait" | "path">,
    slot: Slot,
    options: Options,
  ): pulumi.Resource;
  toolFailed(step: Step, tool: string, error: unknown): never;
}

export class Releases {
  private lastCrds: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly target: Target,
    private readonly resolver: Resolver,
    private readonly host: Host,
  ) {}

  async register(step: ReleaseStep, slot: Slot, options: Options): Promise<pulumi.Resource[]> {
    const { name, namespace, atomic, wait } = step;
    const values = this.resolver.resolve(step.values, { survey: slot.survey, as: "sealed" }) as pulumi.Inputs;
    const crds = step.crdValues ? await this.crdsOf(step, values, slot, options) : [];
    const ref = releaseRef(namespace, name);
    const release = new k8s.helm.v3.Release(
      resourceName(this.target.name, ref),
      {
        ...chartArgs(step.chart),
        name,
        namespace,
        values,
        // Without this the provider drops empty lists too.
        allowNullValues: true,
        // Helm waits whenever it is atomic.
        atomic: atomic && wait,
        skipAwait: !wait,
        skipCrds: true,
        timeout: step.timeoutSeconds,
        maxHistory: 10,
      },
      {
        ...options,
        parent: slot.part,
        dependsOn: options.dependsOn.then<pulumi.Resource[], never>((before) => [...before, ...crds]),
        // Helm has no upsert. This does nothing for a release that is in the state already.
        import: (await slot.survey).live.has(step.id) && canImport(step) ? `${namespace}/${name}` : undefined,
      },
    );
    slot.part.nodes[resourceName("", ref)] = release;
    return [release];
  }

  /** Helm never upgrades a CRD in crds/, and deletes a templated one with the release. */
  private crdsOf(step: ReleaseStep, values: pulumi.Inputs, slot: Slot, options: Options): Promise<pulumi.Resource[]> {
    const rendered = (async () => {
      await registered(options.dependsOn);
      const known = (await settled(values)) as ValueMap | undefined;
      const crds = chartCrds(step, known ?? (new StandIns().fill(step.values) as ValueMap), this.target.provider);
      // A chart may refuse a stand-in, which a preview needs for what it does not know yet.
      return crds.catch((error: unknown) =>
        known ? this.host.toolFailed(step, "Helm", error) : { apart: [], atRisk: [] },
      );
    })();
    // In the plan's order, so that the same chart wins each time two have one CRD.
    const made = Promise.all([rendered, this.lastCrds]).then(([{ apart, atRisk }]) => {
      if (atRisk.length > 0) {
        void pulumi.log.warn(
          `The chart templates ${atRisk.join(", ")}, so removing it deletes every such object; set its value that keeps CRDs, or \`protect: true\`.`,
          slot.part,
        );
      }
      return apart.map((crd) =>
        this.host.apply(crd, { ownership: "shared", wait: true, path: step.path }, slot, options),
      );
    });
    this.lastCrds = made;
    return made;
  }
}
