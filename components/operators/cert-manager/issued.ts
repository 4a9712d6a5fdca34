// Reads what cert-manager has issued, so that the pods that use a certificate restart when it changes.
import { refOf } from "../../core/plan/names";
import type { Writer } from "../../core/plugins/hooks";
import type { HookApi, LiveObject } from "../../core/plugins/live";

/** Returns a value that changes whenever the certificate's Secret does. */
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

  // Pods wait for a missing Secret, so they need no restart when the first certificate arrives after `up` has ended.
  const createdAt = (object?: LiveObject): string => object?.metadata.creationTimestamp ?? "";
  const isFirst = live?.status?.revision === 1 && createdAt(written) >= createdAt(live);
  return isFirst && !certificate.wait ? null : (written?.data ?? null);
}
