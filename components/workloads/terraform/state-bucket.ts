// Fills in what follows from `backend.bucket: ${buckets.NAME}`, and refuses what contradicts it.
import type { GcsSpec } from "../../buckets/gcs";
import { s3Bucket, stateStatements, type S3Spec } from "../../buckets/s3";
import { allow, awsAccount, awsArn } from "../../clouds/aws";
import type { Deferred, ValueMap } from "../../core/config/values";
import type { WorkloadContext } from "../../core/plugins/workload";
import { bucketNamedBy, type BucketSpec } from "../../core/spec/bucket";
import type { GcsBackend, RunSpec, S3Backend } from "./schema";

type Given = NonNullable<RunSpec["backend"]>;

export interface StateBucket {
  key: string;
  spec: S3Spec | GcsSpec;
  name: string | Deferred;
  /** For S3, the IAM statements that the runner needs. */
  statements?: ValueMap[];
}

export interface ResolvedBackend {
  backend: { type: "kubernetes" } | { type: "local" } | S3Backend | GcsBackend | { type?: undefined; hcl: string };
  bucket?: StateBucket;
}

const KEYS = { s3: ["key", "lockTable"], gcs: ["prefix"] };

/** Returns undefined after reporting a problem. */
export function resolveBackend(given: Given, context: WorkloadContext): ResolvedBackend | undefined {
  if (given.type === "kubernetes" || given.type === "local") return { backend: given };
  const fail = (key: string, message: string): undefined => void context.error(context.at("backend", key), message);
  const others = (...known: string[]): string[] => Object.keys(given).filter((key) => !known.includes(key));
  if ("hcl" in given && given.hcl !== undefined) {
    for (const key of others("hcl")) fail(key, "excludes `hcl`, which is the whole backend; remove one of them");
    return { backend: { hcl: given.hcl } };
  }
  const { bucket: name } = given;
  if (name === undefined)
    return fail(
      "type",
      "is required; use one of: s3, gcs, kubernetes, local, or give `bucket: ${buckets.NAME}` or `hcl`",
    );

  const ours = bucketNamedBy(name, context.stack.buckets);
  if (!ours) {
    if (given.type === undefined)
      return fail("type", "is required for a bucket that is not ${buckets.NAME}; use one of: s3, gcs");
    if (given.type === "s3" && given.region === undefined) fail("region", "is required; give it the bucket's region");
    return { backend: given };
  }

  const { key } = ours;
  if (!Object.hasOwn(KEYS, ours.spec.type))
    return fail("bucket", `is a bucket of the type ${ours.spec.type}, which cannot hold state; use s3 or gcs`);
  const spec = ours.spec as BucketSpec as S3Spec | GcsSpec;
  if (given.type !== undefined && given.type !== spec.type)
    return fail("type", `is ${given.type}, but buckets.${key} is ${spec.type}; remove it`);
  for (const extra of others("type", "bucket", ...KEYS[spec.type])) {
    const follows = extra === "region" || extra === "endpoint";
    const fix = follows ? "remove it" : `use \`${KEYS[spec.type][0]}\` to place the state`;
    fail(extra, `${follows ? "follows from" : `is not for ${spec.type}, the type of`} buckets.${key}; ${fix}`);
  }
  if (spec.type === "gcs") return { backend: { ...given, type: "gcs", bucket: name }, bucket: { key, spec, name } };

  const region = spec.region ?? s3Bucket(key).get("region");
  const backend: S3Backend = { ...given, type: "s3", bucket: name, region };
  const statements = stateStatements(key, spec.kmsKey);
  if (backend.lockTable) {
    const table = awsArn(
      context.resources,
      "dynamodb:",
      region,
      ":",
      awsAccount(context.resources),
      ":table/",
      backend.lockTable,
    );
    const actions = ["DescribeTable", "GetItem", "PutItem", "DeleteItem"].map((action) => `dynamodb:${action}`);
    statements.push(allow(actions, table));
  }
  return { backend, bucket: { key, spec, name, statements } };
}
