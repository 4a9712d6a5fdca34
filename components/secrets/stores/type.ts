import type { Deferred } from "../../config/values";
import type { CloudOptions } from "../../plan/cloud";
import type { Draft, UnitDraft } from "../../plan/draft";

/** A secret on its way into a store. */
export interface Publication {
  name: string;
  json: string | Deferred;
  unit: UnitDraft;
  draft: Draft;
  options: CloudOptions;
}

/** The way into one cloud's store. */
export interface Publisher<Publish> {
  /** The region or project that it goes to, unless that is the provider's. */
  place(publish: Publish): string | undefined;
  plan(publish: Publish, publication: Publication): void;
}
