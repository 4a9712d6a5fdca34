// Every type of cluster.
import { z } from "zod";
import { eks } from "./eks";
import { existing } from "./existing";
import { gke } from "./gke";
import type { ClusterType } from "./type";

const types = { existing, eks, gke };

export const clusterSchema = z
  .discriminatedUnion("type", [existing.schema, eks.schema, gke.schema])
  .transform((cluster) => ({
    ...cluster,
    name: cluster.name ?? ("context" in cluster ? cluster.context : undefined) ?? "in-cluster",
  }));

export type ClusterConfig = z.input<typeof clusterSchema>;
export type ClusterSpec = z.output<typeof clusterSchema>;

export function clusterTypeOf({ type }: ClusterSpec): ClusterType<ClusterSpec> {
  return types[type] as ClusterType<unknown> as ClusterType<ClusterSpec>;
}
