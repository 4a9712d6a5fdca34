// Upstream's CRDs and chart values: from the folder that SLIPWAY_UPSTREAM names, or else from pinned URLs.
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { parseAllDocuments } from "yaml";

const RAW = "https://raw.githubusercontent.com";

/** By the start of a path in that folder: the URL that takes its place. The first match wins. */
const PINNED = {
  "terraform-operator/crds/": `${RAW}/kuptan/terraform-operator/0.1.3/config/crd/bases/`,
  "terraform-operator/": `${RAW}/kuptan/helm-charts/7febf19efd0fb5088af908e8a2408ea3f8f24a1e/charts/terraform-operator/`,
  "tofu-controller/crds/": `${RAW}/flux-iac/tofu-controller/v0.16.5/config/crd/bases/`,
  "tofu-controller/": `${RAW}/flux-iac/tofu-controller/v0.16.5/charts/tofu-controller/`,
  "flux/crds/source.": `${RAW}/fluxcd/source-controller/v1.8.2/config/crd/bases/source.`,
  "flux/crds/helm.": `${RAW}/fluxcd/helm-controller/v1.5.3/config/crd/bases/helm.`,
  "flux/crds/kustomize.": `${RAW}/fluxcd/kustomize-controller/v1.8.3/config/crd/bases/kustomize.`,
  "flux/": `${RAW}/fluxcd-community/helm-charts/flux2-2.18.3/charts/flux2/`,
  "cert-manager/crds/": `${RAW}/cert-manager/cert-manager/v1.21.1/deploy/crds/`,
  "cert-manager/": `${RAW}/cert-manager/cert-manager/v1.21.1/deploy/charts/cert-manager/`,
  "aws-load-balancer-controller/iam_policy.json": `${RAW}/kubernetes-sigs/aws-load-balancer-controller/v3.5.0/docs/install/iam_policy.json`,
  "aws-load-balancer-controller/": `${RAW}/kubernetes-sigs/aws-load-balancer-controller/v3.5.0/helm/aws-load-balancer-controller/`,
  "forseti/": `${RAW}/forseti-security/helm-charts/9337a7284b9d6cea0ece75ffe9ab8582c785d8cd/charts/forseti-security/`,
  "argo-cd/crds/": `${RAW}/argoproj/argo-cd/v3.5.1/manifests/crds/`,
  "pulumi-kubernetes-operator/crds/": `${RAW}/pulumi/pulumi-kubernetes-operator/v2.9.0/deploy/crds/`,
  "nifikop/": `${RAW}/konpyutaika/nifikop/v1.17.0-release/helm/nifikop/`,
  "strimzi/crds/": `${RAW}/strimzi/strimzi-kafka-operator/1.2.0/install/topic-operator/`,
  "akhq/": `${RAW}/tchiotludo/akhq/0.25.1/helm/akhq/`,
  "vault-secrets-operator/": `${RAW}/hashicorp/vault-secrets-operator/v1.4.1/chart/`,
  "secrets-store-csi-driver/": `${RAW}/kubernetes-sigs/secrets-store-csi-driver/v1.6.0/charts/secrets-store-csi-driver/`,
};

export const CRDS = {
  kuptan: "terraform-operator/crds/run.terraform-operator.io_terraforms.yaml",
  tofu: "tofu-controller/crds/infra.contrib.fluxcd.io_terraforms.yaml",
  sources: ["buckets", "gitrepositories", "ocirepositories", "helmrepositories"].map(
    (plural) => `flux/crds/source.toolkit.fluxcd.io_${plural}.yaml`,
  ),
  helmRelease: "flux/crds/helm.toolkit.fluxcd.io_helmreleases.yaml",
};

/** The path of a local copy. */
export async function upstreamFile(path: string) {
  if (process.env.SLIPWAY_UPSTREAM) return join(process.env.SLIPWAY_UPSTREAM, path);
  const [start, base] = Object.entries(PINNED).find(([start]) => path.startsWith(start));
  const url = base + path.slice(start.length);
  const file = join(tmpdir(), "slipway-upstream", url.slice(RAW.length));
  if (existsSync(file)) return file;

  const response = await fetch(url).catch(() => undefined);
  if (!response?.ok) throw new Error(`Cannot fetch ${url}; set SLIPWAY_UPSTREAM to a folder that has ${path}.`);
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(`${file}.${process.pid}`, await response.text());
  renameSync(`${file}.${process.pid}`, file);
  return file;
}

/** The first document of a YAML file. */
export async function upstreamYaml(path: string) {
  const documents = parseAllDocuments(readFileSync(await upstreamFile(path), "utf8"));
  return documents.map((document) => document.toJS()).find(Boolean);
}
