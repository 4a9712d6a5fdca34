import { z } from "zod";
import { labels } from "../config/fields";

const existing = z
  .strictObject({
    type: z.literal("existing"),
    context: z.string().min(1).optional().describe("The kubeconfig context. The shell's current one is never used."),
    kubeconfig: z.string().min(1).optional().describe("A kubeconfig's path. Default: $KUBECONFIG, or ~/.kube/config."),
    inCluster: z.boolean().default(false).describe("Use the account of the pod that Pulumi runs in."),
    name: z.string().min(1).optional().describe("The value of ${cluster.name}. Default: the context."),
    labels: labels.default({}).describe("The values of ${cluster.labels.NAME}."),
    wait: z.boolean().default(true).describe("Wait for readiness. Turn it off for an API server without nodes."),
  })
  .superRefine(({ context, kubeconfig, inCluster }, ctx) => {
    const fail = (key: string, message: string): void => ctx.addIssue({ code: "custom", path: [key], message });
    if (inCluster && (context ?? kubeconfig) !== undefined) {
      fail("inCluster", "excludes `context` and `kubeconfig`; remove it or them");
    } else if (!inCluster && context === undefined) {
      fail("context", "is required, as the shell's current context is never used; name one, or set `inCluster: true`");
    }
  });

export const clusterSchema = z
  .discriminatedUnion("type", [existing])
  .transform((cluster) => ({ ...cluster, name: cluster.name ?? cluster.context ?? "in-cluster" }));

export type ClusterConfig = z.input<typeof clusterSchema>;
export type ClusterSpec = z.output<typeof clusterSchema>;
