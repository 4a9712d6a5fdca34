// Makes a release's CRDs and Namespaces outlive it. Helm spares what has the annotation `helm.sh/resource-policy: keep`.
// An uninstall looks for that in the newest record, and an upgrade or a rollback on the live object, so both get it.
import { refOf } from "../core/plan/names";
import type { Manifest } from "../core/plan/types";
import type { ClusterApi } from "./api";
import { documentsOf, isShared, manifestFrom, withAnnotations } from "./helm-manifest";
import { currentAmong, readRecord, recordsOf, writeRecord, type ReleaseName } from "./helm-record";
import { unlessForbidden } from "./readiness/snapshot";

export const POLICY = "helm.sh/resource-policy";
export const KEEP = { [POLICY]: "keep" };

/**
 * Call it before Helm upgrades or uninstalls a release, and after it has written a revision, which lacks the annotation.
 * What `isLeaving` is also taken out of the record, because Helm cannot roll back to an object that an upgrade spared.
 */
export async function keepShared(
  api: ClusterApi,
  release: ReleaseName,
  isLeaving: (object: Manifest) => boolean = () => false,
): Promise<void> {
  const records = await recordsOf(api, release);
  for (const secret of new Set([records[0], currentAmong(records)])) {
    const record = await readRecord(api, secret);
    if (!secret || !/\b(CustomResourceDefinition|Namespace)\b/.test(record?.manifest ?? "")) continue;
    const documents = documentsOf(record?.manifest);
    const shared = documents.filter(({ object }) => isShared(object));
    const leaving = shared.filter(({ object }) => isLeaving(object));
    const unmarked = shared.filter(({ object }) => object.metadata.annotations?.[POLICY] !== KEEP[POLICY]);
    if (leaving.length + unmarked.length === 0) continue;

    // The record comes last, so that a run that is killed here is made up for by the next.
    const patch = { metadata: { annotations: KEEP } };
    await Promise.all(
      unmarked.map(({ object }) => api.patch(refOf(object), "merge-patch+json", patch).catch(unlessForbidden)),
    );
    const staying = documents.filter((one) => !leaving.includes(one));
    const manifest = manifestFrom(staying.map((one) => (unmarked.includes(one) ? withAnnotations(one, KEEP) : one)));
    await writeRecord(api, secret, { ...record, manifest });
  }
}
