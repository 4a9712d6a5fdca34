// Registers Helm releases, and their charts' CRDs apart from them.
import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { failWith } from "../core/config/problems";
import type { ValueMap } from "../core/config/values";
import { canImport, markerOf } from "../core/plan/charts";
import { describeObject, objectId, releaseRef } from "../core/plan/names";
import { StandIns } from "../core/plan/stand-ins";
import type { ObjectStep, ReleaseStep, Step } from "../core/plan/types";
import { ApiError, type ClusterApi } from "../kube/api";
import { chartArgs } from "../kube/chart";
import { dropHooks } from "../kube/helm-record";
import { annotate, INTERRUPTED, markFailed, UNRECORDED, wasInterrupted } from "../kube/interrupted-release";
import { resourceName } from "../kube/ownership";
import { unlessForbidden } from "../kube/readiness/snapshot";
import type { Gate } from "./gate";
import { holdBack, registered, settled, urnOf } from "./internals/outputs";
import type { KubernetesManifest } from "./manifest";
import { waitForRelease } from "./release-wait";
import { chartContents, type ChartContents } from "./render-tools";
import type { Resolver } from "./resolve";
import { listedRevisions, restartReaders } from "./restart";
import type { Options, Slot, Target } from "./target";
import type { Waiter } from "./waiter";

interface Host {
  gate: Gate;
  apply(
    manifest: KubernetesManifest,
    step: Pick<ObjectStep, "ownership" | "wait" | "path">,
    slot: Slot,
    options: Options,
  ): pulumi.Resource;
  toolFailed(step: Step, tool: string, error: unknown): never;
  waiter(): Promise<Waiter | undefined>;
}

interface Prepared {
  /** The last revision that was interrupted, whether this run found it or an earlier one noted it on the marker. */
  interrupted?: string;
  /** The release is in the cluster, so Pulumi imports it unless it is in the state already. */
  imports: boolean;
  /** The marker has the `UNRECORDED` annotation, which must be removed once Pulumi has recorded the release. */
  isUnrecorded: boolean;
}

export class Releases {
  private lastCrds: Promise<unknown> = Promise.resolve();
  private isNodeless?: Promise<boolean>;

  constructor(
    private readonly target: Target,
    private readonly resolver: Resolver,
    private readonly host: Host,
  ) {}

