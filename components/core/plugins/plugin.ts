import type { z } from "zod";
import type { Path } from "../config/problems";
import type { Draft, UnitDraft } from "../draft/draft";
import type { Hooks } from "./hooks";

/** One entry of the config, validated. */
export interface Entry<Spec> {
  key: string;
  /** Where it is in the config, for errors. */
  path: Path;
  spec: Spec;
}

/** The one shape by which workloads, operators, clusters, secret origins and stores, and buckets plug in. */
export interface Plugin<Given extends Entry<unknown>, Context, Result = void> {
  /** What the config calls it. */
  name: string;
  /** Gives its types, defaults, errors, editor help and reference. */
  schema: z.ZodType<Given["spec"]>;
  /** Says what should exist. It is pure: it reads neither a cluster nor the environment. */
  plan(entry: Given, context: Context): Result;
  hooks?: Hooks;
}

/** What the `plan` of every type but a workload's is given. */
export interface PlanContext {
  /** The unit to add its objects and cloud resources to. */
  unit: UnitDraft;
  /** The whole plan so far, with the stack's spec and the report of errors. */
  draft: Draft;
}
