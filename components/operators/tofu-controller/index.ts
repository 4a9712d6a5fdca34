import { z } from "zod";
import { valueAt, type ValueMap } from "../../core/config/values";
import { RBAC } from "../../core/plan/names";
import type { OperatorType } from "../type";
import { DRIFT, judgeTofuRun } from "./readiness";

/** The feature that a run requests of the controller when its source or a dependency is in another namespace. */
export const CROSS_NAMESPACE = "allowCrossNamespaceRefs";
export const RUNNER_ROLE = "tf-runner-role";

const NAME = "tofu-controller";

export const tofuController: OperatorType = {
  name: NAME,
  title: "tofu-controller",
  // Flux's network policies let only pods in Flux's namespace reach source-controller.
  namespace: { of: "flux" },
  needs: ["flux"],
  crds: ["terraforms.infra.contrib.fluxcd.io", "gitrepositories.source.toolkit.fluxcd.io"],
  hooks: {
    ready: { "Terraform.infra.contrib.fluxcd.io": judgeTofuRun },
    holdsData: {
      "Terraform.infra.contrib.fluxcd.io": (run) => valueAt(run, ["spec", "destroyResourcesOnDeletion"]) === true,
    },
    // The status holds the text of plans and errors, which can show the values of variables.
    secretStatus: ["Terraform"],
    secretEvents: [DRIFT],
  },
  settings: {
    podSubdomains: z
      .boolean()
      .optional()
      .describe("Reach runners through a Service, for GKE Cloud DNS and IPv6. Default: true on GKE."),
  },
  evidence: () => [{ apiVersion: RBAC, kind: "ClusterRole", name: RUNNER_ROLE }],

  check({ spec, wants, watched, error }) {
    const refuse = (at: string[], when: (value: unknown) => boolean, message: string): void => {
      const value = valueAt(spec.values, at);
      if (value !== undefined && when(value)) error(["values", ...at], message);
    };
    const account = ["runner", "serviceAccount"];
    const everywhere =
      "would let runners write every Secret in the cluster; remove it, as Slipway binds each namespace alone";
    refuse([...account, "allowedNamespaces"], (list) => Array.isArray(list) && list.length > 0, everywhere);
    refuse([...account, "create"], (create) => create === false, everywhere);
    refuse(
      ["watchAllNamespaces"],
      (all) => all === false && watched.length > 0,
      "would leave every run unseen, as none is in the controller's namespace; remove it",
    );
    refuse(
      ["usePodSubdomainResolution"],
      () => true,
      "needs a Service in each namespace too; set `podSubdomains` beside `values`",
    );
    refuse(
      [CROSS_NAMESPACE],
      (on) => on === false && wants.has(CROSS_NAMESPACE),
      "must be true, as a run refers to another namespace; remove it",
    );
  },

  helm: {
    repository: "https://flux-iac.github.io/tofu-controller",
    chart: "tofu-controller",
    version: "0.16.5",
    values: ({ spec, wants, image }) => ({
      awsPackage: { install: false },
      // The default points at Flux's notification-controller, which is usually not installed.
      eventsAddress: "",
      [CROSS_NAMESPACE]: wants.has(CROSS_NAMESPACE),
      usePodSubdomainResolution: spec.podSubdomains ?? false,
      image: { repository: image("ghcr.io/flux-iac/tofu-controller") },
      runner: {
        image: { repository: image("ghcr.io/flux-iac/tf-runner") },
        // In MiB. A whole source travels as one message, and the default of 4 is too small for many repositories.
        grpc: { maxMessageSize: 64 },
        serviceAccount: { allowedNamespaces: [], ...withoutRunnerAccount(spec.values) },
      },
    }),
  },

  extras({ namespace, namespaceOf }) {
    if (namespace === namespaceOf("flux")) return [];
    const from = [{ namespaceSelector: { matchLabels: { "kubernetes.io/metadata.name": namespace } } }];
    return [
      {
        apiVersion: "networking.k8s.io/v1",
        kind: "NetworkPolicy",
        metadata: { name: "allow-tofu-controller", namespace: namespaceOf("flux") },
        spec: {
          podSelector: { matchLabels: { app: "source-controller" } },
          policyTypes: ["Ingress"],
          // A policy isolates the pod that it selects, so Flux's own namespace is let in too.
          ingress: [{ from: [...from, { podSelector: {} }], ports: [{ protocol: "TCP", port: 9090 }] }],
        },
      },
    ];
  },
};

/**
 * Points the chart's cluster-wide runner binding at the controller's own account. The chart always creates that
 * binding, and by default it would let `tf-runner`, which none of our runs uses, read every Secret. The controller can
 * do that already.
 */
function withoutRunnerAccount(values: ValueMap = {}): ValueMap {
  const isWanted = ["create", "name", "annotations"].some((key) => valueAt(values, ["runner", "serviceAccount", key]));
  if (isWanted) return {};
  const { fullnameOverride, nameOverride } = values;
  const chart = typeof nameOverride === "string" ? nameOverride : "";
  const fullname = fullnameOverride || (NAME.includes(chart) ? NAME : `${NAME}-${chart}`);
  const fallback = valueAt(values, ["serviceAccount", "create"]) === false ? "default" : fullname;
  return { create: false, name: valueAt(values, ["serviceAccount", "name"]) || fallback };
}