  async register(step: ReleaseStep, slot: Slot, options: Options): Promise<pulumi.Resource[]> {
    const { name, namespace, atomic, wait } = step;
    const values = this.resolver.resolve(step.values, { survey: slot.survey, as: "sealed" }) as pulumi.Inputs;
    const contents = this.contentsOf(step, values, options);
    await this.host.gate.admit(step, (await contents).objects, slot);
    const crds = step.crdValues ? await this.crdsOf(step, contents, slot, options) : [];
    const { hooks } = await contents;
    const leavesOutHooks = hooks.length > 0 && (await this.runsNoPods());
    if (leavesOutHooks) {
      const message = `The sandbox has no node to run ${hooks.join(", ")}, so the chart's hooks are left out; \`slipway sandbox up --node\` runs them.`;
      void pulumi.log.warn(message, slot.part);
    }
    const { interrupted, imports, isUnrecorded } = await this.prepare(step, slot, options);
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
        // The provider takes the first for an install, and the second for an upgrade.
        ...(leavesOutHooks && { disableWebhooks: true, disableCRDHooks: true }),
        // If the state lacks the release, `replace` lets Helm install over the failed revision. If the state has it,
        // the changed description makes Pulumi upgrade it.
        ...(interrupted && { replace: true, description: `Revision ${interrupted} was interrupted` }),
      },
      {
        ...options,
        ...(await this.host.gate.optionsFor(step, slot)),
        parent: slot.part,
        dependsOn: options.dependsOn.then<pulumi.Resource[], never>((before) => [...before, ...crds]),
        // Helm has no upsert. This does nothing for a release that is in the state already.
        import: imports ? `${namespace}/${name}` : undefined,
      },
    );
    slot.part.nodes[resourceName("", ref)] = release;
    const { id } = release;
    const installed = urnOf(release);
    const revisions = this.resolver.resolve(listedRevisions(step), { survey: slot.survey, as: "open" });
    if (!pulumi.runtime.isDryRun()) {
      const confirmed = installed.then(async () => {
        if (leavesOutHooks) await this.onCluster(step, (api) => dropHooks(api, step));
        if (isUnrecorded) await this.onCluster(step, (api) => annotate(api, markerOf(step), { [UNRECORDED]: null }));
        if (step.secrets?.length) await this.onCluster(step, (api) => restartReaders(api, step, revisions, slot.part));
      });
      const context = { ...slot, waiter: this.host.waiter(), started: registered(options.dependsOn), confirmed };
      holdBack(release, Promise.all([confirmed, waitForRelease(step, id, context)]));
    }
    return [release];
  }

  /**
   * Marks a release that a killed run left pending as failed, so that Helm can work on it again. Before an install, it
   * annotates the release's marker (a ConfigMap), so that the next run can tell if this one is killed.
   */
  private async prepare(step: ReleaseStep, slot: Slot, options: Options): Promise<Prepared> {
    const { live } = await slot.survey;
    const markerRef = markerOf(step);
    const [record, marker] = [live.get(step.id), live.get(objectId(markerRef))];
    const resumes = record && wasInterrupted({ record, marker, markerRef }, await this.target.owner);
    const interrupted = resumes ? record.labels?.version : marker?.annotations?.[INTERRUPTED];
    const isFreed = resumes || (interrupted !== undefined && record?.labels?.status === "failed");
    const imports = record !== undefined && !isFreed && canImport(step);
    if (pulumi.runtime.isDryRun()) return { interrupted, imports, isUnrecorded: false };
    if (record && !resumes) return { interrupted, imports, isUnrecorded: UNRECORDED in (marker?.annotations ?? {}) };

    await registered(options.dependsOn);
    await this.onCluster(step, async (api) => {
      // Without its marker, the next run would take the release for another's.
      if (!(await annotate(api, markerRef, { [UNRECORDED]: "true", [INTERRUPTED]: interrupted ?? null }))) {
        const message = `${describeObject(markerRef)} is in the state but not in the cluster, as after an interrupted \`destroy\`; run this again with \`--refresh\``;
        failWith(this.target.origin, step.path, message);
      }
      if (record) await markFailed(api, record);
    });
    return { interrupted, imports, isUnrecorded: true };
  }

  /** True only for a sandbox without a node. A real cluster that has no nodes may scale up. */
  private runsNoPods(): Promise<boolean> {
    this.isNodeless ??= Promise.resolve(this.target.reached).then(
      async (reached) =>
        reached?.isSandbox === true &&
        (await reached.api.list({ apiVersion: "v1", kind: "Node" }).catch(unlessForbidden))?.length === 0,
    );
    return this.isNodeless;
  }

  private async onCluster(step: ReleaseStep, work: (api: ClusterApi) => Promise<unknown>): Promise<void> {
    const api = (await this.target.reached)?.api;
    try {
      if (api) await work(api);
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      failWith(this.target.origin, step.path, `cannot keep track of its Helm release: ${error.message}; try again`);
    }
  }

  private async contentsOf(step: ReleaseStep, values: pulumi.Inputs, options: Options): Promise<ChartContents> {
    const nothing = { apart: [], atRisk: [], hooks: [], objects: undefined };
    await registered(options.dependsOn);
    const known = (await settled(values)) as ValueMap | undefined;
    const contents = chartContents(step, known ?? (new StandIns().fill(step.values) as ValueMap), this.target.provider);
    // A chart may refuse a stand-in, which a preview needs for what it does not know yet.
    return contents.catch((error: unknown) => (known ? this.host.toolFailed(step, "Helm", error) : nothing));
  }

  /** Helm never upgrades a CRD in crds/, and deletes a templated one with the release. */
  private crdsOf(
    step: ReleaseStep,
    rendered: Promise<ChartContents>,
    slot: Slot,
    options: Options,
  ): Promise<pulumi.Resource[]> {
    // Charts take turns in the plan's order, so that the same one wins each time if two bring the same CRD.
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
