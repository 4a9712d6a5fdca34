// The node pool settings that EKS and GKE share.
import { z } from "zod";
import { labelKey, labels } from "../core/config/fields";
import { sortedEntries } from "../core/config/values";

const EFFECTS = { NoSchedule: "NO_SCHEDULE", PreferNoSchedule: "PREFER_NO_SCHEDULE", NoExecute: "NO_EXECUTE" };

const taint = z.strictObject({
  value: labels.valueType.default("").describe("What a toleration must match."),
  effect: z
    .enum(["NoSchedule", "PreferNoSchedule", "NoExecute"])
    .default("NoSchedule")
    .describe("What it does to other pods."),
});

export const commonPool = z.strictObject({
  spot: z.boolean().default(false).describe("Use Spot machines. A change replaces the pool."),
  labels: labels.default({}).describe("Kubernetes labels for its nodes."),
  taints: z.record(labelKey, taint).default({}).describe("Kubernetes taints for its nodes, by key."),
  protect: z.boolean().optional().describe("Refuse to delete or replace this pool. Default: as the cluster."),
});

type Pool = z.output<typeof commonPool>;

/** Converts taints to the form that both clouds' APIs take, such as `NO_SCHEDULE` for `NoSchedule`. */
export function taintsOf({ taints }: Pool): { key: string; value: string; effect: string }[] {
  return sortedEntries(taints).map(([key, { value, effect }]) => ({ key, value, effect: EFFECTS[effect] }));
}

export function takesAnyPod({ taints }: Pool): boolean {
  return Object.values(taints).every(({ effect }) => effect === "PreferNoSchedule");
}
