import { z } from "zod";
import type { Grant, PlannedCluster } from "../cluster/type";
import { anyMap, dnsLabel, duration, matching } from "../config/fields";
import type { Path } from "../config/problems";
import type { ValueMap } from "../config/values";
import type { Binder } from "../plan/bind";
import type { UnitDraft } from "../plan/draft";
import type { Expectation, Manifest, ObjectRef } from "../plan/types";

export const operatorSchema = z.strictObject({
  install: z.boolean().optional().describe("false: it is there already. true: install it though nothing needs it."),
  version: matching(/^v?\d+\.\d+\.\d+([-+][\w.+-]+)?$/, "an exact version, such as 1.2.3")
    .optional()
    .describe("The chart's version or, without a chart, the image's."),
  namespace: dnsLabel.optional().describe("Where it runs."),
  method: z.enum(["helm", "manifests", "kustomize"]).default("helm").describe("How it is installed."),
  chart: z.string().optional().describe("A path or URL in place of the published chart, or of kustomize's base."),
  values: anyMap.optional().describe("Helm values over Slipway's own; with kustomize, fields of the kustomization."),
  timeout: duration.optional().describe("How long Helm waits. Default: 5m."),
  adopt: z.boolean().optional().describe("Take over an installation that is already there."),
});

export type OperatorConfig = z.input<typeof operatorSchema>;
/** With the operator's own `settings` beside the common keys. */
export type OperatorSpec = z.output<typeof operatorSchema> & ValueMap;

export interface OperatorContext {
  spec: OperatorSpec;
  namespace: string;
  /** What workloads asked of it, and the namespaces they are in. */
  wants: ReadonlySet<string>;
  watched: string[];
  namespaceOf(operator: string): string;
  cluster: Pick<PlannedCluster, "cloud" | "facts">;
  /** Gives its account access to the cluster's cloud, and returns the annotations that the account needs. */
  grant(account: string, grant: Grant): ValueMap;
  /** An image's name on the stack's mirror. */
  image(name: string): string;
  /** `at` starts at the operator's own key. */
  error(at: Path, message: string): void;
}

/** All that Slipway knows of one operator. */
export interface OperatorType {
  name: string;
  title: string;
  /** Its default namespace, or the operator whose namespace it shares. Default: its name. */
  namespace?: string | { of: string };
  needs?: string[];
  /** The CRDs that must be there with `install: false`. */
  crds: string[];
  /** Config keys of its own. */
  settings?: z.ZodRawShape;
  /** What must hold in the cluster before it is installed or changed. */
  expects?(context: OperatorContext): Expectation[];
  /** Objects that show an installation by someone else. */
  evidence?(context: OperatorContext): ObjectRef[];
  check?(context: OperatorContext): void;
  helm?: {
    repository: string;
    chart: string;
    version: string;
    values(context: OperatorContext): ValueMap;
    /** For a chart that templates its CRDs: the values that turn them on. `values` must turn them off. */
    crdValues?: ValueMap;
  };
  /** For `manifests` and `kustomize`. The CRDs are Slipway's own, and never overwrite upstream's. */
  plain?: { version: string; crds: Manifest[]; objects(context: OperatorContext, version: string): Manifest[] };
  /**
   * For an operator that each workload runs for itself: only its CRDs are installed, and any number of stacks may do so.
   * `fault` says why a CRD that is in the cluster already does not fit.
   */
  definitions?(context: OperatorContext): {
    version: string;
    crds: Manifest[];
    fault(crd: ValueMap): string | undefined;
  };
  /** Objects that it needs beside itself, whatever the method. */
  extras?(context: OperatorContext): Manifest[];
  /** Whether its own settings give it work, though no workload needs it. */
  isWanted?(spec: OperatorSpec): boolean;
  /** Adds that work, whoever installs it. The installation ends at stage 1. */
  plan?(context: OperatorContext, unit: UnitDraft, refs: Binder): void;
}
