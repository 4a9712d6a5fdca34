// What Slipway does in the cluster around Helm's work on one release, and the arguments that follow from what it finds.
import * as pulumi from "@pulumi/pulumi";
import { failWith, formatPath, formatProblem, Report } from "../core/config/problems";
import { isMap, stableJson, type ValueMap } from "../core/config/values";
import { markerOf, withoutNulls } from "../core/plan/charts";
import { describeObject, isCustom, objectId, refOf, releaseRef } from "../core/plan/names";
import type { Manifest, ReleaseStep } from "../core/plan/types";
import { existingAmong, handToRelease, prepareImport, type Existing } from "../kube/adopt-release";
import { ApiError, type ClusterApi } from "../kube/api";
import { chartArgs } from "../kube/chart";
import { documentsOf, isShared, keyOf } from "../kube/helm-manifest";
import { currentAmong, readRecord, recordsOf, type HelmRecord, type ReleaseName } from "../kube/helm-record";
import {
  annotate,
  INTERRUPTED,
  isInstalledOver,
  NOT_ATOMIC,
  REPAIRED,
  setStatus,
  UNRECORDED,
  wasInterrupted,
  type LiveRelease,
} from "../kube/interrupted-release";
import type { Inventory } from "../kube/inventory";
import { keepData, replacedHooks } from "../kube/keep-data";
import { keepShared } from "../kube/keep-shared";
import { isOwnedBy, type Owner } from "../kube/ownership";
import { secretsIn } from "../kube/readiness/release";
import { unlessForbidden } from "../kube/readiness/snapshot";
import { changesBetween, revealingRefusals, type Change } from "../kube/release-changes";
import type { Survey } from "../kube/survey";
import { UNINSTALLED } from "../kube/survey/releases";
import type { Target } from "./target";

export interface Facts extends Pick<Target, "origin"> {
  /** Undefined under mocks, and in a preview of a cluster that is not there yet. */
  api?: ClusterApi;
  owner: Owner;
  inventory: Inventory;
  survey: Survey;
  /** Undefined where a preview does not know them. */
  values?: ValueMap;
  /** The objects and hooks that the chart renders. Undefined where a preview cannot render it. */
  rendered?: Manifest[];
  /** Whether this run deploys the release with this id. */
  isPlanned(id: string): boolean;
  holdsData: (object: Manifest) => boolean;
  /** False for an operator, and with `protect: false`. */
  protectsData: boolean;
}

const hookOf = ({ metadata }: Manifest): string | undefined => metadata.annotations?.["helm.sh/hook"] as string;

/** Call its methods in their order. Only `prepare` and `confirm` write. */
export class ReleaseRun {
  private readonly live: LiveRelease;
  /** Its outputs in the state, and the inputs that it was last given. */
  private readonly held?: { outputs: ValueMap; inputs: ValueMap };
  private readonly resumes: boolean;
  private readonly installs: boolean;
  private readonly notes: Record<string, string | undefined>;
  private current?: HelmRecord;
  private stored: Manifest[] = [];
  private changes: Change[] = [];
  private existing: Existing[] = [];
  private taken: Existing[] = [];
  private mayChange = false;

  constructor(
    private readonly step: ReleaseStep,
    private readonly facts: Facts,
  ) {
    const { survey, inventory, owner } = facts;
    const markerRef = markerOf(step);
    const [record, marker] = [survey.live.get(step.id), survey.live.get(objectId(markerRef))];
    const outputs = inventory.get(step.id)?.outputs;
    this.live = { record, marker, markerRef };
    this.held = outputs && { outputs, inputs: isMap(outputs.__inputs) ? outputs.__inputs : outputs };
    this.resumes = wasInterrupted(this.live, owner);
    this.installs = !record || (!this.held && isInstalledOver(this.live, owner));
    const noted = marker?.annotations ?? {};
    this.notes = {
      [INTERRUPTED]: this.resumes ? record?.labels?.version : noted[INTERRUPTED],
      [REPAIRED]: survey.stale.get(step.id) ?? noted[REPAIRED],
      [NOT_ATOMIC]: noted[NOT_ATOMIC],
      [UNRECORDED]: !record || this.resumes ? "true" : noted[UNRECORDED],
    };
  }

  /** Helm has no upsert. A preview shows a creation, since an import there would print the release's values. */
  get imports(): boolean {
    return !this.installs && !this.held && !pulumi.runtime.isDryRun();
  }

