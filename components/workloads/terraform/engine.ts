import type { ValueMap } from "../../core/config/values";
import type { ObjectOptions } from "../../core/plan/types";
import type { WorkloadContext } from "../../core/plugins/workload";
import type { Backend } from "./backend";
import type { Inputs } from "./inputs";
import type { Module } from "./module";
import type { Run } from "./run";

/** A run whose engine-independent settings have been read and checked. */
export interface Prepared {
  run: Run;
  module: Module;
  backend: Backend;
  inputs: Inputs;
  /** Runs on the same engine that must finish first. */
  after: { name: string; namespace: string }[];
  /** The annotations that give the runner's account its cloud role. */
  identity?: { annotations: ValueMap };
  /** These go on the runner's ServiceAccount, because neither engine accepts them for its pod. */
  imagePullSecrets?: { name: string }[];
}

/** Adds the objects that a run needs on one engine, and returns the contents of its Terraform object. */
export type PlanRun = (
  prepared: Prepared,
  context: WorkloadContext,
) => { spec: ValueMap; annotations?: ValueMap } & ObjectOptions;
