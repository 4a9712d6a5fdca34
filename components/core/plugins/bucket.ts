import type { Deferred } from "../config/values";
import type { BucketSpec, LastResource } from "../spec/bucket";
import type { Entry, PlanContext, Plugin } from "./plugin";

export interface BucketContext extends PlanContext {
  /** The name that the bucket is to have. */
  name: string | Deferred;
}

/** One value of a bucket's `type`. Its schema extends `commonBucket`, and has its name as the literal `type`. */
export interface BucketType<Spec extends BucketSpec = BucketSpec> extends Plugin<Entry<Spec>, BucketContext> {
  last: LastResource;
  /** Matches the part of a name that the cloud keeps for itself. */
  reserved?: RegExp;
}