  /** Finds what Helm is going to change, and refuses to take an object from another release or from this stack. */
  inspect(): Promise<void> {
    const { step, facts } = this;
    return this.onCluster(async (api) => {
      const { rendered } = facts;
      const isAsked = this.isAsked();
      // Only the provider knows which version any other chart has now.
      const isPinned = "version" in step.chart && step.chart.version === this.held?.outputs.version;
      if (!rendered || (!isAsked && isPinned)) return;

      if (this.live.record) this.current = await readRecord(api, currentAmong(await recordsOf(api, step)));
      this.stored = this.installs ? [] : documentsOf(this.current?.manifest).map(({ object }) => object);
      this.changes = changesBetween(
        this.stored,
        rendered.filter((object) => !hookOf(object)),
        step.namespace,
      );
      this.mayChange = isAsked || this.changes.length > 0;
      const added = this.changes.filter(({ patch }) => !patch).map(({ object }) => object);
      this.existing = await existingAmong(api, added, step.namespace);
      await this.chooseTaken(api);
      if (this.mayChange) await this.spareHooks(api);

      // When it is atomic and fails, Helm deletes what it added, also if that was there before.
      if (this.mayChange)
        this.notes[NOT_ATOMIC] = step.atomic && step.wait && this.existing.length > 0 ? "true" : undefined;
      const left = this.held ? [] : this.stored.filter((object) => !isShared(object) && this.isLeaving(object));
      if (left.length > 0) {
        const names = left.map((object) => describeObject(refOf(object))).join(", ");
        this.warn(
          `the chart no longer makes ${names}; adoption deletes nothing, so delete by hand what you do not need`,
        );
      }
    });
  }

  /**
   * The provider passes Helm's errors straight to the log and the state, and the API server's may quote a secret. So
   * this meets them first, in a dry run. `crds` resolves once the chart's CRDs are applied.
   */
  async rehearse(secrets: string[], crds: () => Promise<void>): Promise<void> {
    const { step, facts } = this;
    if (!this.mayChange || secrets.length === 0 || !facts.values) return;
    await crds();
    await this.onCluster(async (api) => {
      if (facts.rendered?.some(isCustom)) api.forgetKinds();
      // In a preview, a custom kind may not have its new schema yet.
      const canTry = (object: Manifest): boolean => !pulumi.runtime.isDryRun() || !isCustom(object);
      const hooks = this.hooksToRun().filter(canTry);
      const changes = this.changes.filter(({ object }) => canTry(object));
      const all = [...secrets, ...secretsIn(step.values, this.current?.config)];
      const report = new Report(facts.origin);
      for (const refusal of await revealingRefusals(api, { changes, hooks, namespace: step.namespace }, all))
        report.error(step.path, `the API server refuses the chart's ${refusal}; check its values and version`);
      report.throwIfFailed();
    });
  }

  /** Readies the cluster for Helm, and notes on the marker what the next run must know if this one is killed. */
  prepare(): Promise<void> {
    const { step, live } = this;
    return this.writing(async (api) => {
      const news = Object.entries(this.notes).filter(([key, note]) => note !== live.marker?.annotations?.[key]);
      const patch = Object.fromEntries(news.map(([key, note]) => [key, note ?? null]));
      // Without its marker, the next run would take the release for another's.
      if (news.length > 0 && !(await annotate(api, live.markerRef, patch))) {
        const message = `${describeObject(live.markerRef)} is in the state but not in the cluster, as after an interrupted \`destroy\`; run this again with \`--refresh\``;
        failWith(this.facts.origin, step.path, message);
      }
      // Helm refuses to touch a release that is pending, but can both upgrade and install over one that failed.
      if (live.record && this.resumes) await setStatus(api, live.record, "failed", "Interrupted");
      if (live.record) await keepShared(api, step, (object) => this.mayChange && this.isLeaving(object));
      if (live.record) await this.markData(api);
      if (this.imports) await prepareImport(api, step, (object) => this.isLeaving(object));
      await Promise.all(this.taken.map((one) => handToRelease(api, one, step)));
    });
  }

  /** Arguments of the provider's Release. Each stays as it is in later runs, where a change would mean an upgrade. */
  args(): { atomic: boolean; replace?: boolean; description?: string; resetValues?: boolean } {
    const { step, held, notes } = this;
    const hasNone = (values: unknown): boolean => Object.keys(isMap(values) ? withoutNulls(values) : {}).length === 0;
    const isStale = this.facts.survey.stale.has(step.id) || this.resumes;
    const hadOthers =
      held && (held.inputs.resetValues || !hasNone(held.inputs.values) || (isStale && hasNone(held.outputs.values)));
    return {
      // Helm waits whenever it is atomic.
      atomic: step.atomic && step.wait && !notes[NOT_ATOMIC],
      // If the state lacks the release, this lets Helm install over the failed revision.
      ...(notes[INTERRUPTED] && { replace: true }),
      description: this.description(),
      // Given no values, Helm would reuse the last revision's.
      ...(hasNone(step.values) && hadOthers ? { resetValues: true } : {}),
    };
  }

  /** Call it once Pulumi is done with the release, with the revision that the state then has. */
  confirm(revision: number | undefined): Promise<void> {
    const { step, live } = this;
    return this.writing(async (api) => {
      if (this.held && !live.record && (await recordsOf(api, step)).length === 0)
        failWith(this.facts.origin, step.path, UNINSTALLED);
      if (revision !== Number(live.record?.labels?.version))
        await Promise.all([keepShared(api, step), this.markData(api)]);
      if (this.notes[UNRECORDED]) await annotate(api, live.markerRef, { [UNRECORDED]: null });
    });
  }

