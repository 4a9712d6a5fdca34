// Which of a stack's resources hold data, inside charts too.
import { parse } from "yaml";
import { coreRef, describeObject, kindOf, refOf } from "../../core/plan/names";
import type { Manifest, ObjectRef } from "../../core/plan/types";
import { holdsData, type MergedHooks } from "../../core/plugins/hooks";
import { decodeRecord } from "../helm-record";
import type { Held } from "../inventory";
import type { LiveObjects } from "../survey/live-objects";
import { describe, hooksOf, isUnprotected, pluginOf, type GateContext } from "./context";

/** Names the protected data that would go with this resource. Empty if there is none. */
export async function protectedData(held: Held, context: GateContext): Promise<string[]> {
  const { ref, sort, policy } = held;
  const { objects, catalog } = context;
  if (policy === "protected") return [describe(held)];
  if (!objects || !ref || isUnprotected(held, context)) return [];
  if (sort === "release") {
    const data = await dataInRelease(objects, ref, hooksOf(held, context));
    return data.map((object) => describeObject(refOf(object)));
  }
  if (policy !== undefined) return [];
  // There is no record, so go by the object. Pulumi has a flag on what a type with settings of its own protects.
  const isUsersOwn = catalog.workloads.get(pluginOf(held, context)?.name ?? "")?.openEnded === true;
  const hooks = hooksOf(held, context);
  if (!isUsersOwn || !(kindOf(ref) in hooks.holdsData)) return [];
  const live = await objects.read(ref);
  return live && holdsData({ ...(live as object), ...ref } as unknown as Manifest, hooks) ? [describe(held)] : [];
}

/** The objects of a release that hold data and are in the cluster, as its chart wrote them. */
export async function dataInRelease(objects: LiveObjects, release: ObjectRef, hooks: MergedHooks): Promise<Manifest[]> {
  const record = await objects.find(release);
  if (!record) return [];
  // After a failed upgrade, the cluster still has what the last good revision made.
  const records = record.labels?.status === "deployed" ? [record] : await objects.history(release);
  const lastGood = records.findIndex(({ labels }) => labels?.status === "deployed");
  const kinds = new RegExp(
    `\\b(${Object.keys(hooks.holdsData)
      .map((kind) => kind.split(".")[0])
      .join("|")})\\b`,
  );
  const found = new Map<string, Manifest>();
  for (const { name } of (lastGood < 0 ? records : records.slice(0, lastGood + 1)).reverse()) {
    const stored = (await objects.read(coreRef("Secret", release.namespace, name)))?.data?.release;
    const documents = (stored ? (decodeRecord(stored).manifest ?? "") : "").split(/^---.*$/m);
    const parsed = documents
      .filter((text) => kinds.test(text) && !/^kind: CustomResourceDefinition/m.test(text))
      .map((text) => parse(text, { logLevel: "silent", uniqueKeys: false }) as Manifest | null)
      .flatMap((object) => (object?.kind === "List" ? (object.items as Manifest[]) : (object ?? [])));
    for (const object of dataAmong(parsed, hooks)) {
      const isGlobal = (await objects.api.kind(object))?.namespaced === false;
      const namespace = isGlobal ? undefined : object.metadata.namespace || release.namespace;
      const placed = { ...object, metadata: { ...object.metadata, namespace } };
      const key = describeObject(refOf(placed));
      if (!found.has(key) && (await objects.find(refOf(placed)))) found.set(key, placed);
    }
  }
  return [...found.values()];
}

/** A hook is no part of its release, and is not deleted with it. */
export function dataAmong(rendered: Manifest[], hooks: MergedHooks): Manifest[] {
  return rendered.filter(
    (object) =>
      object.apiVersion &&
      object.metadata?.name &&
      !object.metadata.annotations?.["helm.sh/hook"] &&
      holdsData(object, hooks),
  );
}
