// The types of cluster. A cloud's code is loaded only for a cluster in it.
import { createRequire } from "node:module";
import type { z } from "zod";
import { valueAt, type Value } from "../config/values";
import { existing } from "./existing";
import type { ClusterSpec } from "./schema";
import type { ClusterType } from "./type";

const load = createRequire(__filename);

const types = {
  existing: () => existing,
  eks: () => (load("./eks") as typeof import("./eks")).eks,
  gke: () => (load("./gke") as typeof import("./gke")).gke,
};

export function withName<Cluster extends { name?: string }>(cluster: Cluster): Cluster & { name: string } {
  return { ...cluster, name: cluster.name ?? (cluster as { context?: string }).context ?? "in-cluster" };
}

const existingSchema = existing.schema.transform(withName);

export function clusterSchemaFor(config: Value): z.ZodType<ClusterSpec> {
  if (valueAt(config, ["type"]) === "existing") return existingSchema;
  return (load("./schema") as typeof import("./schema")).clusterSchema;
}

export function clusterTypeOf({ type }: ClusterSpec): ClusterType<ClusterSpec> {
  return types[type]() as ClusterType<unknown> as ClusterType<ClusterSpec>;
}
