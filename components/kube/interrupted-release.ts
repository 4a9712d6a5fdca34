// Recovers a Helm release after a run was killed. Helm refuses to touch a release that is still pending, and a program
// cannot see whether Pulumi has recorded it in the state. So each run annotates the release's marker (an empty
// ConfigMap) while it works. The next run sees that, and marks the release as failed, which Helm can both install over
// and upgrade.
import { coreRef } from "../core/plan/names";
import type { ObjectRef } from "../core/plan/types";
import type { LiveMetadata } from "../core/plugins/live";
import type { ClusterApi } from "./api";
import { encodeRecord, readRecord } from "./helm-record";
import { isOwnedBy, type Owner } from "./ownership";

/** The marker has this annotation from before Helm installs or resumes the release until it is in Pulumi's state. */
export const UNRECORDED = "slipway/unrecorded";
/** The marker keeps the last revision that was interrupted in this annotation, which is never removed. */
export const INTERRUPTED = "slipway/interrupted-revision";
/** The marker keeps in this annotation the last record that `up` had to upgrade though the config had not changed. */
export const REPAIRED = "slipway/repaired-revision";
/** The marker has this annotation while the release is deployed without the `atomic` that its config asks for. */
export const NOT_ATOMIC = "slipway/not-atomic";

// This differs from the manager that applies the marker, whose next apply would otherwise drop these annotations.
export const fieldManager = "slipway-recovery";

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

/** Whether a release that the state lacks is installed over what a stopped run left, and not imported. */
export function isInstalledOver(live: LiveRelease, owner: Owner): boolean {
  const isFreed = live.marker?.annotations?.[INTERRUPTED] !== undefined && live.record?.labels?.status === "failed";
  return isFreed || wasInterrupted(live, owner);
}

export function isWrittenByPulumi({ managedFields = [] }: LiveMetadata): boolean {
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

/** The API server refuses this if anyone has changed the record since `secret` was listed. */
export async function setStatus(
  api: ClusterApi,
  secret: LiveMetadata,
  status: string,
  description?: string,
): Promise<void> {
  const { namespace, name, resourceVersion } = secret;
  const record = await readRecord(api, secret);
  if (!record) return;
  const release = encodeRecord({ ...record, info: { ...record.info, status, ...(description && { description }) } });
  const patch = { metadata: { resourceVersion, labels: { status } }, data: { release } };
  await api.patch(coreRef("Secret", namespace, name), "merge-patch+json", patch, { fieldManager });
}
