// What a workload type may ask of the planner.
import { resolve } from "node:path";
import type { Grant, PlannedCluster } from "../cluster/type";
import { formatPath, suggest, type InnerPosition, type Origin, type Path } from "../config/problems";
import type { Spec } from "../config/spec";
import { Deferred, merge, stableJson, type ValueMap } from "../config/values";
import type { OperatorPlanner } from "../operators/plan";
import type { OperatorSpec } from "../operators/type";
import { Binder } from "../plan/bind";
import { releaseMarker, toAdopt } from "../plan/charts";
import type { CloudOptions, CloudResource, Planned } from "../plan/cloud";
import type { AddOptions, Draft, StepOptions, UnitDraft } from "../plan/draft";
import { describeObject, objectId, refOf, releaseRef, shortHash } from "../plan/names";
import { manifestOf, withMetadata } from "../plan/objects";
import type { Expectation, Manifest, MendedChart, ObjectRef, Release } from "../plan/types";
import type { SecretPlanner } from "../secrets/plan";
import type { Workload } from "./type";

const LONGEST_RELEASE_NAME = 53;

export interface Planners {
  draft: Draft;
  secrets: SecretPlanner;
  operators: OperatorPlanner;
  /** By workload key: those that read its outputs. */
  readers: ReadonlyMap<string, ReadonlySet<Workload>>;
  claims: Map<string, { workload: Workload; value?: string }>;
}

export class WorkloadContext {
  /** Finds the secrets, ConfigMaps, workloads and outputs that it refers to. */
  readonly refs: Binder;
  readonly origin: Origin;
  readonly stack: Spec;
  /** Whether its main objects are protected. */
  readonly protect: boolean;
  private readonly kinds = new Set<string>();

  constructor(
    private readonly workload: Workload,
    private readonly unit: UnitDraft,
    private readonly planners: Planners,
  ) {
    const { draft, secrets } = planners;
    this.refs = new Binder(draft, secrets, unit, workload.namespace);
    this.origin = draft.origin;
    this.stack = draft.spec;
    this.protect = workload.spec.protect ?? workload.type.holdsData?.(workload.spec) ?? false;
  }

  /** Finds references as a workload in another namespace would. Without one, it checks them and places nothing. */
  refsIn(namespace: string | undefined): Binder {
    return new Binder(this.planners.draft, this.planners.secrets, this.unit, namespace);
  }

  /** The full path of one of its own keys. */
  at(...keys: Path): Path {
    return [...this.workload.path, ...keys];
  }

  error(path: Path, message: string, inner?: InnerPosition): void {
    this.planners.draft.report.error(path, message, inner);
  }

  /** Whether any error has been reported so far. */
  get failed(): boolean {
    return this.planners.draft.report.failed;
  }

  warn(path: Path, message: string): void {
    this.planners.draft.report.warn(path, message);
  }

  /** A path in the config, from the file that holds it. */
  resolve(path: Path, relative: string): string {
    return resolve(this.origin.directory(path), relative);
  }

  /** A name for an object that this stack's workloads share, which no other stack's can have. */
  sharedName(prefix: string): string {
    const { project, stack, platform } = this.planners.draft.identity;
    return `${prefix}-${shortHash(project, stack, platform)}`;
  }

  operator(name: string, wants?: string[]): OperatorSpec & { namespace: string } {
    return this.planners.operators.require(name, this.unit, this.workload.namespace, wants);
  }

  readersOf(key: string): ReadonlySet<Workload> {
    return this.planners.readers.get(key) ?? new Set();
  }

  /** Adds one of its objects, with the user's labels and patches. Returns its id. */
  add(manifest: Manifest, options: AddOptions = {}): string {
    const { labels, patches } = this.workload.spec;
    const patch = patches?.[manifest.kind];
    const labelled = withMetadata(manifest, "labels", options.ownership === "shared" ? undefined : labels);
    const patched = patch ? (merge(labelled, patch, true) as Manifest) : labelled;
    this.kinds.add(manifest.kind);
    if (!patched.metadata || stableJson(refOf(patched)) !== stableJson(refOf(manifest))) {
      this.error(
        this.at("patches", manifest.kind),
        "changes which object is meant; leave apiVersion, kind, name and namespace out",
      );
      return objectId(refOf(manifest));
    }
    return this.unit.add(this.refs.bind(patched), options).id;
  }

  /** Adds a Helm release, by default at stage 1, and an object that says whose it is, as a release takes no labels. */
  release(release: Release, options: StepOptions = {}): void {
    const { name, namespace } = release;
    const { path, spec } = this.workload;
    if (name.length > LONGEST_RELEASE_NAME) {
      this.error(path, `has ${name.length} characters, but Helm allows ${LONGEST_RELEASE_NAME}; shorten the key`);
    }
    const { stage = 1, protect = this.protect } = options;
    const marker = releaseMarker(release);
    this.add(manifestOf(marker), { stage: stage - 1 });
    if (!spec.adopt) {
      const object = releaseRef(namespace, name);
      const message = `Helm ${describeObject(object)} is already there, and is not this stack's; rename the workload, or set \`adopt: true\``;
      this.expect({ type: "absent-unless-ours", object, marker, path, message });
    } else toAdopt(release, marker, path).forEach((expectation) => this.expect(expectation));
    const values = this.refs.bindHelmValues(release.values);
    this.unit.release({ ...release, values }, { ...options, stage, protect });
  }

