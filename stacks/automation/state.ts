// Reads the output of `pulumi stack export`.

import { GUARD, objectId, STACK_PLATFORM } from "../../components/core/plan/names";
import type { ObjectRef } from "../../components/core/plan/types";
import { isGateOf, nameIn, UNRECORDED_OBJECTS } from "../../components/kube/inventory";
import type { Engine } from "./engine";

export { nameIn };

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
  /** The operations that were in progress when a run was killed. */
  readonly pending: NonNullable<Deployment["pending_operations"]>;
  /** The ids of the Kubernetes objects in the state. */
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

  /** Finds one of the platform's bookkeeping resources by name, such as the guard or the pinned cluster UID. */
  stash(name: string): StoredResource | undefined {
    return this.resources.find(({ urn }) => nameIn(urn) === `${STACK_PLATFORM}/${name}`);
  }

  /** What was being created when a run was killed. Inputs are left out, as they may be large. */
  get creating(): StoredResource[] {
    const pending = this.pending.filter(({ type }) => type === "creating");
    return pending.map(({ resource: { inputs, ...resource } }) => resource);
  }

  /** The id of a `deploy` whose last pass has not ended. */
  get unfinishedRun(): string | undefined {
    const stored = this.stash(UNRECORDED_OBJECTS)?.inputs?.input;
    return typeof stored === "string" ? (JSON.parse(stored) as { run: string }).run : undefined;
  }

  get isProtected(): boolean {
    return this.resources.some(({ protect }) => protect);
  }

  /**
   * Whether the state may list objects that a killed run has deleted or changed. `destroy` first deletes the guard, a
   * marker resource, so a missing guard is the sign of an interrupted `destroy`.
   */
  get mayBeStale(): boolean {
    return this.objects.size > 0 && (!this.stash(GUARD) || this.pending.some(({ type }) => type !== "creating"));
  }
}

/**
 * The Kubernetes object behind a resource, or undefined for anything else, such as a Helm release. The name is read
 * from the URN, because any input may be encrypted.
 */
export function objectOf({ urn, type }: StoredResource): ObjectRef | undefined {
  const [, apiVersion, kind] = /^kubernetes:(?!helm\.sh\/)(?:core\/)?(.+):(\w+)$/.exec(type) ?? [];
  if (!apiVersion || !kind) return undefined;
  const [name = "", namespace] = nameIn(urn).split("/").slice(2).reverse();
  return { apiVersion, kind, namespace, name };
}

/** Like `objectOf`, but skips retained objects, such as namespaces and CRDs, which no stack owns. */
export function ownedObjectOf(resource: StoredResource): ObjectRef | undefined {
  return resource.retainOnDelete ? undefined : objectOf(resource);
}

export function isGate(resource: StoredResource): boolean {
  return isGateOf(STACK_PLATFORM, resource);
}

export function isRelease({ type }: StoredResource): boolean {
  return type === "kubernetes:helm.sh/v3:Release";
}

/**
 * Whether only the state can find this resource again, as for a Helm release or a cloud resource. A Kubernetes object
 * can be found by its name and label.
 */
export function needsCheckpoint(resource: StoredResource): boolean {
  return resource.custom === true && !objectOf(resource) && !/^(pulumi|pulumi-nodejs|random):/.test(resource.type);
}
