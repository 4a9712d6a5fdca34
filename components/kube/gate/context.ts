import type { Path, Report } from "../../core/config/problems";
import { describeObject } from "../../core/plan/names";
import type { Plan, Unit } from "../../core/plan/types";
import type { Catalog } from "../../core/plugins/catalog";
import type { MergedHooks } from "../../core/plugins/hooks";
import type { Held, Inventory } from "../inventory";
import type { Owner } from "../ownership";
import type { LiveObjects } from "../survey/live-objects";

/** What each check of the gate is given. */
export interface GateContext {
  /** Undefined where there is no cluster to look at. */
  objects?: LiveObjects;
  owner: Owner;
  inventory: Inventory;
  catalog: Catalog;
  report: Report;
  /** Undefined for a `destroy`. */
  plan?: Plan;
}

/** The unit that has made a resource, if the plan still has it. */
export function unitOf({ unit }: Held, { plan }: GateContext): Unit | undefined {
  return unit && plan?.units.find(({ name }) => name === unit.name);
}

/** The config entry that has made a resource. Without a record, only its section is known. */
export function pathOf(held: Held, context: GateContext): Path {
  const section = { Operator: "operators", Secret: "secrets", Bucket: "buckets", Cluster: "cluster" }[held.component];
  return unitOf(held, context)?.path ?? held.unit?.path ?? [section ?? "workloads"];
}

export function pluginOf({ unit, component }: Held, { catalog }: GateContext): Unit["plugin"] {
  if (unit) return unit.plugin;
  const name = catalog.workloads.values().find((type) => type.component === component)?.name;
  return name === undefined ? undefined : { kind: "workloads", name };
}

export function hooksOf(held: Held, context: GateContext): MergedHooks {
  return context.catalog.hooksFor({ plugin: pluginOf(held, context) });
}

/** Whether `protect: false` is in force for it: it was deployed so, or Pulumi has no flag on it and the config says so. */
export function isUnprotected(held: Held, context: GateContext): boolean {
  // An operator has no `protect`, and keeps its data in the objects that it serves.
  if (held.policy === "unprotected" || held.component === "Operator") return true;
  return held.policy !== "protected" && unitOf(held, context)?.unprotected === true;
}

export function describe({ ref, sort, name }: Held): string {
  return ref ? `${sort === "release" ? "Helm " : ""}${describeObject(ref)}` : name.replace("/", " ");
}

/** As in "A, B and 3 more". */
export function someOf(names: string[]): string {
  const [first, second, ...rest] = names;
  if (rest.length > 0) return `${first}, ${second} and ${rest.length} more`;
  return second === undefined ? (first ?? "") : `${first} and ${second}`;
}