  /** For a chart that cannot be installed as it is. Its objects take the user's labels, but no patches. */
  chart(chart: MendedChart, options: StepOptions = {}): void {
    const mend = (objects: Manifest[]): Manifest[] =>
      chart.mend(objects).map((object) => withMetadata(object, "labels", this.workload.spec.labels));
    this.unit.chart({ ...chart, values: this.refs.bind(chart.values), mend }, options);
  }

  /** Adds an object that all of a namespace's workloads have in common. `combine` joins it with an earlier one. */
  share(manifest: Manifest, options: AddOptions = {}, combine?: (earlier: Manifest) => ValueMap): void {
    const { draft } = this.planners;
    const namespace = draft.namespace(this.workload.namespace);
    const id = objectId(refOf(manifest));
    const maker = draft.makers.get(id);
    const earlier = maker?.unit === namespace ? maker.step : undefined;
    const step = earlier ?? namespace.add(this.refs.bind(manifest), { ...options, path: this.workload.path });
    if (earlier?.type === "object" && combine) earlier.manifest = { ...earlier.manifest, ...combine(earlier.manifest) };
    step.adopt ||= this.workload.spec.adopt;
    this.unit.need(namespace.unit.id, [id]);
  }

  get cluster(): Pick<PlannedCluster, "cloud" | "facts"> {
    return this.planners.draft.cluster;
  }

  /** Gives an account in its namespace access to the cluster's cloud. Returns the annotations that the account needs. */
  grant(account: string, grant: Grant, path: Path): ValueMap {
    return (
      this.planners.draft.cluster.grant?.(
        this.unit,
        { namespace: this.workload.namespace, name: account },
        grant,
        path,
      ) ?? {}
    );
  }

  /** As `grant`, for an account that a namespace's workloads share. All must ask for the same. */
  shareGrant(account: string, grant: Grant, path: Path): ValueMap {
    const { draft } = this.planners;
    const { namespace } = this.workload;
    const unit = draft.namespace(namespace);
    const annotations =
      unit.granted.get(account) ?? draft.cluster.grant?.(unit, { namespace, name: account }, grant, path) ?? {};
    unit.granted.set(account, annotations);
    return annotations;
  }

  /** Adds a cloud resource or look-up of its own. */
  cloud<Args extends object>(
    token: string,
    name: string,
    inputs: Planned<Args>,
    options?: CloudOptions,
  ): CloudResource {
    const bound = this.refs.bind(inputs as ValueMap) as Planned<Args>;
    return this.unit.cloud(token, `${this.workload.namespace}/${this.workload.name}/${name}`, bound, options);
  }

  /** One that is made once for all who ask, such as an enabled API. */
  common<Args extends object>(
    token: string,
    name: string,
    inputs: Planned<Args>,
    options?: CloudOptions,
  ): CloudResource {
    return this.planners.draft.common(token, name, inputs, options);
  }

  /** A password of letters and digits that is made once and kept in state. Put it in a Secret of the workload's own. */
  generate(key: string, { length = 32, protect = false } = {}): Deferred {
    const { unit } = this.unit;
    unit.secretValues = { ...unit.secretValues, [key]: { generate: { length, special: false }, protect } };
    return new Deferred({ type: "generated", name: unit.name, key }, this.workload.path);
  }

  /** Has a namespace made, with these labels and annotations. It belongs to nobody. */
  namespace(name: string, metadata: ValueMap): void {
    const namespace = this.planners.draft.namespace(name);
    namespace.namespaceMetadata = merge(namespace.namespaceMetadata, this.refs.bind(metadata));
    this.unit.need(namespace.unit.id, [`Namespace/${name}`]);
  }

  reserve(object: ObjectRef): void {
    this.unit.reserve(object);
  }

  expect(expectation: Expectation): void {
    this.unit.unit.expectations.push(expectation);
  }

  /** Refuses a second workload that claims the same thing, unless both give the same `value`. */
  claim(thing: string, path: Path, message: (other: string) => string, value?: string): void {
    const first = this.planners.claims.get(thing);
    if (!first) this.planners.claims.set(thing, { workload: this.workload, value });
    else if (value === undefined || value !== first.value)
      this.error(path, message(formatPath(["workloads", first.workload.key])));
  }

  /** A value that changes when these objects do, or by default any that it has read. Undefined if there are none. */
  revision(ids: Iterable<string> = this.refs.read): Deferred | undefined {
    const steps = [...new Set(ids)].sort();
    return steps.length > 0 ? new Deferred({ type: "revision", steps }, this.workload.path) : undefined;
  }

  /** Reports each patch that met no object. */
  finish(): void {
    for (const kind of Object.keys(this.workload.spec.patches ?? {}).filter((kind) => !this.kinds.has(kind))) {
      this.error(this.at("patches", kind), `this workload makes no ${kind} to patch; ${suggest(kind, this.kinds)}`);
    }
  }
}
