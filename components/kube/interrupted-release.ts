// Helm cannot take up what a killed run began, and a program cannot see what Pulumi has recorded. So a release's marker
// says when a run is at work on it, and a release that was left half-way is marked as failed, which Helm can both
// install over and upgrade.
import { coreRef } from "../core/plan/names";
import type { ObjectRef } from "../core/plan/types";
import type { LiveMetadata } from "../core/plugins/live";
import type { ClusterApi } from "./api";
import { decodeRecord, encodeRecord } from "./helm-record";
import { isOwnedBy } from "./ownership";

/** On the marker, from before Helm installs or takes up the release until Pulumi has recorded that. */
export const UNRECORDED = "slipway/unrecorded";
/** On the marker, for good: the last revision that was interrupted. */
export const INTERRUPTED = "slipway/interrupted-revision";

// Not the marker's own manager, whose next apply would drop these annotations.
const fieldManager = "slipway-recovery";

export interface LiveRelease {
  /** Helm's newest record of it. */
  record?: LiveMetadata;
  marker?: LiveMetadata;
  markerRef: ObjectRef;
}

export function isUnderWay(record: LiveMetadata | undefined): boolean {
  return /^(pending-|uninstalling$)/.test(record?.labels?.status ?? "");
}

/**
 * Whether a run of this platform left the release half-way. That run is over, as this one holds the stack's lock.
 * No lock holds back `helm` itself, so what it wrote last is never taken for that.
 */
export function wasInterrupted({ record, marker, markerRef }: LiveRelease, label: string, platform: string): boolean {
  if (!record || !isOwnedBy(marker, markerRef, label, platform)) return false;
  return (isUnderWay(record) || marker?.annotations?.[UNRECORDED] !== undefined) && isPulumis(record);
}

function isPulumis({ managedFields = [] }: LiveMetadata): boolean {
  const writer = managedFields.find(({ fieldsV1 }) => {
    const metadata = fieldsV1?.["f:metadata"] as { "f:labels"?: Record<string, unknown> } | undefined;
    return metadata?.["f:labels"]?.["f:status"] !== undefined;
  })?.manager;
  return writer === fieldManager || writer?.startsWith("pulumi") === true;
}

/** A null removes the annotation. False if the marker is not there. */
export async function annotate(
  api: ClusterApi,
  marker: ObjectRef,
  annotations: Record<string, string | null>,
): Promise<boolean> {
  return (await api.patch(marker, "merge-patch+json", { metadata: { annotations } }, { fieldManager })) !== undefined;
}

/** The API server refuses this if anyone has written the record since the survey. Its values stay in this process. */
export async function markFailed(api: ClusterApi, { namespace, name, resourceVersion }: LiveMetadata): Promise<void> {
  const ref = coreRef("Secret", namespace, name);
  const stored = (await api.get(ref))?.data?.release;
  if (stored === undefined) return;
  const patch = { metadata: { resourceVersion, labels: { status: "failed" } }, data: { release: asFailed(stored) } };
  await api.patch(ref, "merge-patch+json", patch, { fieldManager });
}

function asFailed(stored: string): string {
  const record = decodeRecord(stored);
  return encodeRecord({ ...record, info: { ...record.info, status: "failed", description: "Interrupted" } });
}
