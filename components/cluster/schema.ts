// Every type of cluster.
import { z } from "zod";
import { eks } from "./eks";
import { existing } from "./existing";
import { gke } from "./gke";
import { withName } from "./registry";

export const clusterSchema = z
  .discriminatedUnion("type", [existing.schema, eks.schema, gke.schema])
  .transform(withName);

export type ClusterConfig = z.input<typeof clusterSchema>;
export type ClusterSpec = z.output<typeof clusterSchema>;
