import { z } from "zod";
import { anyMap, dnsLabel, labels } from "../config/fields";
import type { Path } from "../config/problems";
import type { ObjectKey, ValueMap } from "../config/values";
import type { ObjectRef } from "../plan/types";

/** The keys that every workload takes. A type's schema extends it. */
export const workloadSchema = z.strictObject({
  namespace: dnsLabel
    .optional()
    .describe("Changing it makes new objects and deletes the old. Default: the workload's key."),
  enabled: z.boolean().default(true).describe("false removes the workload. What it refers to need not exist."),
  dependsOn: z.array(z.string()).default([]).describe("Keys of workloads that come first and go last."),
  protect: z.boolean().optional().describe("Refuse to delete it. Default: true for what holds data."),
  wait: z.boolean().optional().describe("Wait until it is ready. Default: the cluster's `wait`."),
  adopt: z.boolean().default(false).describe("Take over objects that are already there."),
  labels: labels.optional().describe("Labels for its objects."),
  patches: z
    .record(z.string(), anyMap)
    .optional()
    .describe("A JSON merge patch for each kind of object that it makes. `null` removes a field."),
  renamedFrom: dnsLabel.optional().describe("Its first key, whose object names and namespace it keeps."),
});

/** A type may allow more in `dependsOn` than keys. */
export type CommonSpec = Omit<z.output<typeof workloadSchema>, "dependsOn"> & { dependsOn: (string | object)[] };

export interface Workload<Spec extends CommonSpec = CommonSpec> {
  key: string;
  /** The name of its main object: its key, unless it was renamed. */
  name: string;
  namespace: string;
  path: Path;
  spec: Spec;
  type: WorkloadTraits<Spec>;
  /** Whether deployment waits for it, unless its type knows better. */
  wait: boolean;
  /** Expands references as in its own config, with its `each`. */
  expand(value: ValueMap, report: { error(path: Path, message: string): void }): ValueMap;
}

/** One value that a workload publishes, for `${outputs.workload.key}`. */
export interface Output {
  holder: ObjectKey;
  /** The object whose readiness means that the value is there. */
  madeBy: ObjectRef;
  /** The holder has it as JSON, not as text. */
  json: boolean;
  /** True: only for Secrets. False: not secret. Undefined: encrypted in state, but usable anywhere. */
  sensitive?: boolean;
  /** Whether deployment waits until the value is there. */
  awaited: boolean;
}

/** What other workloads may know of a type. */
export interface WorkloadTraits<Spec extends CommonSpec = CommonSpec> {
  /** The value of `type` in config. */
  name: string;
  /** The class in its type token. It is stored in state, so it can never change. */
  component: string;
  /** Keys whose references it expands itself. */
  verbatim?: string[];
  /** It may make objects that the plan cannot see, which those who depend on it may then expect. */
  openEnded?: boolean;
  /** Whether it is protected by default. */
  holdsData?(spec: Spec): boolean;
  /** Its outputs by key. `asked` are the keys wanted, for a workload that publishes whatever it has. */
  outputs?(workload: Workload<Spec>, asked: string[]): Record<string, Output>;
}

export type WorkloadEntry = Workload | "disabled" | "invalid";

/** What a workload that breaks its schema still shows: who and what it refers to. */
export interface Refused {
  path: Path;
  settings: ValueMap;
}
