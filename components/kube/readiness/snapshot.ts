import { objectId } from "../../core/plan/names";
import type { ObjectRef } from "../../core/plan/types";
import type { ClusterView, Collection, Live } from "../../core/plugins/live";
import { ApiError, type ClusterApi } from "../api";

/** The cluster at one moment. Each kind is listed once for each namespace, however many ask. */
export class Snapshot implements ClusterView {
  private readonly known = new Map<string, Promise<unknown>>();

  constructor(readonly api: ClusterApi) {}

  async list<Kind extends Live = Live>(collection: Collection): Promise<Kind[]> {
    return [...(await this.byName(collection)).values()] as Kind[];
  }

  async get<Kind extends Live = Live>(ref: ObjectRef): Promise<Kind | undefined> {
    // A cluster-wide kind, such as CRDs, may be too large to list.
    if (ref.namespace === undefined) return this.once(objectId(ref), () => this.api.get<Kind>(ref));
    return (await this.byName(ref)).get(ref.name) as Kind | undefined;
  }

  /** What `read` gives, read once for each key. */
  once<Result>(key: string, read: () => Promise<Result>): Promise<Result> {
    const result = this.known.get(key) ?? read();
    this.known.set(key, result);
    return result as Promise<Result>;
  }

  private byName({ apiVersion, kind, namespace }: Collection): Promise<Map<string, Live>> {
    return this.once(`${apiVersion} ${kind} ${namespace}`, async () => {
      const items = await this.api.listWhole<Live>({ apiVersion, kind, namespace });
      return new Map(items.map((item) => [item.metadata.name, item]));
    });
  }
}

/** Turns a 403 into undefined. It is for a read that only adds detail, and that a user need not have the right to. */
export function unlessForbidden(error: unknown): undefined {
  if (error instanceof ApiError && error.status === 403) return undefined;
  throw error;
}
