import type * as gcp from "@pulumi/gcp";
import type { Deferred } from "../config/values";
import type { CloudResource } from "../plan/cloud";
import type { Draft, UnitDraft } from "../plan/draft";
import { enableApi } from "../plan/gcp";
import type { GcsSpec } from "./schema";
import type { BucketType } from "./type";

const BUCKET = "gcp:storage/bucket:Bucket";

/** What it takes to keep and lock state in a bucket. */
export const STATE_ROLE = "roles/storage.objectAdmin";

export const gcs: BucketType<GcsSpec> = {
  last: { token: BUCKET, output: "name" },
  reserved: /^goog|g[o0]{2}g[l1]e/,

  plan({ location, kmsKey, keepVersionsDays, forceDestroy, protect }, name, unit, draft) {
    const { key, path } = unit.unit;
    // Cloud KMS has another name for this one.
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

/** Storage encrypts as an account of its own, which the project's other buckets use too, so the grant stays. */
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
