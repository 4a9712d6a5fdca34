// Puts the objects to the API server, and turns its answers into problems at their config line.
import { setTimeout as sleep } from "node:timers/promises";
import {
  formatPath,
  Report,
  type ConfigError,
  type Path,
  type Problem,
} from "../../../components/core/config/problems";
import { Deferred, valueAt, type Json } from "../../../components/core/config/values";
import { coreRef, describeObject, groupOf, refOf } from "../../../components/core/plan/names";
import { manifestOf } from "../../../components/core/plan/objects";
import type { Manifest, ObjectRef } from "../../../components/core/plan/types";
import type { ClusterApi } from "../../../components/kube/api";
import { isCrd } from "../../../components/kube/chart";
import type { LoadedConfig } from "../../../stacks/load/config";
import type { Candidate, Findings } from "./collect";
import { dryRun, refusalOf, type Objection } from "./dry-run";
import { locateField } from "./locate";

export interface Outcome {
  accepted: number;
  problems: readonly Problem[];
  /** What could not be rehearsed, and why. */
  skipped: string[];
}

/** The API server looks these up when it admits other objects, so they are created, and not only dry-run. */
const LOOKED_UP = ["Namespace", "ServiceAccount", "PriorityClass", "RuntimeClass"];
/** A refusal for lack of something that the real cluster may well have. */
const ONLY_HERE =
  /serviceaccount ".*" not found|no PriorityClass with name|RuntimeClass ".*" not found|not in the valid range/;
const SERVED_WITHIN_MS = 30_000;

export class Rehearsal implements Findings {
  private readonly report: Report;
  private readonly skipped = new Set<string>();
  private readonly namespaces = new Set<string>();
  /** `Kind.group` of each CRD that is installed. */
  private readonly defined = new Set<string>();
  private builtInGroups = new Set<string>();
  private accepted = 0;

  constructor(
    private readonly api: ClusterApi,
    private readonly loaded: LoadedConfig,
    private readonly signal: AbortSignal,
  ) {
    this.report = new Report(loaded.origin);
  }

  refuse(path: Path, message: string): void {
    this.report.error(path, message);
  }

  skip(note: string): void {
    this.skipped.add(note);
  }

  async run(candidates: Candidate[], givenCrds: Manifest[]): Promise<Outcome> {
    this.builtInGroups = new Set(["", "extensions", ...(await this.api.groups())]);
    const rank = ({ object }: Candidate): number =>
      isCrd(object) ? 0 : object.kind === "Namespace" ? 1 : LOOKED_UP.includes(object.kind) ? 2 : 3;
    const ordered = candidates.toSorted((a, b) => rank(a) - rank(b));
    // The first CRD for a kind wins, so those from --crds come before those of the plan.
    const planned = ordered.map(({ object }) => object).filter(isCrd);
    const asked = new Set(candidates.map(({ object }) => `${object.kind}.${groupOf(object.apiVersion)}`));
    for (const crd of [...givenCrds, ...planned].filter((crd) => asked.has(definedBy(crd)))) await this.install(crd);
    for (const candidate of ordered) await this.judge(candidate);

    const outcome = { accepted: this.accepted, skipped: [...this.skipped] };
    try {
      this.report.throwIfFailed();
      return { ...outcome, problems: [] };
    } catch (error) {
      return { ...outcome, problems: (error as ConfigError).problems };
    }
  }

  private async install(crd: Manifest): Promise<void> {
    if (this.defined.has(definedBy(crd))) return;
    // A CRD saved from a cluster has metadata that creation refuses. Its conversion webhook does not run here.
    const { name, annotations } = crd.metadata;
    const spec = { ...(crd.spec as object), conversion: undefined };
    const refusal = await refusalOf(
      this.api.create(refOf(crd), { ...crd, metadata: { name, annotations }, spec } as unknown as Json),
    );
    if (refusal) return this.skip(`the CRD ${name}, which was refused: ${refusal.message}`);

    const { group, names, versions } = crd.spec as {
      group: string;
      names: { kind: string };
      versions: { name: string; served: boolean }[];
    };
    const deadline = Date.now() + SERVED_WITHIN_MS;
    for (const version of versions.filter(({ served }) => served)) {
      const kind = { apiVersion: `${group}/${version.name}`, kind: names.kind };
      for (this.api.forgetKinds(); !(await this.api.kind(kind)); this.api.forgetKinds()) {
        if (Date.now() > deadline) return this.skip(`the CRD ${name}, which the API server did not come to serve`);
        await sleep(50, undefined, { signal: this.signal });
      }
    }
    this.defined.add(definedBy(crd));
  }

  private async judge(candidate: Candidate): Promise<void> {
    this.signal.throwIfAborted();
    const { step, unit } = candidate;
    const { apiVersion, kind, metadata } = candidate.object;
    const served = await this.api.kind(candidate.object);
    if (!served) {
      const group = groupOf(apiVersion);
      const reason = `${apiVersion} has no kind ${kind}`;
      if (this.builtInGroups.has(group) || this.defined.has(`${kind}.${group}`))
        return this.record(candidate, { field: ["apiVersion"], reason });
      return this.skip(
        `${describeObject(refOf(candidate.object))} of ${unit.id}, as no CRD defines ${kind}.${group}; give it with --crds`,
      );
    }
    // Helm puts an object without a namespace in the release's.
    const namespace = served.namespaced
      ? (metadata.namespace ?? ("namespace" in step ? step.namespace : "default"))
      : undefined;
    const object = { ...candidate.object, metadata: { ...metadata, namespace } };
    if (namespace !== undefined && !this.namespaces.has(namespace)) {
      this.namespaces.add(namespace);
      await this.make(coreRef("Namespace", undefined, namespace));
      await this.make(coreRef("ServiceAccount", namespace, "default"));
    }

    const objections = await dryRun(this.api, object);
    for (const objection of objections) this.record({ ...candidate, object }, objection);
    if (objections.length === 0) this.accepted++;
    if (LOOKED_UP.includes(kind)) await this.make(refOf(object), object);
  }

  private async make(ref: ObjectRef, object = manifestOf(ref)): Promise<void> {
    await refusalOf(this.api.create(ref, object as Json));
  }

  private record({ object, planned, step, unit }: Candidate, { field, reason }: Objection): void {
    const name = describeObject(refOf(object));
    const what = field.length > 0 ? formatPath(field) : "it";
    if (reason !== undefined && ONLY_HERE.test(reason))
      return this.skip(`${name}, which depends on the real cluster: ${reason}`);
    if (reason !== undefined && planned && isStandIn(planned, field))
      return this.skip(`${name}, as ${what} is known only at deployment, and its stand-in was refused`);

    const fault =
      reason === undefined
        ? `${name} has no field ${what}, which would be refused or dropped`
        : `${name} is refused${field.length > 0 ? ` at ${what}` : ""}: ${reason}`;
    if (!planned) return this.refuse([...step.path, "values"], `the chart's ${fault}; check its values and version`);
    const place = locateField(this.loaded, unit.path, object, field);
    const fix = place
      ? reason === undefined
        ? "check its spelling and indentation"
        : "change this setting"
      : "check these settings, and the operator's version";
    this.report.error(place?.path ?? step.path, `${fault}; ${fix}`, place?.inner);
  }
}

function definedBy(crd: Manifest): string {
  return `${String(valueAt(crd, ["spec", "names", "kind"]))}.${String(valueAt(crd, ["spec", "group"]))}`;
}

function isStandIn(planned: Manifest, field: Path): boolean {
  return field.some((_, index) => valueAt(planned, field.slice(0, index + 1)) instanceof Deferred);
}
