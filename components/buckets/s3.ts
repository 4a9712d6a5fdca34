import type * as aws from "@pulumi/aws";
import { asText, derive, type Deferred, type Value, type ValueMap } from "../config/values";
import { allow, policyDocument } from "../plan/aws";
import { cloudId, CloudResource, type Planned } from "../plan/cloud";
import { regionOfArn } from "./aws-fields";
import type { S3Spec } from "./schema";
import type { BucketType } from "./type";

const BUCKET = "aws:s3/bucket:Bucket";
const LIFECYCLE = "aws:s3/bucketLifecycleConfiguration:BucketLifecycleConfiguration";

export const s3: BucketType<S3Spec> = {
  last: { token: LIFECYCLE, output: "bucket" },
  reserved: /^(xn--|sthree-|amzn-s3-demo-)|(-s3alias|--ol-s3|--x-s3|--table-s3)$/,

  plan({ region, kmsKey, keepVersionsDays, forceDestroy, protect }, name, unit, draft) {
    const { key, path } = unit.unit;
    const keyRegion = typeof kmsKey === "string" ? regionOfArn(kmsKey) : undefined;
    if (region && keyRegion && keyRegion !== region)
      draft.report.error([...path, "kmsKey"], `is in ${keyRegion}, but the bucket is in ${region}; use a key there`);

    const bucket = unit.cloud<aws.s3.BucketArgs>(BUCKET, key, { bucket: name, region, forceDestroy }, { protect });
    // One at a time, as S3 refuses parallel changes to a bucket.
    let previous = bucket;
    const set = <Args extends object>(token: string, settings: Planned<Omit<Args, "bucket">>): void => {
      const inputs = { ...settings, bucket: bucket.get("bucket"), region };
      previous = unit.cloud<object>(token, key, inputs, { protect, after: [previous] });
    };

    set<aws.s3.BucketPublicAccessBlockArgs>("aws:s3/bucketPublicAccessBlock:BucketPublicAccessBlock", {
      blockPublicAcls: true,
      blockPublicPolicy: true,
      ignorePublicAcls: true,
      restrictPublicBuckets: true,
    });
    set<aws.s3.BucketOwnershipControlsArgs>("aws:s3/bucketOwnershipControls:BucketOwnershipControls", {
      rule: { objectOwnership: "BucketOwnerEnforced" },
    });
    set<aws.s3.BucketVersioningArgs>("aws:s3/bucketVersioning:BucketVersioning", {
      versioningConfiguration: { status: "Enabled" },
    });
    set<aws.s3.BucketServerSideEncryptionConfigurationArgs>(
      "aws:s3/bucketServerSideEncryptionConfiguration:BucketServerSideEncryptionConfiguration",
      {
        rules: [
          kmsKey
            ? {
                applyServerSideEncryptionByDefault: { sseAlgorithm: "aws:kms", kmsMasterKeyId: kmsKey },
                bucketKeyEnabled: true,
              }
            : { applyServerSideEncryptionByDefault: { sseAlgorithm: "AES256" } },
        ],
      },
    );
    set<aws.s3.BucketPolicyArgs>("aws:s3/bucketPolicy:BucketPolicy", {
      policy: policyDocument([
        {
          Effect: "Deny",
          Principal: "*",
          Action: "s3:*",
          Resource: [bucket.get("arn"), filesIn(bucket)],
          Condition: { Bool: { "aws:SecureTransport": "false" } },
        },
      ]),
    });
    // Each lock leaves a version and a delete marker behind.
    set<aws.s3.BucketLifecycleConfigurationArgs>(LIFECYCLE, {
      rules: [
        {
          id: "old-versions",
          status: "Enabled",
          filter: {},
          noncurrentVersionExpiration: { noncurrentDays: keepVersionsDays },
          expiration: { expiredObjectDeleteMarker: true },
          abortIncompleteMultipartUpload: { daysAfterInitiation: 7 },
        },
      ],
    });
  },
};

export function s3Bucket(key: string): CloudResource {
  return new CloudResource(cloudId(BUCKET, key), ["buckets", key]);
}

function filesIn(bucket: CloudResource): string | Deferred {
  return derive(bucket.get("arn"), (arn) => `${asText(arn)}/*`);
}

/** What it takes to keep and lock state in the bucket with this key. */
export function stateStatements(key: string, kmsKey?: Value): ValueMap[] {
  const bucket = s3Bucket(key);
  return [
    allow(["s3:ListBucket"], bucket.get("arn")),
    allow(["s3:GetObject", "s3:PutObject", "s3:DeleteObject"], filesIn(bucket)),
    ...(kmsKey ? [allow(["kms:Decrypt", "kms:Encrypt", "kms:GenerateDataKey"], kmsKey)] : []),
  ];
}
