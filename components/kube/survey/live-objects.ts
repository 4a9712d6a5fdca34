// What is in the cluster before a run, read once for each kind and namespace.
import { coreRef, objectId, releaseRef } from "../../core/plan/names";
import type { ObjectRef } from "../../core/plan/types";
import type { LiveMetadata, LiveObject } from "../../core/plugins/live";
import type { ClusterApi } from "../api";
import { recordsAmong } from "../helm-record";
import { unlessForbidden } from "../readiness/snapshot";

export class LiveObjects {
  private readonly lists = new Map<string, Promise<Map<string, LiveMetadata>>>();
  private readonly wholeLists = new Map<string, Promise<LiveObject[]>>();
  private readonly reads = new Map<string, Promise<LiveObject | undefined>>();

  constructor(readonly api: ClusterApi) {}

  /** The metadata of the objects by name, listed once for each kind and namespace. */
  list({ apiVersion, kind, namespace }: ObjectRef): Promise<Map<string, LiveMetadata>> {
    const key = `${apiVersion} ${kind} ${namespace}`;
    const list =
      this.lists.get(key) ??
      this.api.list({ apiVersion, kind, namespace }).then((items) => new Map(items.map((item) => [item.name, item])));
    this.lists.set(key, list);
    return list;
  }

  /** Whole objects, listed once for each kind and namespace. Of a cluster-wide kind, it reads only this one. */
  async whole(ref: ObjectRef): Promise<LiveObject[]> {
    if (ref.namespace === undefined) return [(await this.api.get(ref)) ?? []].flat();
    const key = `${ref.apiVersion} ${ref.kind} ${ref.namespace}`;
    const list = this.wholeLists.get(key) ?? this.api.listWhole(ref);
    this.wholeLists.set(key, list);
    return list;
  }

  /** An object's metadata or, for a Helm release, that of its newest record. */
  async find(ref: ObjectRef): Promise<LiveMetadata | undefined> {
    if (ref.kind === "Namespace" && ref.apiVersion === "v1") {
      // An account with rights in one namespace may get that Namespace, but list none.
      const all = await this.list(ref).catch(unlessForbidden);
      return all ? all.get(ref.name) : (await this.read(ref))?.metadata;
    }
    if (objectId(ref) !== objectId(releaseRef(ref.namespace ?? "", ref.name)))
      return (await this.list(ref)).get(ref.name);
    return (await this.history(ref))[0];
  }

  /** A Helm release's records, newest first. */
  async history({ namespace, name }: ObjectRef): Promise<LiveMetadata[]> {
    return recordsAmong((await this.list(coreRef("Secret", namespace, ""))).values(), name);
  }

  /** One whole object. */
  read(ref: ObjectRef): Promise<LiveObject | undefined> {
    const read = this.reads.get(objectId(ref)) ?? this.api.get(ref);
    this.reads.set(objectId(ref), read);
    return read;
  }
}
