// State buckets, and what `${buckets.NAME}` means.
import type * as random from "@pulumi/random";
import type { Path } from "../config/problems";
import { asText, Deferred, derive, INVALID, type Value } from "../config/values";
import type { Binder } from "../plan/bind";
import { cloudId, CloudResource } from "../plan/cloud";
import type { Draft, UnitDraft } from "../plan/draft";
import { gcs } from "./gcs";
import { s3 } from "./s3";
import type { BucketSpec } from "./schema";
import type { BucketType } from "./type";

const TYPES: Record<BucketSpec["type"], BucketType<BucketSpec>> = { s3, gcs };
const RANDOM_BYTES = 8;
const LONGEST_KEY = 63 - "-".length - 2 * RANDOM_BYTES;

export type Buckets = ReadonlyMap<string, BucketSpec | undefined>;

export interface DeclaredBucket {
  key: string;
  spec: BucketSpec;
}

/** The step that ends a bucket's making, and its output with the bucket's name. */
export function lastStepOf({ key, spec }: DeclaredBucket): { id: string; output: string } {
  const { token, output } = TYPES[spec.type].last;
  return { id: cloudId(token, key), output };
}

/** The bucket's name. Whoever uses it waits until the bucket has all its settings. */
export function bucketName(key: string, spec: BucketSpec | undefined, path: Path): Deferred {
  if (!spec) return INVALID;
  const { id, output } = lastStepOf({ key, spec });
  return new CloudResource(id, path).get(output);
}

/** The bucket that a value names, if it is exactly `${buckets.KEY}`. */
export function bucketNamedBy(value: Value, buckets: Buckets): DeclaredBucket | undefined {
  if (!(value instanceof Deferred) || value.source.type !== "attribute") return undefined;
  const { step } = value.source;
  return declared(buckets).find((bucket) => lastStepOf(bucket).id === step);
}

export function planBuckets(draft: Draft, binderFor: (unit: UnitDraft) => Binder): void {
  for (const { key, spec } of declared(draft.spec.buckets)) {
    const path = ["buckets", key];
    const unit = draft.unit({ kind: "bucket", key, component: "Bucket", name: `bucket/${key}`, path });
    check({ key, spec }, draft);
    const bound = { ...spec, kmsKey: binderFor(unit).bind(spec.kmsKey) };
    TYPES[spec.type].plan(bound, spec.name ?? randomName(unit, spec), unit, draft);
    unit.unit.summary = `${spec.type}: ${spec.name ?? `RANDOM-${key}`}${spec.protect ? " (protected)" : ""}`;
  }
}

function declared(buckets: Buckets): DeclaredBucket[] {
  return [...buckets].flatMap(([key, spec]) => (spec ? [{ key, spec }] : []));
}

/** Bucket names are global, so one that can be guessed can be taken first. */
function randomName(unit: UnitDraft, { protect }: BucketSpec): string | Deferred {
  const { key, name } = unit.unit;
  const prefix = unit.cloud<random.RandomIdArgs>(
    "random:index/randomId:RandomId",
    name,
    { byteLength: RANDOM_BYTES },
    { protect },
  );
  return derive(prefix.get("hex"), (hex) => `${asText(hex)}-${key}`);
}

function check({ key, spec }: DeclaredBucket, { report, spec: { buckets } }: Draft): void {
  const { type, name, protect, forceDestroy } = spec;
  const path = ["buckets", key];
  const [namePath, fix] = name ? [[...path, "name"], "choose another"] : [path, "change the key, or set `name`"];
  const reserved = TYPES[type].reserved.exec(name ?? `0-${key}`)?.[0];
  if (reserved) report.error(namePath, `puts "${reserved}" where ${type} refuses it in a bucket's name; ${fix}`);
  if (!name && key.length > LONGEST_KEY)
    report.error(path, `has ${key.length} characters, but ${LONGEST_KEY} fit after the random prefix; ${fix}`);

  const first = declared(buckets).find((other) => other.spec.type === type && other.spec.name === name);
  if (name && first && first.key !== key) report.error(namePath, `is the name of buckets.${first.key} too; ${fix}`);
  if (forceDestroy && protect)
    report.error([...path, "forceDestroy"], "has no effect on a protected bucket; remove it, or set `protect: false`");
}
