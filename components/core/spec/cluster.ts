import { z } from "zod";
import { labels } from "../config/fields";

/** The keys that every cluster takes. */
export const commonCluster = z.strictObject({
  alias: z.string().min(1).optional().describe("The value of ${cluster.name}, where that is not its name."),
  labels: labels.default({}).describe("The values of ${cluster.labels.NAME}."),
  wait: z.boolean().default(true).describe("Wait for readiness. Turn it off for an API server without nodes."),
});

export type CommonCluster = z.output<typeof commonCluster> & { type: string; name?: string };

export type ClusterSpec = CommonCluster & { name: string; [key: string]: unknown };
