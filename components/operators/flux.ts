import type { OperatorType } from "./type";

const UNUSED_CONTROLLERS = ["helm", "kustomize", "notification", "imageAutomation", "imageReflection"];

/** Flux, reduced to its source-controller. */
export const flux: OperatorType = {
  name: "flux",
  title: "Flux source-controller",
  namespace: "flux-system",
  crds: ["buckets", "gitrepositories", "ocirepositories"].map((plural) => `${plural}.source.toolkit.fluxcd.io`),
  evidence: ({ namespace }) =>
    [...new Set([namespace, "flux-system"])].map((home) => ({
      apiVersion: "apps/v1",
      kind: "Deployment",
      namespace: home,
      name: "source-controller",
    })),
  check({ spec, error }) {
    if (spec.values?.installCRDs !== undefined) {
      error(
        ["values", "installCRDs"],
        "is set by Slipway, which applies the CRDs apart so that they are never deleted; remove it",
      );
    }
  },
  helm: {
    repository: "https://fluxcd-community.github.io/helm-charts",
    chart: "flux2",
    version: "2.18.3",
    crdValues: { installCRDs: true },
    values: ({ image }) => ({
      installCRDs: false,
      ...Object.fromEntries(UNUSED_CONTROLLERS.map((name) => [`${name}Controller`, { create: false }])),
      // Without this the chart binds cluster-admin to the accounts of controllers that are absent.
      multitenancy: { enabled: true, privileged: false },
      cli: { image: image("ghcr.io/fluxcd/flux-cli") },
      sourceController: { image: image("ghcr.io/fluxcd/source-controller") },
    }),
  },
};
