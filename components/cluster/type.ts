import { z } from "zod";
import { labels } from "../config/fields";
import type { Path } from "../config/problems";
import type { Value, ValueMap } from "../config/values";
import type { CloudResource } from "../plan/cloud";
import type { Draft, UnitDraft } from "../plan/draft";

/** The keys that every cluster takes. */
export const commonCluster = z.strictObject({
  alias: z.string().min(1).optional().describe("The value of ${cluster.name}, where that is not its name."),
  labels: labels.default({}).describe("The values of ${cluster.labels.NAME}."),
  wait: z.boolean().default(true).describe("Wait for readiness. Turn it off for an API server without nodes."),
});

/** What a Kubernetes account may do in the cluster's cloud. */
export interface Grant {
  aws?: { policyArns?: Value[]; statements?: ValueMap[] };
  gcp?: { projectRoles?: string[]; buckets?: { key: string; name: Value; role: string }[] };
}

/** One face for every type of cluster, so that no workload knows which it runs on. */
export interface PlannedCluster {
  cloud?: "aws" | "gcp";
  /** How to reach a cloud's cluster. An `existing` one is reached through the user's kubeconfig. */
  access?: {
    /** Its text, with an exec plugin and no token. */
    kubeconfig: Value;
    /** Only a change of this replaces the provider, and with it every object. */
    identifier: Value;
    /** What must be there before the first object is applied, and stay until the last is gone. */
    ready: CloudResource[];
    /** Whether to stop on meeting another cluster. One that the stack makes cannot be another. */
    pinned: boolean;
    /** The program that the kubeconfig runs. `installHint` is a clause such as "run `…`". */
    plugin?: { command: string; installHint: string };
  };
  /** What operators need to be told, such as `region` and `vpcId`. */
  facts: ValueMap;
  /** By operator: defaults for its config on this cluster. */
  operators?: Record<string, ValueMap>;
  /** Adds to `unit` what gives an account this access, and returns the annotations that the account needs. */
  grant?(unit: UnitDraft, account: { namespace: string; name: string }, grant: Grant, path: Path): ValueMap;
}

export interface ClusterType<Spec> {
  schema: z.ZodType<Spec>;
  /** Adds the cluster's own resources to `unit`. */
  plan(spec: Spec, unit: UnitDraft, draft: Draft): PlannedCluster;
}
