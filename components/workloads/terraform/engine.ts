import type { ValueMap } from "../../core/config/values";
import type { ObjectOptions } from "../../core/plan/types";
import type { WorkloadContext } from "../../core/plugins/workload";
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
  /** The annotations that give the runner's account its cloud role. */
  identity?: { annotations: ValueMap };
  /** For the runner's account, as neither engine takes them for its pod. */
  imagePullSecrets?: { name: string }[];
}

/** Adds what a run needs around it, and says what its Terraform object holds. */
export type PlanRun = (
  prepared: Prepared,
  context: WorkloadContext,
) => { spec: ValueMap; annotations?: ValueMap } & ObjectOptions;
