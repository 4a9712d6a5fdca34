import { z } from "zod";
import { deferred, matching } from "../config/fields";
import { awsKmsKey, awsRegionName } from "./aws-fields";

const name = matching(
  /^[a-z0-9][-a-z0-9]{1,61}[a-z0-9]$/,
  "3 to 63 lower-case letters, digits and hyphens, with a letter or digit at each end",
);

const common = z.strictObject({
  name: name
    .optional()
    .describe("Its whole name. Changing it replaces the bucket. Default: 16 random hex digits, a hyphen and the key."),
  keepVersionsDays: z.int().min(1).max(36500).default(90).describe("How long a replaced or deleted file is kept."),
  protect: z.boolean().default(true).describe("Refuse to delete or replace it."),
  forceDestroy: z.boolean().default(false).describe("Delete it even if it holds files. Needs `protect: false`."),
});

const s3 = common.extend({
  type: z.literal("s3").describe("Amazon S3. Changing it replaces the bucket."),
  region: awsRegionName.optional().describe("Changing it replaces the bucket. Default: the provider's."),
  kmsKey: z.union([awsKmsKey, deferred]).optional().describe("A key's ARN. Default: keys that S3 manages."),
});

const gcs = common.extend({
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

export const bucketSchema = z.discriminatedUnion("type", [s3, gcs]);

export type BucketConfig = z.input<typeof bucketSchema>;
export type BucketSpec = z.output<typeof bucketSchema>;
export type S3Spec = z.output<typeof s3>;
export type GcsSpec = z.output<typeof gcs>;
