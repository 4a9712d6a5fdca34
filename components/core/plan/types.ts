// The plan: what exists, why, and in what order. `up`, `check` and `render` all read this one structure.
import type { Path, Problem } from "../config/problems";
import type { Value, ValueMap } from "../config/values";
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
  /** The name of a hook that runs in every `up`, once the object is applied and before the wait for it. */
  afterApply?: string;
  /** A Secret that its controller writes. Whoever reads that Secret waits for this object first. */
  writes?: ObjectRef;
}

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
  /** Its unit's own type has a `ready` hook for it, so what follows it waits for that hook. */
  hasOwnJudge?: boolean;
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

/** A chart that Helm only renders. Its objects are edited and then applied one by one, with no release. */
export interface RenderedChart extends Pick<Release, "name" | "namespace" | "chart" | "values"> {
  /** What edits the objects, in order. See `postRenderer`. */
  postRenderers: { name: string; args: Value }[];
}

export interface ChartStep extends StepBase, RenderedChart {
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
  /** The hook of this name looks at the live object and at the others of its kind, and may refuse the change. */
  | { type: "check"; hook: string; args?: Value }
);

/** The sections of the catalog. */
export type PluginKind = "workloads" | "operators" | "clusters" | "origins" | "stores" | "buckets";

/** How a random secret value is made. */
export interface Generate {
  length: number;
  special: boolean;
}

/** One component, such as a workload, an operator or a secret. A namespace's steps go to the cluster's. */
export interface Unit {
  id: string;
  kind: "cluster" | "bucket" | "namespace" | "operator" | "secret" | "workload";
  key: string;
  /** Its type in the catalog, whose hooks judge its objects. */
  plugin?: { kind: PluginKind; name: string };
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

/** A cluster that the user's own kubeconfig reaches, or the account of the pod that Pulumi runs in. */
export interface KubeContext {
  context?: string;
  /** A path, from the file that sets it. */
  kubeconfig?: string;
  inCluster?: boolean;
}

/** The way to a cluster, where that is known only at deployment. */
export interface ClusterAccess {
  /** Its text or its path. */
  kubeconfig: Value;
  /** Default: the kubeconfig's current one. */
  context?: Value;
  /** Only a change of this replaces the provider, and with it every object. */
  identifier: Value;
  /** The ids of what must be there before the first object is applied, and stay until the last is gone. */
  ready: string[];
  /** Whether to stop on meeting another cluster. One that the stack makes cannot be another. */
  pinned: boolean;
  /** The program that the kubeconfig runs. `installHint` is a clause such as "run `…`". */
  plugin?: { command: string; installHint: string };
}

export interface Plan {
  identity: Identity;
  /** A stack that puts nothing on Kubernetes needs none. */
  cluster?: { type: string; name: string };
  /** The way to the cluster is one of these two. */
  context?: KubeContext;
  access?: ClusterAccess;
  /** In the order of creation. */
  units: Unit[];
  /** The operators with `install: false`, whether or not anything needs them. */
  borrowed: string[];
  workloads: Record<string, WorkloadOutput>;
  outputs: ValueMap;
  warnings: Problem[];
}
