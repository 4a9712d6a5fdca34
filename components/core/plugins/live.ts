// What hooks see of a cluster. `kube/` implements it.
import type { ObjectRef } from "../plan/types";

export interface LiveMetadata {
  name: string;
  namespace?: string;
  uid?: string;
  resourceVersion?: string;
  generation?: number;
  creationTimestamp?: string;
  deletionTimestamp?: string;
  ownerReferences?: { uid: string }[];
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  finalizers?: string[];
  managedFields?: { manager?: string; operation?: string; fieldsV1?: Record<string, unknown> }[];
}

export interface LiveObject {
  metadata: LiveMetadata;
  data?: Record<string, string>;
}

export interface ServedKind {
  name: string;
  kind: string;
  namespaced: boolean;
}

/** One container's log. With `previous`, that of its run before the last restart. */
export interface LogSource {
  namespace: string;
  pod: string;
  container?: string;
  previous?: boolean;
}

export interface Condition {
  type: string;
  status: string;
  reason?: string;
  message?: string;
  observedGeneration?: number;
  lastTransitionTime?: string;
}

export interface Live<Spec = object, Status = object> {
  metadata: LiveMetadata;
  spec?: Spec;
  status?: Status & { conditions?: Condition[]; observedGeneration?: number };
}

export type Collection = Omit<ObjectRef, "name">;
export type Query = Record<string, string>;
export type PatchFormat = "json-patch+json" | "merge-patch+json" | "apply-patch+yaml";

/** The calls that a hook may make. */
export interface HookApi {
  /** The metadata of every object of one kind, in one namespace or in all. */
  list(collection: Collection, query?: Query): Promise<LiveMetadata[]>;
  /** Whole objects, where `list` gives only their metadata. */
  listWhole<Item = LiveObject>(collection: Collection, query?: Query): Promise<Item[]>;
  get<Item extends LiveObject = LiveObject>(ref: ObjectRef): Promise<Item | undefined>;
  /** Undefined if there is no such pod. `query` takes the API's options, such as `tailLines`. */
  log(source: LogSource, query?: Query): Promise<string | undefined>;
  /** Undefined if there is no such object. */
  patch<Item = LiveObject>(ref: ObjectRef, format: PatchFormat, body: object, query?: Query): Promise<Item | undefined>;
  /**
   * Deletes an object, without waiting until it is gone. With `uid`, a newer object of the same name is not deleted.
   */
  delete(ref: ObjectRef, uid?: string): Promise<void>;
  /** The time by the cluster's clock, in milliseconds. This machine's own may be off. */
  now(): number;
}

/** The cluster at one moment. Each kind is listed once for each namespace, however many ask. */
export interface ClusterView {
  readonly api: HookApi;
  list<Item extends Live = Live>(collection: Collection): Promise<Item[]>;
  get<Item extends Live = Live>(ref: ObjectRef): Promise<Item | undefined>;
  /** Calls `read` once for each key, and caches the result. */
  once<Result>(key: string, read: () => Promise<Result>): Promise<Result>;
}
