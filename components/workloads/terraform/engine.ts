import type { ValueMap } from "../../config/values";
import type { ObjectOptions } from "../../plan/types";
import type { WorkloadContext } from "../context";
import type { Backend } from "./backend";
import type { Inputs } from "./inputs";
import type { Module } from "./module";
import type { Run } from "./run";

/** A run with its neutral settings read and checked. */
export interface Prepared {
  run: Run;
  module: Module;
  backend: Backend;
  inputs: Inputs;
  /** Runs on the same engine that must finish first. */
  after: { name: string; namespace: string }[];
  /** The runner's account, and the annotations that give it its cloud role. */
  identity?: { account: string; annotations: ValueMap };
}

/** Adds what a run needs around it, and says what its Terraform object holds. */
export type PlanRun = (
  prepared: Prepared,
  context: WorkloadContext,
) => { spec: ValueMap; annotations?: ValueMap } & ObjectOptions;
