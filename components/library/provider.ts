// An existing cluster that a caller's Kubernetes provider leads to. Slipway makes a provider of its own from the same
// kubeconfig and context, as it needs settings such as `upsertExistingObjects`.
import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { failAt } from "../core/config/problems";
import { isMap } from "../core/config/values";
import { providerSetting } from "../pulumi/internals/special-outputs";

const PATH = ["cluster", "provider"];

/** With either of these, the provider does not deploy to the cluster that its context names. */
const DIVERTING = ["cluster", "renderYamlToDirectory"];

/** The cluster's config, with `kubeconfig` and `context` in place of any `provider`. */
export function withoutProvider(cluster: unknown): unknown {
  if (!isMap(cluster) || cluster.type !== "existing" || cluster.provider === undefined) return cluster;
  const { provider, ...config }: Record<string, unknown> = cluster;
  const rival = ["kubeconfig", "context", "inCluster"].find((key) => config[key]);
  if (rival) failAt(PATH, `excludes \`${rival}\`; remove one of them`);

  const setting = (key: string): pulumi.Output<string> =>
    (k8s.Provider.isInstance(provider) ? providerSetting(provider, key) : undefined) ??
    failAt(PATH, "is no `k8s.Provider` that this program has made; pass one, or give `kubeconfig`");
  const refusals = DIVERTING.map((key) =>
    setting(key).apply((value) => {
      if (value)
        failAt(PATH, `sets \`${key}\`, which Slipway cannot follow; give \`kubeconfig\` and \`context\` instead`);
    }),
  );
  const kubeconfig = pulumi.all([setting("kubeconfig"), refusals]).apply(([given]) => given);
  return { ...config, kubeconfig, context: setting("context") };
}
