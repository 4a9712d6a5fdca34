// Puts the gate before an `up`. What is known to leave is checked before anything changes. Once all is registered, the
// check is made again, on exactly what Pulumi is about to delete, which it does only after the program has ended.
import * as pulumi from "@pulumi/pulumi";
import { passwordName } from "../core/plan/names";
import type { Plan, Step } from "../core/plan/types";
import { checkGate, type GateContext } from "../kube/gate";
import { letGo } from "../kube/gate/let-go";
import { asHeld, intendedBy, orphansOf } from "../kube/gate/unrecorded";
import type { Held, Intended } from "../kube/inventory";
import { allChecks } from "../kube/survey";
import { cloudName } from "./cloud";

type Context = GateContext & { plan: Plan };

/** The id that a step's resource has in the inventory. */
export function heldId(step: Step): string {
  return step.type === "cloud" ? cloudName(step) : step.id;
}

/** Gives what this run may make, and what earlier runs have made, that the state does not have. */
export async function checkBefore(context: Context): Promise<Intended[]> {
  const { plan, inventory } = context;
  const planned = idsOf(plan);
  // The plan does not list the objects of a chart or a kustomization that is applied without a release.
  const rendering = plan.units.filter(({ steps }) =>
    steps.some(({ type }) => type === "chart" || type === "kustomize"),
  );
  const mayStay = ({ sort, unit, component }: Held): boolean =>
    sort === "object" && rendering.some((one) => (unit ? one.name === unit.name : one.component === component));
  const leaving = inventory.values().filter((held) => !planned.has(held.id) && !mayStay(held));
  const orphans = await orphansIn(context, (id) => planned.has(id));
  await checkGate([...leaving, ...orphans.map(asHeld)], context);
  return [...orphans, ...intendedBy(plan, inventory)];
}

export async function checkAfter(context: Context, isRegistered: (id: string) => boolean): Promise<void> {
  const planned = idsOf(context.plan);
  const isKept = (id: string): boolean => planned.has(id) || isRegistered(id);
  const orphans = (await orphansIn(context, isKept)).map(asHeld);
  const leaving = [...context.inventory.values().filter(({ id }) => !isKept(id)), ...orphans];
  if (leaving.length === 0) return;
  await checkGate(leaving, context);
  if (!context.report.failed && !pulumi.runtime.isDryRun()) await letGo(leaving, context);
}

async function orphansIn(context: Context, isKept: (id: string) => boolean): Promise<Intended[]> {
  let orphans: Intended[] = [];
  await allChecks(context.report, [orphansOf(isKept, context).then((found) => (orphans = found))]);
  return orphans;
}

function idsOf({ units }: Plan): Set<string> {
  return new Set(
    units.flatMap((unit) => [
      ...unit.steps.map(heldId),
      ...Object.entries(unit.secretValues ?? {}).flatMap(([key, one]) =>
        "generate" in one ? passwordName(unit, key) : [],
      ),
    ]),
  );
}
