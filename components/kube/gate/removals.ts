// Checks each resource that a run would delete: is it still ours, does it hold data, does its type let it go?
import { formatPath, type Path } from "../../core/config/problems";
import { own } from "../../core/config/values";
import { operatorMarker, releaseMarker } from "../../core/plan/charts";
import { describeObject, kindOf, refOf, STACK_LABEL } from "../../core/plan/names";
import type { Manifest, ObjectRef } from "../../core/plan/types";
import type { Held } from "../inventory";
import { otherHolder, URN } from "../ownership";
import { allChecks } from "../survey";
import { describe, hooksOf, isUnprotected, pathOf, someOf, unitOf, type GateContext } from "./context";
import { contentsOf, protectedData } from "./data";

/** One config entry's resources that fail for the same reason. They share one error. */
interface Group {
  path: Path;
  first: Held;
  /** Whose they have become. Undefined for protected data. */
  whose?: string;
  names: string[];
}

type Fault = Pick<Group, "whose" | "names">;

export async function checkRemovals(leaving: Held[], context: GateContext): Promise<void> {
  const judged = new Map<Held, Fault>();
  const arrivals = arrivalsOf(context);
  const checks = leaving.map(async (held) => {
    if (held.sort === "shared" || held.policy === "retained") return;
    const { whose, names } = (await takenOf(held, context)) ?? { names: await protectedData(held, context) };
    if (names.length > 0) judged.set(held, { whose, names });
    // Its data has gone, but Pulumi would still refuse, and only after the other changes.
    else if (held.flagged) judged.set(held, { names: [describe(held)] });
    else await askType(held, arrivals, context);
  });
  await allChecks(context.report, checks);

  const groups = new Map<string, Group>();
  for (const first of leaving.filter((held) => judged.has(held))) {
    const { whose, names = [] } = judged.get(first) ?? {};
    const path = pathOf(first, context);
    const key = `${formatPath(path)} ${whose}`;
    const group = groups.get(key) ?? { path, first, whose, names: [] };
    groups.set(key, group);
    group.names.push(...names);
  }
  for (const group of groups.values()) context.report.error(group.path, refusal(group, context));
}

/** The object whose label says who owns a resource. A release has none, so its marker does. */
function labelledOf({ sort, ref, component }: Held): ObjectRef | undefined {
  if (sort !== "release" || !ref) return ref;
  return component === "Operator" ? operatorMarker(ref.name) : releaseMarker({ namespace: "", ...ref });
}

/** Finds that a resource has become another's or, for a release, that a stack has adopted one of its objects. */
async function takenOf(held: Held, { objects, owner }: GateContext): Promise<Fault | undefined> {
  const labelled = labelledOf(held);
  if (!objects || !held.ref || !labelled || !(await objects.find(held.ref))) return undefined;
  const live = await objects.find(labelled);
  const whose = live ? otherHolder(live, labelled, owner) : "is not Slipway's";
  if (whose) return { whose, names: [describe(held)] };
  const contents = held.sort === "release" ? await contentsOf(objects, held.ref) : [];
  const adopted = contents.filter(({ live }) => live.annotations?.[URN] !== undefined);
  const stack = adopted[0]?.live.labels?.[STACK_LABEL];
  const names = adopted.map(({ object }) => describeObject(refOf(object)));
  return stack === undefined ? undefined : { whose: `belongs to the stack ${stack}, outside its chart`, names };
}

function refusal({ path, first, whose, names }: Group, context: GateContext): string {
  const command = context.plan ? "up" : "destroy";
  const hasEntry = (unit: { path: Path }): boolean => formatPath(unit.path) === formatPath(path);
  const isGone = context.plan !== undefined && !unitOf(first, context) && !context.plan.units.some(hasEntry);
  const undo = !context.plan ? "" : isGone ? "put it back as it was" : "undo this change";
  const once = (setting: string): string => `${undo && `${undo} and `}run \`up\` once with \`${setting}\``;
  if (whose) {
    // That command takes the gate out of the state too, and only an `up` brings it back.
    const forget = `run \`pulumi state delete --force --target-dependents '${first.urn}'\``;
    const isHalfDestroyed = !context.plan && !context.inventory.hasGate;
    const way = isHalfDestroyed
      ? forget
      : first.component === "Cluster"
        ? `${forget}, and then \`up\``
        : once("retain: true");
    return `\`${command}\` would delete ${someOf(names)}, which now ${whose}; to leave it there, ${way}`;
  }
  const canRetain = !["Cluster", "Bucket"].includes(first.component);
  const ways = [
    isGone && canRetain && "to rename it, set `renamedFrom` on the new key",
    `to delete it on purpose, ${once("protect: false")}`,
    canRetain && "to keep it and give it up, do that with `retain: true`",
  ];
  return `\`${command}\` would delete ${someOf(names)}, which ${names.length > 1 ? "are" : "is"} protected; ${ways.filter(Boolean).join("; ")}`;
}

/** By `Kind.group`: the objects that this run creates. */
function arrivalsOf({ plan, inventory }: GateContext): Map<string, { object: Manifest; path: Path }[]> {
  const arrivals = new Map<string, { object: Manifest; path: Path }[]>();
  for (const step of plan?.units.flatMap(({ steps }) => steps) ?? []) {
    if (step.type !== "object" || inventory.get(step.id)) continue;
    const ofKind = arrivals.get(kindOf(step.manifest)) ?? [];
    arrivals.set(kindOf(step.manifest), ofKind);
    ofKind.push({ object: step.manifest, path: step.path });
  }
  return arrivals;
}

async function askType(held: Held, arrivals: ReturnType<typeof arrivalsOf>, context: GateContext): Promise<void> {
  const { ref } = held;
  const hook = ref && own(hooksOf(held, context).removal, kindOf(ref));
  const live = hook && (await context.objects?.whole(ref))?.find(({ metadata }) => metadata.name === ref.name);
  if (!ref || !hook || !live) return;
  const fault = hook({
    live: { apiVersion: ref.apiVersion, kind: ref.kind, ...(live as object) } as Manifest,
    path: pathOf(held, context),
    arriving: arrivals.get(kindOf(ref)) ?? [],
    unprotected: isUnprotected(held, context),
  });
  if (fault) context.report.error(fault.path, fault.message);
}
