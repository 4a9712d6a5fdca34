// Pulumi compares the config with the state, and never looks at the cluster. Where the survey has found that the cluster
// lacks what the state has, a changed annotation makes Pulumi apply the object again.
import * as pulumi from "@pulumi/pulumi";
import { failWith } from "../core/config/problems";
import { describeObject, refOf } from "../core/plan/names";
import type { Manifest, ObjectStep } from "../core/plan/types";
import { ApiError } from "../kube/api";
import { metadataOf } from "../kube/inventory";
import { redactor } from "../kube/readiness/redact";
import { registered, settled } from "./internals/outputs";
import type { Slot, Target } from "./target";

export const REAPPLIED = "slipway/reapplied";

/** The annotation's value. It is carried over from the state, so that the next `up` changes nothing. */
export async function reappliedMark(id: string, { survey }: Slot, { inventory }: Target): Promise<string | undefined> {
  const [{ stale, live }, stored] = await Promise.all([survey, inventory]);
  const held = stored.get(id);
  // The provider cannot preview the update of an object that is gone.
  const isDue = stale.has(id) && (live.has(id) || !pulumi.runtime.isDryRun());
  return isDue ? stale.get(id) : held && metadataOf(held)?.annotations?.[REAPPLIED];
}

/** Makes an object again that was deleted by hand, since the provider updates only what is there. */
export async function makeAgain(
  { id, path }: Pick<ObjectStep, "id" | "path">,
  manifest: () => object,
  before: pulumi.Resource[],
  { survey }: Slot,
  { reached, origin }: Target,
): Promise<void> {
  const { stale, live } = await survey;
  if (!stale.has(id) || live.has(id) || pulumi.runtime.isDryRun()) return;
  await registered(before);
  const [cluster, object] = await Promise.all([reached, settled(manifest()) as Promise<Manifest>]);
  const ref = refOf(object);
  try {
    cluster?.api.forgetKinds();
    const made = await cluster?.api.patch(ref, "apply-patch+yaml", object, { fieldManager: "slipway", force: "true" });
    if (cluster && !made) throw new ApiError("its namespace or its CRD is gone too");
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    const secrets = ref.kind === "Secret" ? Object.values((object.data ?? {}) as Record<string, string>) : [];
    const cause = redactor(secrets.map((value) => Buffer.from(value, "base64").toString()))(error.message);
    failWith(origin, path, `${describeObject(ref)} cannot be made again: ${cause}; run \`pulumi up --refresh\``);
  }
}
