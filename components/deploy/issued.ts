// Reads what cert-manager has issued, so that a certificate's readers follow it.
import * as pulumi from "@pulumi/pulumi";
import type { ClusterApi, LiveObject } from "../cluster/api";
import { objectId, refOf } from "../plan/names";
import type { ObjectRef, ObjectStep, Step } from "../plan/types";
import { issuedSecret } from "../secrets/issued";

export interface Issued {
  certificate: ObjectStep;
  secret: ObjectRef;
}

/** The Certificate among these steps that writes the Secret with this id. */
export function findIssued(id: string, steps: Iterable<Step>): Issued | undefined {
  for (const step of steps) {
    const secret = issuedSecret(step);
    if (step.type === "object" && secret && objectId(secret) === id) return { certificate: step, secret };
  }
  return undefined;
}

/** A value that changes when the Secret does. `generation` is the Certificate's, as Pulumi applied or previewed it. */
export async function issuedContent(
  api: ClusterApi | undefined,
  { certificate, secret }: Issued,
  generation = 0,
): Promise<unknown> {
  const [live, written] = await Promise.all([
    api?.get<LiveObject & { status?: { revision?: number } }>(refOf(certificate.manifest)),
    api?.get(secret),
  ]);
  // A preview cannot know the new certificate, but should show that its readers will restart.
  if (pulumi.runtime.isDryRun() && generation > (live?.metadata.generation ?? generation)) return generation;

  // Pods wait for a missing Secret, so a first issue that came after its `up` is no reason to restart them.
  const createdAt = (object?: LiveObject): string => object?.metadata.creationTimestamp ?? "";
  const isFirst = live?.status?.revision === 1 && createdAt(written) >= createdAt(live);
  return isFirst && !certificate.wait ? null : (written?.data ?? null);
}
