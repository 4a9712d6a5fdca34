// Splits a large deployment into several runs of `pulumi up`, called passes. File and bucket backends rewrite the whole
// state twice for each step, so the time grows with the square of a stack's size. New objects are therefore postponed
// to a last pass that skips checkpoints. If that pass is killed, none of it is in the state, so it may only create
// objects that a rerun can find again by name and label.
import { placeholders, type Value } from "../../components/core/config/values";
import { objectId, STACK_PLATFORM } from "../../components/core/plan/names";
import { bodyOf } from "../../components/core/plan/objects";
import type { Plan, Unit } from "../../components/core/plan/types";
import { nameIn, ownedObjectOf, type State } from "./state";

/**
 * The number of objects from which checkpoints are skipped. It suits a bucket, where each checkpoint is an upload. On a
 * local disk, the extra pass can cost a few seconds more than it saves.
 */
export const BULK_THRESHOLD = 40;

export interface Pass {
  /**
   * `core` registers everything that is not postponed. `values` adds the generated secret values of the postponed
   * units, but none of their objects. `all` registers the whole plan.
   */
  makes: "core" | "values" | "all";
  checkpoints: boolean;
}

/** Returns no passes when one ordinary `up` is quicker. */
export function passesFor(plan: Plan, state: State): Pass[] {
  const postponed = [...postponedUnits(plan, state)];
  if (postponed.flatMap(({ steps }) => steps).length < BULK_THRESHOLD) return [];
  const last: Pass = { makes: "all", checkpoints: false };
  return postponed.flatMap(generatedBy).length < BULK_THRESHOLD
    ? [{ makes: "values", checkpoints: true }, last]
    : [{ makes: "core", checkpoints: true }, { makes: "values", checkpoints: false }, last];
}

/**
 * The units that a `core` or `values` pass registers. They include everything that is in both the state and the plan,
 * so such a pass deletes nothing that the last pass would keep.
 */
export function unitsOf({ makes }: Pass, plan: Plan, state: State): Unit[] {
  const postponed = postponedUnits(plan, state);
  const stored = new Set(state.resources.map(({ urn }) => nameIn(urn)));
  return plan.units.flatMap((unit) => {
    if (!postponed.has(unit)) return [unit];
    const generated = generatedBy(unit);
    const isWanted = stored.has(componentName(unit)) || (makes === "values" && generated.length > 0);
    return isWanted ? [{ ...unit, steps: [], secretValues: Object.fromEntries(generated) }] : [];
  });
}

const componentName = ({ name }: Unit): string => `${STACK_PLATFORM}/${name}`;

function generatedBy({ secretValues = {} }: Unit): [string, NonNullable<Unit["secretValues"]>[string]][] {
  return Object.entries(secretValues).filter(([, entry]) => "generate" in entry);
}

function dropsAny(units: Unit[], { resources }: State): boolean {
  const components = new Set([STACK_PLATFORM, ...units.map(componentName)]);
  const steps = new Set(units.flatMap((unit) => unit.steps.map(({ id }) => id)));
  // The plan does not list the objects of a chart or a kustomization, so it cannot tell that one was dropped.
  const rendering = units.filter((unit) => unit.steps.some(({ type }) => type === "chart" || type === "kustomize"));
  const rendered = new Set(rendering.map(componentName));
  return resources.some((resource) => {
    if (resource.type.startsWith("slipway:")) return !components.has(nameIn(resource.urn));
    const object = ownedObjectOf(resource);
    return object && !steps.has(objectId(object)) && !rendered.has(nameIn(resource.parent ?? ""));
  });
}

/** The units that can wait for the last pass: they are new, hold only objects, and no earlier unit needs them. */
function postponedUnits({ units, outputs }: Plan, state: State): Set<Unit> {
  // Postpone nothing if the plan drops a resource: an early pass would delete it before its replacement exists.
  if (dropsAny(units, state)) return new Set();

  const isNewAndPlain = ({ kind, steps }: Unit): boolean =>
    kind !== "cluster" &&
    steps.length > 0 &&
    steps.every((step) => step.type === "object" && !state.objects.has(step.id));
  const postponed = new Set(units.filter(isNewAndPlain));

  const byId = new Map(units.map((unit) => [unit.id, unit]));
  const byStep = new Map(units.flatMap((unit) => unit.steps.map(({ id }) => [id, unit] as const)));
  const bySecret = new Map(units.map((unit) => [unit.kind === "secret" ? unit.key : unit.name, unit]));
  const readBy = (value: Value): (Unit | undefined)[] =>
    placeholders(value).flatMap(({ source }) => {
      if (source.type === "secret" || source.type === "generated") return [bySecret.get(source.name)];
      if (source.type === "revision") return source.steps.map((id) => byStep.get(id));
      return source.type === "live" ? [byStep.get(source.after ?? "")] : [];
    });

  // Follow dependencies transitively. A Set's iterator also visits the items that are added during the loop.
  const kept = new Set([...units.filter((unit) => !postponed.has(unit)), ...readBy(outputs)]);
  for (const unit of kept) {
    if (!unit) continue;
    postponed.delete(unit);
    const values = [...unit.steps.map(bodyOf), ...Object.values(unit.secretValues ?? {})] as Value;
    for (const needed of [...unit.dependsOn.map((id) => byId.get(id)), ...readBy(values)]) kept.add(needed);
  }
  return postponed;
}
