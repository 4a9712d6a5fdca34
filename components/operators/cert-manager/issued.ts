// Reads what cert-manager has issued, so that a certificate's readers follow it.
import { refOf } from "../../core/plan/names";
import type { Writer } from "../../core/plugins/hooks";
import type { HookApi, LiveObject } from "../../core/plugins/live";

/** A value that changes when the Secret does. */
export async function issuedContent(
  api: HookApi | undefined,
  { step: certificate, secret, generation = 0, isPreview }: Writer,
): Promise<unknown> {
  const [live, written] = await Promise.all([
    api?.get<LiveObject & { status?: { revision?: number } }>(refOf(certificate.manifest)),
    api?.get(secret),
  ]);
  // A preview cannot know the new certificate, but should show that its readers will restart.
  if (isPreview && generation > (live?.metadata.generation ?? generation)) return generation;

  // Pods wait for a missing Secret, so a first issue that came after its `up` is no reason to restart them.
  const createdAt = (object?: LiveObject): string => object?.metadata.creationTimestamp ?? "";
  const isFirst = live?.status?.revision === 1 && createdAt(written) >= createdAt(live);
  return isFirst && !certificate.wait ? null : (written?.data ?? null);
}
