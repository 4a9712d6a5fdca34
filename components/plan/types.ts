// The plan: what exists, why, and in what order. `up`, `check` and `render` all read this one structure.
import type { ClusterApi } from "../cluster/api";
import type { ClusterSpec } from "../cluster/schema";
import type { PlannedCluster } from "../cluster/type";
import type { Path, Problem } from "../config/problems";
import type { Value, ValueMap } from "../config/values";
import type { Generate } from "../secrets/schema";
import type { ResourceOptions } from "./cloud";

export interface Metadata extends ValueMap {
  name: string;
  namespace?: string;
  labels?: ValueMap;
  annotations?: ValueMap;
}

export interface Manifest extends ValueMap {
  apiVersion: string;
  kind: string;
  metadata: Metadata;
}

export interface ObjectRef {
  apiVersion: string;
  kind: string;
  namespace?: string;
  name: string;
}

/** An annotation whose live value must not differ from the planned one. */
export interface Pin {
  annotation: string;
  path: Path;
  message: string;
  severity: "error" | "warning";
  /** For a number: only a change this way counts. */
  when?: "lower" | "higher";
}

export interface ObjectOptions {
  /** A `pulumi.com/waitFor` expression. Kinds that Pulumi knows need none. */
  ready?: string;
  timeoutSeconds?: number;
  pins?: Pin[];
  /** Its controller puts this finalizer on the objects `on`, and forgets it there when one leaves the list. */
  holds?: { finalizer: string; on: ObjectRef[] };
  /** An object of an earlier stage. When both go, Pulumi leaves this one for Kubernetes to delete with that. */
  ownedBy?: ObjectRef;
  afterApply?: AfterApply;
}

/** Runs in every `up`, once the object is applied and before the wait for it. Gives what the user should be told. */
export type AfterApply = (api: ClusterApi, object: ObjectRef) => Promise<string[]>;

interface StepBase {
  /** Unique in a cluster: see `objectId`. */
  id: string;
  /** Steps that are made before this one and deleted after it. */
  after: string[];
  /** Names the folder that it is rendered to. A GitOps tool deletes an object that changes folders, so keep it. */
  stage: number;
  wait: boolean;
  protect: boolean;
  adopt: boolean;
  /** The config entry that asked for it. */
  path: Path;
}

export interface ObjectStep extends StepBase, ObjectOptions {
  type: "object";
  manifest: Manifest;
  /**
   * `owned`: labelled, and refused if it is another's. `shared`: nobody's, and never deleted.
   * `fallback`: shared, and applied only if nobody else has installed it.
   */
  ownership: "owned" | "shared" | "fallback";
}

export type ChartSource = { path: string; inProject: string } | { repository?: string; name: string; version?: string };

export interface Release {
  name: string;
  namespace: string;
  chart: ChartSource;
  values: ValueMap;
  atomic: boolean;
  timeoutSeconds: number;
  /** Values under which the chart renders its CRDs, to be applied apart. False leaves its CRDs out. */
  crdValues: ValueMap | false;
  /** The names of Secrets that its pods restart for. */
  secrets?: string[];
}

export interface ReleaseStep extends StepBase, Release {
  type: "release";
}

/** A chart that Helm only renders. Its objects are mended and then applied one by one, with no release. */
export interface MendedChart extends Pick<Release, "name" | "namespace" | "chart" | "values"> {
  /** Pure. It may add placeholders of steps that come earlier, and throws if the chart is not what it expects. */
  mend(objects: Manifest[]): Manifest[];
}

export interface ChartStep extends StepBase, MendedChart {
  type: "chart";
}

export interface Kustomization {
  name: string;
  namespace: string;
  /** Objects of ours, or a folder or URL. */
  base: Manifest[] | string;
  overlay: ValueMap;
}

export interface KustomizeStep extends StepBase, Kustomization {
  type: "kustomize";
}

/** A resource or, if its token ends in `get…`, a look-up of a cloud's SDK. */
export interface CloudStep extends StepBase {
  type: "cloud";
  token: string;
  name: string;
  inputs: ValueMap;
  options: ResourceOptions;
}

export type Step = ObjectStep | ReleaseStep | ChartStep | KustomizeStep | CloudStep;

/** What must hold in the cluster before a unit is deployed. */
export type Expectation = { object: ObjectRef; path: Path } & (
  | {
      type: "present";
      keys?: string[];
      fix: string;
      /** Something else in this deployment may yet make it, so its absence is only a warning. */
      soft: boolean;
    }
  | { type: "absent"; message: string }
  /** The plan no longer makes it. A warning, if this stack made the one that is there. */
  | { type: "disowned"; message: string }
  /** The operator whose CRD `object` is has not been removed: one of `signs` is there. A warning if `soft`. */
  | { type: "running"; signs: ObjectRef[]; message: string; soft: boolean }
  /** A chart's objects carry no label of ours, so `marker` says whose they are. */
  | { type: "absent-unless-ours"; marker: ObjectRef; message: string }
  /** A namespace that has `object` but is not in `kept` is being given up, and may hold nothing of the kind `served`. */
  | { type: "vacated"; kept: string[]; served: Pick<ObjectRef, "apiVersion" | "kind">; fix: string }
  /** `fault` gets the whole object, if it is there, and of its kind and namespace: those not this stack's, and all. */
  | { type: "faultless"; fault(live: ValueMap | undefined, others: ValueMap[], all: ValueMap[]): string | undefined }
);

/** One component, such as a workload, an operator or a secret. A namespace's steps go to the cluster's. */
export interface Unit {
  id: string;
  kind: "cluster" | "bucket" | "namespace" | "operator" | "secret" | "workload";
  key: string;
  /** The class in its type token, `slipway:index:<component>`. */
  component: string;
  /** Its part of the Pulumi name, which `renamedFrom` keeps. */
  name: string;
  path: Path;
  /** One line for `check`. */
  summary: string;
  /** The units that made this one necessary. */
  neededBy: string[];
  dependsOn: string[];
  steps: Step[];
  expectations: Expectation[];
  /** A secret's values, or a workload's generated ones. They are kept out of the steps, which hold placeholders. */
  secretValues?: Record<string, { value: Value } | { generate: Generate; protect: boolean }>;
}

export interface WorkloadOutput {
  namespace: string;
  address?: string;
  secrets: string[];
}

export interface Identity {
  project: string;
  stack: string;
  platform: string;
}

export interface Plan {
  identity: Identity;
  /** A stack that puts nothing on Kubernetes needs none. */
  cluster?: ClusterSpec;
  /** The way to a cloud's cluster. `ready` holds step ids. */
  access?: Omit<NonNullable<PlannedCluster["access"]>, "ready"> & { ready: string[] };
  /** In the order of creation. */
  units: Unit[];
  /** The operators with `install: false`, whether or not anything needs them. */
  borrowed: string[];
  workloads: Record<string, WorkloadOutput>;
  outputs: ValueMap;
  warnings: Problem[];
}
