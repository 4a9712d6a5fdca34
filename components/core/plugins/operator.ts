import type { Path } from "../config/problems";
import type { ValueMap } from "../config/values";
import type { Binder } from "../draft/bind";
import type { ClusterTraits, Grant } from "../draft/cluster";
import type { Draft, UnitDraft } from "../draft/draft";
import type { OperatorSpec } from "../spec/operator";
import type { Hooks } from "./hooks";
import type { Entry, PlanContext, Plugin } from "./plugin";

export interface OperatorContext {
  spec: OperatorSpec;
  namespace: string;
  /** What workloads asked of it, and the namespaces they are in. */
  wants: ReadonlySet<string>;
  watched: string[];
  namespaceOf(operator: string): string;
  cluster: Pick<ClusterTraits, "cloud" | "facts">;
  /** Gives its account access to the cluster's cloud, and returns the annotations that the account needs. */
  grant(account: string, grant: Grant): ValueMap;
  /** An image's name on the stack's mirror. */
  image(name: string): string;
  /** `at` starts at the operator's own key. */
  error(at: Path, message: string): void;
}

/**
 * Orders `user` after an operator, and returns how that is set up. `wants` names the operator's features that `user`
 * needs.
 */
export type RequireOperator = (
  name: string,
  user?: UnitDraft,
  namespace?: string,
  wants?: string[],
) => OperatorSpec & { namespace: string };

/** What the planner and the commands know of an operator, however it is installed. */
export interface OperatorTraits {
  name: string;
  title: string;
  /** Its default namespace, or the operator whose namespace it shares. Default: its name. */
  namespace?: string | { of: string };
  needs?: string[];
  /** The CRDs that must be there with `install: false`. */
  crds: string[];
  /** Whether its own settings ask for it to be installed, though no workload needs it. */
  isWanted?(spec: OperatorSpec): boolean;
  /**
   * Checks the objects of its kinds in a finished draft, whoever added them. Unless `isComplete`, later components may
   * add more.
   */
  review?(draft: Draft, isComplete: boolean): void;
  hooks?: Hooks;
}

export interface OperatorPlanContext extends PlanContext, OperatorContext {
  refs: Binder;
  /** The CRDs that it serves itself, without those of the operators that it needs. */
  ownCrds: string[];
}

/** One key under `operators`. */
export type OperatorPlugin = OperatorTraits & Plugin<Entry<OperatorSpec>, OperatorPlanContext>;
