// What Slipway itself does with what leaves a stack, once the gate has passed and before Pulumi deletes anything.
import { setTimeout as sleep } from "node:timers/promises";
import { isMarker, releaseMarker } from "../../core/plan/charts";
import { describeObject, objectId, releaseRef, STACK_LABEL } from "../../core/plan/names";
import type { ObjectRef } from "../../core/plan/types";
import type { ClusterApi } from "../api";
import { recordsOf } from "../helm-record";
import { wasInterrupted } from "../interrupted-release";
import type { Held } from "../inventory";
import { keepShared } from "../keep-shared";
import { isOwnedBy, STACK_ID, URN } from "../ownership";
import { allChecks } from "../survey";
import { pathOf, type GateContext } from "./context";

const POLL_MS = 250;
const DELETE_TIMEOUT_MS = 10 * 60_000;

export async function letGo(leaving: Held[], context: GateContext): Promise<void> {
  const api = context.objects?.api;
  if (!api) return;
  const retained = leaving.filter(({ policy, sort }) => policy === "retained" && sort === "object");
  const deleted = leaving.filter(({ policy }) => policy !== "retained");
  const releases = deleted.flatMap(({ sort, ref }) => (sort === "release" && ref ? [{ namespace: "", ...ref }] : []));
  await allChecks(context.report, [
    ...releases.map((release) => keepShared(api, release)),
    ...retained.map(async ({ ref }) => ref && giveUp(api, ref, context)),
    ...deleted.map((held) => warnOfUnrecordedRelease(held, context)),
  ]);
  if (!context.report.failed) await allChecks(context.report, [prune(api, deleted, context)]);
}

/** Takes the stack's marks off an object, unless it is another's by now. A marker is nothing but such marks. */
async function giveUp(api: ClusterApi, ref: ObjectRef, { objects, owner }: GateContext): Promise<void> {
  const live = await objects?.find(ref);
  if (!live || !isOwnedBy(live, ref, owner)) return;
  if (isMarker(ref.name)) return api.delete(ref, live.uid);
  const metadata = { uid: live.uid, labels: { [STACK_LABEL]: null }, annotations: { [URN]: null, [STACK_ID]: null } };
  await api.patch(ref, "merge-patch+json", { metadata }, { fieldManager: "slipway-release" });
}

/** A killed run may have begun a release that Pulumi does not know. Only Helm can take that apart. */
async function warnOfUnrecordedRelease(held: Held, context: GateContext): Promise<void> {
  const { objects, inventory, owner, report } = context;
  const { ref: markerRef } = held;
  if (!objects || markerRef?.kind !== "ConfigMap" || !isMarker(markerRef.name)) return;
  const { namespace = "" } = markerRef;
  const name = markerRef.name.slice(releaseMarker({ namespace, name: "" }).name.length);
  if (inventory.get(objectId(releaseRef(namespace, name)))) return;
  const [[record], marker] = await Promise.all([recordsOf(objects.api, { namespace, name }), objects.find(markerRef)]);
  if (!wasInterrupted({ record, marker, markerRef }, owner)) return;
  const way = `remove it with \`helm uninstall ${name} --namespace ${namespace}\``;
  report.warn(pathOf(held, context), `an interrupted run began its Helm release, which is left in place; ${way}`);
}

/** Deletes what a killed run made and Pulumi does not know, dependents first, and waits until each is gone. */
async function prune(api: ClusterApi, leaving: Held[], { owner, report }: GateContext): Promise<void> {
  const orphans = leaving.flatMap(({ ref, depth }) => (ref && depth !== undefined ? [{ ...ref, depth }] : []));
  const ours = async (refs: ObjectRef[]): Promise<(ObjectRef & { uid?: string })[]> => {
    const found = await Promise.all(refs.map(async (ref) => ({ ref, live: (await api.get(ref))?.metadata })));
    return found.flatMap(({ ref, live }) => (isOwnedBy(live, ref, owner) ? [{ ...ref, uid: live?.uid }] : []));
  };
  for (const depth of [...new Set(orphans.map((one) => one.depth))].sort((a, b) => b - a)) {
    let left = await ours(orphans.filter((one) => one.depth === depth));
    await Promise.all(left.map((one) => api.delete(one, one.uid)));
    for (const deadline = Date.now() + DELETE_TIMEOUT_MS; (left = await ours(left)).length > 0; await sleep(POLL_MS)) {
      if (Date.now() < deadline) continue;
      const message = `${left.map(describeObject).join(", ")}, left by an interrupted deployment, cannot be deleted; see to its finalizers, and run this again`;
      return report.error(["cluster"], message);
    }
  }
}
