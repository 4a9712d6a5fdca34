// File and bucket backends rewrite all state twice for each step, so the time grows with the square of a stack's size.
// Many new objects are therefore held back from an ordinary pass, and then added in one that saves only at its end.
// A kill loses that pass's record, so it adds nothing that a rerun could not find again by name and label.
import { placeholders, type Value } from "../../components/core/config/values";
import { objectId, STACK_PLATFORM } from "../../components/core/plan/names";
import { bodyOf } from "../../components/core/plan/objects";
import type { Plan, Unit } from "../../components/core/plan/types";
import { nameIn, ownedObjectOf, type State } from "./state";

/** Low for a local disk, where the extra pass can cost a few seconds, since each checkpoint to a bucket is an upload. */
export const MANY = 40;

export interface Pass {
  /** `core` is all but what is held back; `values` adds its generated values, which reach no cluster yet. */
  makes: "core" | "values" | "all";
  isRecorded: boolean;
}

/** None, where one ordinary `up` is the quickest way. */
export function passesFor(plan: Plan, state: State): Pass[] {
  const held = [...heldBack(plan, state)];
  if (held.flatMap(({ steps }) => steps).length < MANY) return [];
  const last: Pass = { makes: "all", isRecorded: false };
  return held.flatMap(generatedBy).length < MANY
    ? [{ makes: "values", isRecorded: true }, last]
    : [{ makes: "core", isRecorded: true }, { makes: "values", isRecorded: false }, last];
}

/** What a pass before the last registers. It holds all that the state has and the plan keeps, so it deletes no more. */
export function unitsOf({ makes }: Pass, plan: Plan, state: State): Unit[] {
  const held = heldBack(plan, state);
  const stored = new Set(state.resources.map(({ urn }) => nameIn(urn)));
  return plan.units.flatMap((unit) => {
    if (!held.has(unit)) return [unit];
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
  // Only their tool knows which objects these make.
  const rendering = units.filter((unit) => unit.steps.some(({ type }) => type === "chart" || type === "kustomize"));
  const rendered = new Set(rendering.map(componentName));
  return resources.some((resource) => {
    if (resource.type.startsWith("slipway:")) return !components.has(nameIn(resource.urn));
    const object = ownedObjectOf(resource);
    return object && !steps.has(objectId(object)) && !rendered.has(nameIn(resource.parent ?? ""));
  });
}

/** The units that are new, are made of plain objects, and are needed by no others. */
function heldBack({ units, outputs }: Plan, state: State): Set<Unit> {
  // Pulumi deletes last, and an earlier pass would delete before what takes its place is there.
  if (dropsAny(units, state)) return new Set();

  const isNewAndPlain = ({ kind, steps }: Unit): boolean =>
    kind !== "cluster" &&
    steps.length > 0 &&
    steps.every((step) => step.type === "object" && !state.objects.has(step.id));
  const held = new Set(units.filter(isNewAndPlain));

  const byId = new Map(units.map((unit) => [unit.id, unit]));
  const byStep = new Map(units.flatMap((unit) => unit.steps.map(({ id }) => [id, unit] as const)));
  const bySecret = new Map(units.map((unit) => [unit.kind === "secret" ? unit.key : unit.name, unit]));
  const readBy = (value: Value): (Unit | undefined)[] =>
    placeholders(value).flatMap(({ source }) => {
      if (source.type === "secret" || source.type === "generated") return [bySecret.get(source.name)];
      if (source.type === "revision") return source.steps.map((id) => byStep.get(id));
      return source.type === "live" ? [byStep.get(source.after ?? "")] : [];
    });

  // A set's iterator also visits what is added on the way.
  const kept = new Set([...units.filter((unit) => !held.has(unit)), ...readBy(outputs)]);
  for (const unit of kept) {
    if (!unit) continue;
    held.delete(unit);
    const values = [...unit.steps.map(bodyOf), ...Object.values(unit.secretValues ?? {})] as Value;
    for (const needed of [...unit.dependsOn.map((id) => byId.get(id)), ...readBy(values)]) kept.add(needed);
  }
  return held;
}
