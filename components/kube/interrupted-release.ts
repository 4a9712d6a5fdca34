// Recovers a Helm release after a run was killed. Helm refuses to touch a release that is still pending, and a program
// cannot see whether Pulumi has recorded it in the state. So each run annotates the release's marker (an empty
// ConfigMap) while it works. The next run sees that, and marks the release as failed, which Helm can both install over
// and upgrade.
import { coreRef } from "../core/plan/names";
import type { ObjectRef } from "../core/plan/types";
import type { LiveMetadata } from "../core/plugins/live";
import type { ClusterApi } from "./api";
import { decodeRecord, encodeRecord } from "./helm-record";
import { isOwnedBy, type Owner } from "./ownership";

/** The marker has this annotation from before Helm installs or resumes the release until it is in Pulumi's state. */
export const UNRECORDED = "slipway/unrecorded";
/** The marker keeps the last revision that was interrupted in this annotation, which is never removed. */
export const INTERRUPTED = "slipway/interrupted-revision";

// This differs from the manager that applies the marker, whose next apply would otherwise drop these annotations.
const fieldManager = "slipway-recovery";

export interface LiveRelease {
  /** Helm's newest record of the release. */
  record?: LiveMetadata;
  marker?: LiveMetadata;
  markerRef: ObjectRef;
}

export function isUnderWay(record: LiveMetadata | undefined): boolean {
  return /^(pending-|uninstalling$)/.test(record?.labels?.status ?? "");
}

/**
 * Whether a run of this platform left the release half-way. That run is over, as this one holds the stack's lock.
 * A user's own `helm` command takes no such lock and may still be running, so a record that it wrote never counts.
 */
export function wasInterrupted({ record, marker, markerRef }: LiveRelease, owner: Owner): boolean {
  if (!record || !isOwnedBy(marker, markerRef, owner)) return false;
  return (isUnderWay(record) || marker?.annotations?.[UNRECORDED] !== undefined) && isWrittenByPulumi(record);
}

function isWrittenByPulumi({ managedFields = [] }: LiveMetadata): boolean {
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

/** Sets a record's status to `failed`. The API server refuses this if anyone has changed it since the survey. */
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
