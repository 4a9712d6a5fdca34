// What a stack's exported state says.

import { GATE, GUARD, objectId, STACK_PLATFORM } from "../../components/core/plan/names";
import type { ObjectRef } from "../../components/core/plan/types";
import type { Engine } from "./engine";

export interface StoredResource {
  urn: string;
  type: string;
  parent?: string;
  custom?: boolean;
  protect?: boolean;
  retainOnDelete?: boolean;
  inputs?: Record<string, string | { plaintext?: string } | undefined>;
  outputs?: { output?: string };
}

interface Deployment {
  resources?: StoredResource[];
  pending_operations?: { type: string; resource: StoredResource }[];
}

export class State {
  readonly resources: StoredResource[];
  /** What was under way when a run was killed. */
  readonly pending: NonNullable<Deployment["pending_operations"]>;
  /** The ids of its Kubernetes objects. */
  readonly objects: ReadonlySet<string>;

  constructor({ resources = [], pending_operations: pending = [] }: Deployment = {}) {
    this.resources = resources;
    this.pending = pending;
    this.objects = new Set(resources.flatMap((resource) => objectOf(resource) ?? []).map(objectId));
  }

  static async read(engine: Engine, stack: string, ...flags: string[]): Promise<State> {
    const exported = await engine.call(["stack", "export", "--stack", stack, ...flags]);
    return new State((JSON.parse(exported) as { deployment?: Deployment | null }).deployment ?? {});
  }

  /** One of the platform's own Stashes. */
  stash(name: string): StoredResource | undefined {
    return this.resources.find(({ urn }) => nameIn(urn) === `${STACK_PLATFORM}/${name}`);
  }

  get isProtected(): boolean {
    return this.resources.some(({ protect }) => protect);
  }

  /** Whether it may list objects that a killed run has deleted or changed. A `destroy` deletes the guard first. */
  get mayBeStale(): boolean {
    return this.objects.size > 0 && (!this.stash(GUARD) || this.pending.some(({ type }) => type !== "creating"));
  }
}

export function nameIn(urn: string): string {
  return urn.split("::").slice(3).join("::");
}

/** From the URN, as any input may be encrypted. A Helm release is no object. */
export function objectOf({ urn, type }: StoredResource): ObjectRef | undefined {
  const [, apiVersion, kind] = /^kubernetes:(?!helm\.sh\/)(?:core\/)?(.+):(\w+)$/.exec(type) ?? [];
  if (!apiVersion || !kind) return undefined;
  const [name = "", namespace] = nameIn(urn).split("/").slice(2).reverse();
  return { apiVersion, kind, namespace, name };
}

/** Namespaces and CRDs are nobody's, and Pulumi is told to retain them. */
export function ownedObjectOf(resource: StoredResource): ObjectRef | undefined {
  return resource.retainOnDelete ? undefined : objectOf(resource);
}

export function isGate({ urn, type }: StoredResource): boolean {
  return type.startsWith("pulumi-nodejs:") && nameIn(urn) === `${STACK_PLATFORM}/${GATE}`;
}

export function isRelease({ type }: StoredResource): boolean {
  return type === "kubernetes:helm.sh/v3:Release";
}

/** Whether it stands for something that could not be found again by name and label: a release, or a cloud's. */
export function needsRecord(resource: StoredResource): boolean {
  return resource.custom === true && !objectOf(resource) && !/^(pulumi|pulumi-nodejs|random):/.test(resource.type);
}
