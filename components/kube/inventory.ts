// What a platform has deployed, as its stack's state tells it. Pulumi deletes exactly what is there and is no longer
// registered, so the state is the one list that is never behind.
import type { Path } from "../core/config/problems";
import { valueAt, type ValueMap } from "../core/config/values";
import { objectId, releaseRef, STACK_ID_STASH } from "../core/plan/names";
import type { ObjectRef, Unit } from "../core/plan/types";
import type { LiveMetadata } from "../core/plugins/live";
import { PIN } from "./pinned";

export interface StoredResource {
  urn: string;
  type: string;
  outputs?: ValueMap;
  /** A running program cannot see these two, so each component's record repeats them. */
  protect?: boolean;
  retainOnDelete?: boolean;
}

/** What becomes of a resource when the config no longer has it. `unprotected` is an explicit `protect: false`. */
export type Policy = "protected" | "retained" | "unprotected" | "ordinary";

/** The output in which a component keeps its `UnitRecord`, as JSON. A change of it is no change of the stack. */
export const RECORD = "record";

/** Stored in users' state: add keys, but change none. */
export interface UnitRecord extends Pick<Unit, "plugin"> {
  path: Path;
  /** The ids of its resources. */
  has: Partial<Record<Policy, string[]>>;
}

export interface Held extends StoredResource {
  /** As a step's id, for an object or a release. For any other resource, its Pulumi type and name. */
  id: string;
  /** `shared` is an object that belongs to no stack. */
  sort: "object" | "shared" | "release" | "other";
  ref?: ObjectRef;
  /** Its Pulumi name, without the platform's. */
  name: string;
  /** The class of its component, such as `HelmChart`. */
  component: string;
  /** Both are missing for what the first release deployed, and for what a killed run had just made. */
  unit?: Omit<UnitRecord, "has">;
  policy?: Policy;
}

/** Where two records disagree, as when a run stopped while a resource moved, the earlier of these holds. */
const CAUTION: Policy[] = ["protected", "ordinary", "unprotected", "retained"];

export class Inventory {
  private readonly held = new Map<string, Held>();
  /** By the component's name, without the platform's. */
  readonly records = new Map<string, UnitRecord>();
  private readonly stashes = new Map<string, unknown>();

  constructor(resources: StoredResource[], platform: string) {
    for (const resource of resources) {
      const { urn, type, outputs } = resource;
      const whole = nameIn(urn);
      const component = /slipway:index:(\w+)\$[^$]+$/.exec(urn.split("::")[2] ?? "")?.[1];
      if (whole !== platform && !whole.startsWith(`${platform}/`)) continue;
      const name = whole.slice(platform.length + 1);
      if (type.startsWith("slipway:")) {
        if (typeof outputs?.[RECORD] === "string") this.records.set(name, JSON.parse(outputs[RECORD]) as UnitRecord);
      } else if (type === "pulumi:index:Stash") this.stashes.set(name, outputs?.output);
      else if (component && !/^pulumi(-nodejs)?:/.test(type)) this.add({ ...resource, name, component });
    }
    for (const policy of CAUTION) {
      for (const { has, ...unit } of this.records.values()) {
        for (const held of (has[policy] ?? []).flatMap((id) => this.held.get(id) ?? []))
          if (!held.policy) Object.assign(held, { unit, policy });
      }
    }
  }

  get(id: string): Held | undefined {
    return this.held.get(id);
  }

  values(): Held[] {
    return [...this.held.values()];
  }

  get stackId(): string | undefined {
    return this.stashes.get(STACK_ID_STASH) as string | undefined;
  }

  /** What identified the cluster at the first deployment. */
  get pin(): unknown {
    return this.stashes.get(PIN);
  }

  private add(resource: Omit<Held, "id" | "sort">): void {
    const { type, name } = resource;
    const ref = refIn(type, name);
    // The other is a platform whose name starts with this one's.
    if (ref && !name.startsWith(`${ref.kind}/`)) return;
    const manager = metadataOf(resource)?.annotations?.["pulumi.com/patchFieldManager"];
    const isShared = manager?.startsWith("slipway-") === true;
    const sort = !ref ? "other" : type === RELEASE ? "release" : isShared ? "shared" : "object";
    const id = ref ? objectId(ref) : otherId(type, name);
    this.held.set(id, { ...resource, id, sort, ref });
  }
}

const RELEASE = "kubernetes:helm.sh/v3:Release";

export function otherId(type: string, name: string): string {
  return `${type}/${name}`;
}

export function nameIn(urn: string): string {
  return urn.split("::").slice(3).join("::");
}

/** An object's metadata as Pulumi last saw it. */
export function metadataOf({ outputs }: StoredResource): LiveMetadata | undefined {
  return valueAt(outputs, ["metadata"]) as LiveMetadata | undefined;
}

/** The name is read from the URN, because any output may be encrypted. */
function refIn(type: string, pulumiName: string): ObjectRef | undefined {
  const [, apiVersion, kind] = /^kubernetes:(?:core\/)?(.+):(\w+)$/.exec(type) ?? [];
  if (!apiVersion || !kind) return undefined;
  const [name = "", namespace] = pulumiName.split("/").slice(1).reverse();
  return type === RELEASE ? releaseRef(namespace ?? "", name) : { apiVersion, kind, namespace, name };
}
