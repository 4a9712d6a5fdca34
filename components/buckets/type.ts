import type { Deferred } from "../config/values";
import type { Draft, UnitDraft } from "../plan/draft";

/** All that Slipway knows of one type of bucket. */
export interface BucketType<Spec> {
  /** The last of its resources, and that one's output with the bucket's name. */
  last: { token: string; output: string };
  /** Matches the part of a name that the cloud keeps for itself. */
  reserved: RegExp;
  plan(spec: Spec, name: string | Deferred, unit: UnitDraft, draft: Draft): void;
}
