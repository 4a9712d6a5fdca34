import type * as gcp from "@pulumi/gcp";
import { z } from "zod";
import { enableApi } from "../clouds/gcp";
import { deferred, matching } from "../core/config/fields";
import type { Deferred } from "../core/config/values";
import type { Draft, UnitDraft } from "../core/draft/draft";
import type { CloudResource } from "../core/plan/cloud";
import type { BucketType } from "../core/plugins/bucket";
import { commonBucket } from "../core/spec/bucket";

const BUCKET = "gcp:storage/bucket:Bucket";

/** The role that a runner needs to read, write and lock Terraform state in a bucket. */
export const STATE_ROLE = "roles/storage.objectAdmin";

const gcsSchema = commonBucket.extend({
  type: z.literal("gcs").describe("Google Cloud Storage. Changing it replaces the bucket."),
  location: matching(
    /^(US|EU|ASIA|(ASIA|EUR|NAM)\d+|[A-Z]+-[A-Z]+\d+)$/i,
    "a region such as europe-west1, a dual region such as EUR4, or US, EU or ASIA",
  ).describe("A region, a dual region, `US`, `EU` or `ASIA`. Changing it replaces the bucket."),
  kmsKey: z
    .union([
      matching(
        /^projects\/[^/\s]+\/locations\/[^/\s]+\/keyRings\/[\w-]+\/cryptoKeys\/[\w-]+$/,
        "projects/PROJECT/locations/LOCATION/keyRings/RING/cryptoKeys/KEY",
      ),
      deferred,
    ])
    .optional()
    .describe("A key in the bucket's location. Default: keys that Google manages."),
});

export type GcsSpec = z.output<typeof gcsSchema>;

export const gcs: BucketType<GcsSpec> & { schema: typeof gcsSchema } = {
  name: "gcs",
  schema: gcsSchema,
  last: { token: BUCKET, output: "name" },
  reserved: /^goog|g[o0]{2}g[l1]e/,

  plan({ key, path, spec }, { name, unit, draft }) {
    const { location, kmsKey, keepVersionsDays, forceDestroy, protect } = spec;
    // Cloud KMS calls the `EU` location `europe`.
    const home = location.toLowerCase().replace(/^eu$/, "europe");
    if (typeof kmsKey === "string" && kmsKey.split("/")[3] !== home)
      draft.report.error([...path, "kmsKey"], `is not in the bucket's location; use a key in ${home}`);

    const api = enableApi(draft, "storage");
    unit.cloud<gcp.storage.BucketArgs>(
      BUCKET,
      key,
      {
        name,
        location: location.toUpperCase(),
        storageClass: "STANDARD",
        forceDestroy,
        uniformBucketLevelAccess: true,
        publicAccessPrevention: "enforced",
        versioning: { enabled: true },
        encryption: kmsKey ? { defaultKmsKeyName: kmsKey } : undefined,
        lifecycleRules: [{ action: { type: "Delete" }, condition: { daysSinceNoncurrentTime: keepVersionsDays } }],
      },
      { protect, after: [api, kmsKey ? shareKey(kmsKey, api, unit, draft) : undefined] },
    );
  },
};

/** Lets Cloud Storage's service agent use the key. The grant is retained, as other buckets may rely on it too. */
function shareKey(cryptoKeyId: string | Deferred, api: CloudResource, unit: UnitDraft, draft: Draft): CloudResource {
  const agent = draft.common<gcp.storage.GetProjectServiceAccountOutputArgs>(
    "gcp:storage/getProjectServiceAccount:getProjectServiceAccount",
    "current",
    {},
    { after: [api] },
  );
  return unit.cloud<gcp.kms.CryptoKeyIAMMemberArgs>(
    "gcp:kms/cryptoKeyIAMMember:CryptoKeyIAMMember",
    unit.unit.name,
    { cryptoKeyId, role: "roles/cloudkms.cryptoKeyEncrypterDecrypter", member: agent.get("member") },
    { retainOnDelete: true, after: [enableApi(draft, "cloudkms")] },
  );
}
