import type { ClusterApi } from "../cluster/api";
import type { ObjectRef } from "../plan/types";
import type { Live } from "./verdict";

type Collection = Omit<ObjectRef, "name">;

/** The cluster at one moment. Each kind is listed once for each namespace, however many ask. */
export class Snapshot {
  private readonly lists = new Map<string, Promise<Map<string, Live>>>();

  constructor(readonly api: ClusterApi) {}

  async list<Kind extends Live = Live>(collection: Collection): Promise<Kind[]> {
    return [...(await this.byName(collection)).values()] as Kind[];
  }

  async get<Kind extends Live = Live>(ref: ObjectRef): Promise<Kind | undefined> {
    // A cluster-wide kind, such as CRDs, may be too large to list.
    if (ref.namespace === undefined) return this.api.get<Kind>(ref);
    return (await this.byName(ref)).get(ref.name) as Kind | undefined;
  }

  private byName({ apiVersion, kind, namespace }: Collection): Promise<Map<string, Live>> {
    const key = `${apiVersion} ${kind} ${namespace}`;
    const list =
      this.lists.get(key) ??
      this.api
        .listWhole<Live>({ apiVersion, kind, namespace })
        .then((items) => new Map(items.map((item) => [item.metadata.name, item])));
    this.lists.set(key, list);
    return list;
  }
}
