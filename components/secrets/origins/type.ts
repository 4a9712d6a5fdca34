import type { Path } from "../../config/problems";
import type { ValueMap } from "../../config/values";
import type { OperatorPlanner } from "../../operators/plan";
import type { Draft, UnitDraft } from "../../plan/draft";
import type { ObjectRef } from "../../plan/types";
import type { SecretPlanner } from "../plan";
import type { SecretSpec } from "../schema";

export interface SecretPlanners {
  draft: Draft;
  secrets: SecretPlanner;
  requireOperator: OperatorPlanner["require"];
}

/** One secret in one namespace. */
export interface Placement extends SecretPlanners {
  /** Its key under `secrets`. */
  name: string;
  secret: SecretSpec;
  namespace: string;
  /** The Kubernetes Secret. */
  object: ObjectRef;
  unit: UnitDraft;
}

/** What one user asks of a secret. */
export interface Need {
  user: UnitDraft;
  path: Path;
  keys: string[];
  optional: boolean;
}

/** All that Slipway knows of one value of `from.type`. */
export interface SecretOrigin<From> {
  /** Every key, where they are known. */
  keys(from: From): string[] | undefined;
  /** For an origin that deployment reads itself: the values, which are then kept and placed as `data` is. */
  values?(from: From, name: string, draft: Draft): ValueMap;
  /** The Secret's name. Default: the secret's key. */
  nameOf?(from: From): string | undefined;
  /** The object whose readiness means that the Secret is there. Default: the Secret. */
  madeBy?(object: ObjectRef): ObjectRef;
  /** Checks it against the rest of the config, whether or not it is used. */
  check?(from: From, path: Path, draft: Draft): void;
  /** Called for each use, while operators and other secrets can still be asked for. */
  use?(from: From, placement: Placement, need: Need): void;
  /** Adds its objects, once every use is known. Unless `isComplete`, later components may add more. */
  place?(from: From, placement: Placement, isComplete: boolean): void;
}
