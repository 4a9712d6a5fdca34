// Our notes on the charts that no package has: their versions, and those of their values that Slipway sets.
// A test holds the notes to upstream's files wherever these are at hand.
import { merge } from "../../../components/core/config/values";

/** Stands for a default that no test reads. */
export const SOME_VALUE = "(some value)";

/** `keys` are dotted paths. `defaults` gives, by path, the ones that tests compare. */
function values(keys: string, defaults = {}) {
  const entries = [...keys.split(/\s+/).map((key) => [key, SOME_VALUE]), ...Object.entries(defaults)];
  return entries
    .map(([key, value]) => key.split(".").reduceRight((inner, name) => ({ [name]: inner }), value))
    .reduce((all, one) => merge(all, one));
}

/** By the path of upstream's file. */
export const CHART_NOTES = {
  "akhq/Chart.yaml": { name: "akhq", version: "0.25.1" },
  "akhq/values.yaml": values(
    `configuration containerSecurityContext existingSecrets image.repository labels livenessProbe.initialDelaySeconds
    livenessProbe.prefix podAnnotations podLabels readinessProbe.prefix resources securityContext service.labels
    service.port service.type`,
  ),

  "aws-load-balancer-controller/Chart.yaml": { name: "aws-load-balancer-controller", version: "3.5.0" },
  "aws-load-balancer-controller/values.yaml": values(
    "clusterName enableServiceMutatorWebhook keepTLSSecret region serviceAccount.annotations serviceAccount.name vpcId",
    { "image.repository": "public.ecr.aws/eks/aws-load-balancer-controller" },
  ),

  "cert-manager/values.yaml": values(
    `acmesolver.image.repository cainjector.image.repository clusterResourceNamespace crds.enabled
    global.leaderElection.namespace image.repository startupapicheck.enabled startupapicheck.image.repository
    webhook.hostNetwork webhook.image.repository webhook.securePort`,
  ),

  "flux/Chart.yaml": { name: "flux2", version: "2.18.3" },
  "flux/values.yaml": values(
    `helmController.create imageAutomationController.create imageReflectionController.create installCRDs
    kustomizeController.create multitenancy.enabled multitenancy.privileged notificationController.create`,
    { "cli.image": "ghcr.io/fluxcd/flux-cli", "sourceController.image": "ghcr.io/fluxcd/source-controller" },
  ),

  "secrets-store-csi-driver/values.yaml": values(
    `enableSecretRotation linux.crds.enabled linux.image.repository linux.livenessProbeImage.repository
    linux.registrarImage.repository rotationPollInterval syncSecret.enabled tokenRequests`,
    { "linux.tolerations": [{ operator: "Exists" }] },
  ),

  "terraform-operator/Chart.yaml": { name: "terraform-operator", version: "0.0.10", appVersion: "0.1.3" },
  "terraform-operator/values.yaml": values("fullnameOverride nodeSelector", {
    image: { registry: "docker.io", repository: "kubechamp/terraform-operator" },
    "terraformRunner.image": { registry: "docker.io", repository: "kubechamp/terraform-runner", tag: "0.0.5" },
  }),

  "tofu-controller/Chart.yaml": { name: "tofu-controller", version: "0.16.5" },
  "tofu-controller/values.yaml": values(
    `allowCrossNamespaceRefs awsPackage.install eventsAddress runner.grpc.maxMessageSize
    runner.serviceAccount.allowedNamespaces runner.serviceAccount.create runner.serviceAccount.name
    usePodSubdomainResolution`,
    { "image.repository": "ghcr.io/flux-iac/tofu-controller", "runner.image.repository": "ghcr.io/flux-iac/tf-runner" },
  ),

  "vault-secrets-operator/values.yaml": values(
    `controller.kubeRbacProxy.image.repository controller.manager.image.repository controller.podSecurityContext
    controller.securityContext hooks.upgradeCRDs.enabled tests.enabled`,
  ),
};
