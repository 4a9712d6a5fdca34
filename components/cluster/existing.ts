import { z } from "zod";
import type { ClusterType } from "../core/plugins/cluster";
import { commonCluster } from "../core/spec/cluster";

const schema = commonCluster
  .extend({
    type: z.literal("existing").describe("Any cluster that a kubeconfig, or the pod that Pulumi runs in, reaches."),
    context: z
      .string()
      .min(1)
      .optional()
      .describe("The kubeconfig context, required without `inCluster`. The shell's current one is never used."),
    kubeconfig: z
      .string()
      .min(1)
      .optional()
      .describe("A kubeconfig's path. Default: `$KUBECONFIG`, or `~/.kube/config`."),
    inCluster: z.boolean().default(false).describe("Use the account of the pod that Pulumi runs in."),
    name: z.string().min(1).optional().describe("The value of ${cluster.name}. Default: the context."),
  })
  .superRefine(({ context, kubeconfig, inCluster }, ctx) => {
    const fail = (key: string, message: string): void => ctx.addIssue({ code: "custom", path: [key], message });
    if (inCluster && (context ?? kubeconfig) !== undefined) {
      fail("inCluster", "excludes `context` and `kubeconfig`; remove it or them");
    } else if (!inCluster && context === undefined) {
      fail("context", "is required, as the shell's current context is never used; name one, or set `inCluster: true`");
    }
  });

export type ExistingSpec = z.output<typeof schema>;

export const existing = {
  name: "existing",
  schema,
  nameOf: ({ context }) => context ?? "in-cluster",
  plan: ({ spec: { context, kubeconfig, inCluster } }) => ({ context: { context, kubeconfig, inCluster }, facts: {} }),
} satisfies ClusterType<ExistingSpec>;
