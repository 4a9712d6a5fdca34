// CRDs of our own, in place of those that no package has. They have upstream's names, scope, versions, subresources
// and top-level defaults, and take any field. A test holds them to upstream's wherever that is at hand.
const ANYTHING = { "x-kubernetes-preserve-unknown-fields": true };
const open = (properties = undefined) => ({ type: "object", ...ANYTHING, properties });
const defaults = (values) =>
  Object.fromEntries(Object.entries(values).map(([key, value]) => [key, { ...ANYTHING, default: value }]));
const only = (names: string, properties = {}) => ({
  type: "object",
  properties: { ...Object.fromEntries(names.split(/\s+/).map((name) => [name, ANYTHING])), ...properties },
});

const withDefaults = (values) => ({ fields: { spec: open(defaults(values)) } });

/** The first of `versions` is stored. */
function crd(
  kind: string,
  group: string,
  versions: string[],
  { scope = "Namespaced", status = true, fields = undefined } = {},
) {
  const plural = `${kind.toLowerCase()}s`.replace(/sss$/, "sses");
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `${plural}.${group}` },
    spec: {
      group,
      scope,
      names: { kind, plural },
      versions: versions.map((name, index) => ({
        name,
        served: true,
        storage: index === 0,
        subresources: status ? { status: {} } : undefined,
        schema: { openAPIV3Schema: { description: `A test's ${kind}.`, ...open(index === 0 ? fields : undefined) } },
      })),
    },
  };
}

/** More than the others have: tests of `rehearse` misspell these fields. */
const TOFU_FIELDS = {
  spec: only(
    `approvePlan backendConfig backendConfigsFrom branchPlanner breakTheGlass cliConfigSecretRef cloud dependsOn destroy
    enableInventory enterprise fileMappings healthChecks interval maxRetryInterval path plan planOnly
    readInputsFromSecrets remediation retryInterval sourceRef suspend targets tfVarsFiles tfstate values vars varsFrom
    webhooks writeOutputsToSecret`,
    {
      ...defaults({
        alwaysCleanupRunnerPod: true,
        destroyResourcesOnDeletion: false,
        disableDriftDetection: false,
        force: false,
        parallelism: 0,
        refreshBeforeApply: false,
        retryStrategy: "StaticInterval",
        runnerTerminationGracePeriodSeconds: 30,
        serviceAccountName: "tf-runner",
        upgradeOnInit: true,
        workspace: "default",
      }),
      storeReadablePlan: { type: "string", enum: ["none", "json", "human"], default: "none" },
      runnerPodTemplate: open({ spec: open({ resources: only("claims limits requests") }) }),
    },
  ),
  status: { ...open(), default: { observedGeneration: -1 } },
};

const NIFI = "nifi.konpyutaika.com";
const VAULT = "secrets.hashicorp.com";
const BY_FOLDER = {
  "cert-manager": [
    crd("Certificate", "cert-manager.io", ["v1"]),
    crd("Issuer", "cert-manager.io", ["v1"]),
    crd("ClusterIssuer", "cert-manager.io", ["v1"], { scope: "Cluster" }),
  ],
  nifikop: [
    crd("NifiCluster", NIFI, ["v1", "v1alpha1"], withDefaults({ clusterManager: "zookeeper", nodes: [] })),
    ...["Dataflow", "ParameterContext", "User", "UserGroup"].map((kind) =>
      crd(`Nifi${kind}`, NIFI, ["v1", "v1alpha1"]),
    ),
    crd("NifiRegistryClient", NIFI, ["v2alpha1", "v1", "v1alpha1"], withDefaults({ type: "registry" })),
  ],
  "pulumi-kubernetes-operator": [crd("Stack", "pulumi.com", ["v1", "v1alpha1"])],
  "secrets-store-csi-driver": [
    crd("SecretProviderClass", "secrets-store.csi.x-k8s.io", ["v1", "v1alpha1"], { status: false }),
  ],
  "terraform-operator": [crd("Terraform", "run.terraform-operator.io", ["v1alpha1"])],
  "tofu-controller": [crd("Terraform", "infra.contrib.fluxcd.io", ["v1alpha2", "v1alpha1"], { fields: TOFU_FIELDS })],
  "vault-secrets-operator": [
    crd("VaultAuth", VAULT, ["v1beta1"]),
    crd("VaultConnection", VAULT, ["v1beta1"], withDefaults({ skipTLSVerify: false })),
    crd("VaultStaticSecret", VAULT, ["v1beta1"], withDefaults({ hmacSecretData: true })),
  ],
};

/** By the path of upstream's file. */
export const OWN_CRDS = {
  ...Object.fromEntries(
    Object.entries(BY_FOLDER).flatMap(([folder, crds]) =>
      crds.map((one) => [`${folder}/crds/${one.spec.group}_${one.spec.names.plural}.yaml`, one]),
    ),
  ),
  "argo-cd/crds/application-crd.yaml": crd("Application", "argoproj.io", ["v1alpha1"], { status: false }),
  "argo-cd/crds/applicationset-crd.yaml": crd("ApplicationSet", "argoproj.io", ["v1alpha1"]),
  "strimzi/crds/04-Crd-kafkatopic.yaml": crd("KafkaTopic", "kafka.strimzi.io", ["v1"]),
};
