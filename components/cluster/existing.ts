import { z } from "zod";
import { callersInput } from "../core/config/fields";
import { Deferred, secretInput } from "../core/config/values";
import type { ClusterType } from "../core/plugins/cluster";
import { commonCluster } from "../core/spec/cluster";

const path = z
  .string()
  .min(1)
  .refine((given) => !/^\s*\{|\n/.test(given), {
    error:
      "is a kubeconfig's text, which would be stored in clear; give its path or, in a program, `pulumi.secret(text)`",
  });

const schema = commonCluster
  .extend({
    type: z.literal("existing").describe("Any cluster that a kubeconfig, or the pod that Pulumi runs in, reaches."),
    context: z
      .union([z.string().min(1), callersInput])
      .optional()
      .describe(
        "The kubeconfig context, required without `inCluster` or a `kubeconfig` that is an output. The shell's current one is never used.",
      ),
    kubeconfig: z
      .union([path, callersInput])
      .optional()
      .describe(
        "A kubeconfig's path or, in a program, an output with its text or path. Default: `$KUBECONFIG`, or `~/.kube/config`.",
      ),
    inCluster: z.boolean().default(false).describe("Use the account of the pod that Pulumi runs in."),
    name: z
      .string()
      .min(1)
      .optional()
      .describe("The value of ${cluster.name}. Default: the context, or `existing` where that is not plain text."),
  })
  .superRefine(({ context, kubeconfig, inCluster }, ctx) => {
    const fail = (key: string, message: string): void => ctx.addIssue({ code: "custom", path: [key], message });
    if (inCluster && (context ?? kubeconfig) !== undefined) {
      fail("inCluster", "excludes `context` and `kubeconfig`; remove it or them");
    } else if (!inCluster && context === undefined && !(kubeconfig instanceof Deferred)) {
      fail("context", "is required, as the shell's current context is never used; name one, or set `inCluster: true`");
    }
  });

export type ExistingSpec = z.output<typeof schema>;

export const existing = {
  name: "existing",
  schema,
  nameOf: ({ context, inCluster }) => (inCluster ? "in-cluster" : typeof context === "string" ? context : undefined),

  plan({ spec: { context, kubeconfig, inCluster } }) {
    if (!(context instanceof Deferred || kubeconfig instanceof Deferred))
      return { context: { context, kubeconfig, inCluster }, facts: {} };
    // It may hold credentials, whether or not the caller has marked it as secret.
    const hidden = kubeconfig instanceof Deferred ? secretInput(kubeconfig.input, kubeconfig.path) : kubeconfig;
    // The identifier is that of a plain context, so that moving between the two replaces nothing.
    return {
      access: { kubeconfig: hidden ?? "", context, identifier: "existing", ready: [], pinned: true },
      facts: {},
    };
  },
} satisfies ClusterType<ExistingSpec>;
