// Registers Helm releases, and their charts' CRDs apart from them.
import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { asText, placeholders, type Json, type ValueMap } from "../core/config/values";
import { releaseRef } from "../core/plan/names";
import { StandIns } from "../core/plan/stand-ins";
import type { ObjectStep, ReleaseStep, Step } from "../core/plan/types";
import { holdsData } from "../core/plugins/hooks";
import { chartArgs } from "../kube/chart";
import { dropHooks } from "../kube/helm-record";
import { resourceName } from "../kube/ownership";
import { quotedParts, redactor } from "../kube/readiness/redact";
import { secretsIn } from "../kube/readiness/release";
import { unlessForbidden } from "../kube/readiness/snapshot";
import { guardsCharts, type Gate } from "./gate";
import { holdBack, registered, revealed, settled, urnOf } from "./internals/outputs";
import type { KubernetesManifest } from "./manifest";
import { ReleaseRun, type Facts } from "./release-run";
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

interface Given {
  /** Undefined where a preview does not know them. */
  values?: ValueMap;
  secrets: string[];
}

export class Releases {
  private readonly planned = new Set<string>();
  private lastCrds: Promise<unknown> = Promise.resolve();
  private isNodeless?: Promise<boolean>;

  constructor(
    private readonly target: Target,
    private readonly resolver: Resolver,
    private readonly host: Host,
  ) {}

  async register(step: ReleaseStep, slot: Slot, options: Options): Promise<pulumi.Resource[]> {
    const { name, namespace, wait } = step;
    this.planned.add(step.id);
    const values = this.resolver.resolve(step.values, { survey: slot.survey, as: "sealed" }) as pulumi.Inputs;
    const given = this.givenTo(step, values, slot, options);
    const contents = given.then((known) => this.contentsOf(step, known));
    const inspected = Promise.all([given, contents]).then(async ([{ values }, { objects, inRelease }]) => {
      await this.host.gate.admit(step, objects, slot);
      const run = await this.runOf(step, slot, { values, rendered: inRelease });
      await run.inspect();
      return run;
    });
    const admitted = inspected.then(() => contents);
    const crds = step.crdValues ? await this.crdsOf(step, admitted, slot, options) : [];
    const { hooks } = await admitted;
    const run = await inspected;
    const leavesOutHooks = hooks.length > 0 && (await this.runsNoPods());
    if (leavesOutHooks) {
      const message = `The sandbox has no node to run ${hooks.join(", ")}, so the chart's hooks are left out; \`slipway sandbox up --node\` runs them.`;
      void pulumi.log.warn(message, slot.part);
    }
    await run.rehearse((await given).secrets, () => registered(crds));
    await run.prepare();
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
        ...run.args(),
        skipAwait: !wait,
        skipCrds: true,
        timeout: step.timeoutSeconds,
        maxHistory: 10,
        // The provider takes the first for an install, and the second for an upgrade.
        ...(leavesOutHooks && { disableWebhooks: true, disableCRDHooks: true }),
      },
      {
        ...options,
        ...(await this.host.gate.optionsFor(step)),
        parent: slot.part,
        dependsOn: options.dependsOn.then<pulumi.Resource[], never>((before) => [...before, ...crds]),
        import: run.imports ? `${namespace}/${name}` : undefined,
      },
    );
    slot.part.nodes[resourceName("", ref)] = release;
    const { id } = release;
    const installed = urnOf(release);
    const revisions = this.resolver.resolve(listedRevisions(step), { survey: slot.survey, as: "open" });
    if (!pulumi.runtime.isDryRun()) {
      const confirmed = installed.then(async () => {
        await run.confirm((await settled(release.status))?.revision);
        if (leavesOutHooks) await run.writing((api) => dropHooks(api, step));
        if (step.secrets?.length) await run.writing((api) => restartReaders(api, step, revisions, slot.part));
      });
      const context = { ...slot, waiter: this.host.waiter(), started: registered(options.dependsOn), confirmed };
      holdBack(release, Promise.all([confirmed, waitForRelease(step, id, context)]));
    }
    return [release];
  }

  private async runOf(step: ReleaseStep, slot: Slot, chart: Pick<Facts, "values" | "rendered">): Promise<ReleaseRun> {
    const { origin, reached, owner, inventory } = this.target;
    return new ReleaseRun(step, {
      ...chart,
      origin,
      api: (await reached)?.api,
      owner: await owner,
      inventory: await inventory,
      survey: await slot.survey,
      isPlanned: (id) => this.planned.has(id),
      holdsData: (object) => holdsData(object, slot.hooks),
      protectsData: slot.unit !== undefined && guardsCharts(slot.unit),
    });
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

  /** The release's values, once all that it depends on is there. */
  private async givenTo(step: ReleaseStep, values: pulumi.Inputs, { survey }: Slot, options: Options): Promise<Given> {
    await registered(options.dependsOn);
    const known = (await settled(values)) as ValueMap | undefined;
    // A chart may take a value apart, such as a URL with a password, so each secret in it counts by itself too.
    const parts = await Promise.all(
      placeholders(step.values).map((part) => revealed(this.resolver.resolve(part, { survey, as: "sealed" }))),
    );
    const secrets = parts.flatMap(({ value, isSecret }) =>
      !isSecret || value === undefined ? [] : [asText(value as Json)],
    );
    return { values: known, secrets: [...secrets, ...secretsIn(step.values, known)] };
  }

  private contentsOf(step: ReleaseStep, { values, secrets }: Given): Promise<ChartContents> {
    const filled = values ?? (new StandIns().fill(step.values) as ValueMap);
    return chartContents(step, filled, this.target.provider).catch((error: unknown) => {
      // A chart may refuse a stand-in, which a preview needs for what it does not know yet.
      if (!values) return { apart: [], hooks: [], objects: undefined, inRelease: undefined };
      const { message } = error as Error;
      const hide = redactor([...secrets, ...quotedParts(message, secrets)]);
      return this.host.toolFailed(step, "Helm", new Error(hide(message)));
    });
  }

  /** Helm never upgrades a CRD in crds/, so those are applied apart. */
  private crdsOf(
    step: ReleaseStep,
    rendered: Promise<ChartContents>,
    slot: Slot,
    options: Options,
  ): Promise<pulumi.Resource[]> {
    // Charts take turns in the plan's order, so that the same one wins each time if two bring the same CRD.
    const made = Promise.all([rendered, this.lastCrds]).then(([{ apart }]) =>
      apart.map((crd) => this.host.apply(crd, { ownership: "shared", wait: true, path: step.path }, slot, options)),
    );
    this.lastCrds = made;
    return made;
  }
}