  /** Does nothing in a preview. */
  async writing(work: (api: ClusterApi) => Promise<unknown>): Promise<void> {
    if (!pulumi.runtime.isDryRun()) await this.onCluster(work);
  }

  private async onCluster(work: (api: ClusterApi) => Promise<unknown>): Promise<void> {
    const { api, origin } = this.facts;
    try {
      if (api) await work(api);
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      failWith(origin, this.step.path, `cannot keep track of its Helm release: ${error.message}; try again`);
    }
  }

  /** A new description makes Pulumi upgrade a release whose config has not changed. */
  private description(): string | undefined {
    const { [INTERRUPTED]: interrupted, [REPAIRED]: repaired } = this.notes;
    const parts = [
      interrupted && `Revision ${interrupted} was interrupted`,
      repaired && `Revision ${repaired} was repaired`,
    ];
    return parts.filter(Boolean).join("; ") || undefined;
  }

  /** Whether Helm is sure to run. */
  private isAsked(): boolean {
    if (this.installs || !this.held) return true;
    const { chart, description = "", values, timeout, skipAwait, atomic } = this.held.inputs;
    const { timeoutSeconds, wait } = this.step;
    if (timeout !== timeoutSeconds || !skipAwait !== wait || Boolean(atomic) !== this.args().atomic) return true;
    const [was, now] = [values, this.facts.values].map((one) => stableJson(withoutNulls(isMap(one) ? one : {})));
    return was !== now || chart !== chartArgs(this.step.chart).chart || description !== (this.description() ?? "");
  }

  private hooksToRun(): Manifest[] {
    const event = this.installs ? "-install" : "-upgrade";
    return (this.facts.rendered ?? []).filter((object) => hookOf(object)?.includes(event));
  }

  private async spareHooks(api: ClusterApi): Promise<void> {
    const { step, facts } = this;
    const data = facts.protectsData ? this.hooksToRun().filter(facts.holdsData) : [];
    const names = await replacedHooks(api, data, step.namespace);
    if (names.length === 0) return;
    const fix = "keep the chart from making it as a hook or, to have it made again empty, set `protect: false`";
    failWith(facts.origin, step.path, `Helm would delete ${names.join(", ")} to run the chart's hook again; ${fix}`);
  }

  private markData(api: ClusterApi): Promise<void> {
    const { rendered = [], holdsData, protectsData } = this.facts;
    const objects = protectsData ? rendered.filter((object) => !hookOf(object)) : this.stored;
    return keepData(api, this.step, objects.filter(holdsData), protectsData);
  }

  private isLeaving(object: Manifest): boolean {
    const { namespace } = this.step;
    const key = keyOf(object, namespace);
    return this.facts.rendered?.every((one) => keyOf(one, namespace) !== key) ?? false;
  }

  /** Any release may have a CRD or Namespace that another has left. All else takes `adopt`, or Helm refuses it. */
  private async chooseTaken(api: ClusterApi): Promise<void> {
    const { step, facts } = this;
    const report = new Report(facts.origin);
    const hasLeft = async ({ namespace, name }: ReleaseName, isShared: boolean): Promise<boolean> => {
      const id = objectId(releaseRef(namespace, name));
      if (isShared && facts.inventory.get(id) && !facts.isPlanned(id)) return true;
      return (await recordsOf(api, { namespace, name }).catch(unlessForbidden))?.length === 0;
    };
    for (const one of this.existing) {
      const { ref, live, holder, isShared } = one;
      if (holder?.name === step.name && holder.namespace === step.namespace) continue;
      if (!step.adopt && !(isShared && holder)) {
        // Only a warning, as a chart that uses `lookup` may leave it out.
        this.warn(`the chart's ${describeObject(ref)} is already there; if Helm refuses it, set \`adopt: true\``);
        continue;
      }
      const held = facts.inventory.get(objectId(ref));
      if (holder && !(await hasLeft(holder, isShared))) {
        const forget = `kubectl delete secret --namespace ${holder.namespace} --selector owner=helm,name=${holder.name}`;
        const fix = `to take it over, drop that release's history with \`${forget}\`, which keeps its objects`;
        const message = `the chart's ${describeObject(ref)} belongs to the Helm release ${holder.namespace}/${holder.name}`;
        report.error(step.path, `${message}; ${step.adopt ? fix : "turn it off in `values`"}`);
      } else if (isOwnedBy(live, ref, facts.owner) && held && held.policy !== "retained") {
        const fix = "run `up` with `retain: true` on what makes it now, and then make this change";
        report.error(step.path, `the chart's ${describeObject(ref)} is this stack's own, and would be deleted; ${fix}`);
      } else this.taken.push(one);
    }
    report.throwIfFailed();
  }

  private warn(message: string): void {
    const { path } = this.step;
    void pulumi.log.warn(formatProblem({ ...this.facts.origin.locate(path), path: formatPath(path), message }));
  }
}
