// Installs kuptan's Terraform Operator, from its chart or from our own manifests and CRD.
import { valueAt, type ValueMap } from "../../core/config/values";
import { crdRef, RBAC } from "../../core/plan/names";
import { binding, manifestOf, serviceAccount } from "../../core/plan/objects";
import type { Manifest } from "../../core/plan/types";
import type { OperatorContext } from "../../core/plugins/operator";
import type { OperatorType } from "../type";
import { judgeOperatorRun } from "./readiness";

const NAME = "terraform-operator";
const GROUP = "run.terraform-operator.io";
/** The name that the operator uses for the runners' ServiceAccount, RoleBinding and ClusterRole. */
export const RUNNER = "terraform-runner";
/** The ConfigMap that a run mounts from its own namespace when it uses SSH. */
export const KNOWN_HOSTS = `${NAME}-known-hosts`;

const registry = ({ image }: OperatorContext): string => image("docker.io/-").slice(0, -"/-".length);

const [string, boolean, integer] = [{ type: "string" }, { type: "boolean" }, { type: "integer" }];
const object = (properties: ValueMap, required?: string[]): ValueMap => ({ type: "object", properties, required });
const list = (items: ValueMap): ValueMap => ({ type: "array", items });
const kubernetesType = { type: "object", "x-kubernetes-preserve-unknown-fields": true };

const runSpec = object(
  {
    terraformVersion: string,
    module: object({ source: string, version: string }, ["source"]),
    backend: string,
    providersConfig: string,
    workspace: string,
    dependsOn: list(object({ name: string, namespace: string }, ["name"])),
    variables: list(
      object(
        {
          key: string,
          value: string,
          valueFrom: kubernetesType,
          environmentVariable: boolean,
          dependencyRef: object({ name: string, key: string }, ["key", "name"]),
        },
        ["key"],
      ),
    ),
    variableFiles: list(object({ key: string, valueFrom: kubernetesType }, ["key", "valueFrom"])),
    outputs: list(object({ key: string, moduleOutputName: string })),
    destroy: boolean,
    deleteCompletedJobs: boolean,
    retryLimit: integer,
    gitSSHKey: object({ valueFrom: kubernetesType }, ["valueFrom"]),
  },
  ["module", "terraformVersion"],
);

const runStatus = object(
  {
    currentRunId: string,
    previousRunId: string,
    outputSecretName: string,
    observedGeneration: integer,
    runStatus: string,
    message: string,
    startTime: string,
    completionTime: string,
  },
  ["currentRunId", "observedGeneration", "runStatus"],
);

const crd = manifestOf(crdRef(`terraforms.${GROUP}`), {
  spec: {
    group: GROUP,
    scope: "Namespaced",
    names: {
      kind: "Terraform",
      listKind: "TerraformList",
      plural: "terraforms",
      singular: "terraform",
      shortNames: ["tf"],
    },
    versions: [
      {
        name: "v1alpha1",
        served: true,
        storage: true,
        subresources: { status: {} },
        additionalPrinterColumns: [
          { name: "State", type: "string", jsonPath: ".status.runStatus" },
          { name: "Age", type: "date", jsonPath: ".metadata.creationTimestamp" },
        ],
        schema: {
          openAPIV3Schema: object({
            apiVersion: string,
            kind: string,
            metadata: { type: "object" },
            spec: runSpec,
            status: runStatus,
          }),
        },
      },
    ],
  },
});

const rule = (group: string, resources: string[], verbs: string[]): ValueMap => ({
  apiGroups: [group],
  resources,
  verbs,
});
const MANAGE = ["create", "delete", "get", "list", "patch", "update", "watch"];
const leases = rule("coordination.k8s.io", ["leases"], ["create", "get", "update", "watch"]);

function objects(context: OperatorContext, version: string): Manifest[] {
  const account = { name: NAME, namespace: context.namespace };
  const selector = { "app.kubernetes.io/name": NAME };
  const environment = {
    DOCKER_REGISTRY: registry(context),
    TERRAFORM_RUNNER_IMAGE: "kubechamp/terraform-runner",
    // 0.0.4 skips JSON variable files.
    TERRAFORM_RUNNER_IMAGE_TAG: "0.0.5",
    KNOWN_HOSTS_CONFIGMAP_NAME: KNOWN_HOSTS,
  };
  const container = {
    name: NAME,
    image: context.image(`docker.io/kubechamp/terraform-operator:${version}`),
    env: Object.entries(environment).map(([name, value]) => ({ name, value })),
    livenessProbe: { httpGet: { path: "/healthz", port: 8081 }, initialDelaySeconds: 15 },
    readinessProbe: { httpGet: { path: "/readyz", port: 8081 } },
    resources: { requests: { cpu: "50m", memory: "64Mi" }, limits: { memory: "512Mi" } },
    securityContext: { allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: { drop: ["ALL"] } },
  };
  const role = (name: string, rules: ValueMap[]): Manifest =>
    manifestOf({ apiVersion: RBAC, kind: "ClusterRole", name }, { rules });
  return [
    serviceAccount(account),
    // The operator must hold every right that it grants to runners, or the API server refuses its RoleBindings.
    role(NAME, [
      rule("", ["configmaps", "secrets", "serviceaccounts"], MANAGE),
      rule("", ["events"], ["create", "patch"]),
      rule("batch", ["jobs"], ["create", "delete", "get", "list", "watch"]),
      rule("rbac.authorization.k8s.io", ["rolebindings"], MANAGE),
      rule(GROUP, ["terraforms"], MANAGE),
      rule(GROUP, ["terraforms/status"], ["get", "patch", "update"]),
      rule(GROUP, ["terraforms/finalizers"], ["update"]),
      leases,
    ]),
    role(RUNNER, [rule("", ["secrets"], ["create", "get", "list", "update"]), leases]),
    binding({ name: NAME }, NAME, account),
    {
      apiVersion: "apps/v1",
      kind: "Deployment",
      metadata: account,
      spec: {
        // The operator has no leader election, so two pods must never run at once.
        replicas: 1,
        strategy: { type: "Recreate" },
        selector: { matchLabels: selector },
        template: {
          metadata: { labels: selector },
          spec: {
            serviceAccountName: NAME,
            nodeSelector: { "kubernetes.io/arch": "amd64" },
            securityContext: { runAsNonRoot: true, runAsUser: 65532, seccompProfile: { type: "RuntimeDefault" } },
            containers: [container],
          },
        },
      },
    },
  ];
}

const HARMFUL_VALUES = {
  replicas: "would run the operator twice, as it elects no leader",
  "serviceAccount.name": "is ignored by the chart's binding",
  topologySpreadConstraints: "makes the chart fail to render",
  fullnameOverride: "would rename the known-hosts ConfigMap that runs mount",
  nameOverride: "would be overridden by the fixed name",
};

export const terraformOperator: OperatorType = {
  name: NAME,
  title: "Terraform Operator",
  namespace: NAME,
  crds: [crd.metadata.name],
  hooks: { ready: { "Terraform.run.terraform-operator.io": judgeOperatorRun }, secretStatus: ["Terraform"] },
  evidence: () => [{ apiVersion: RBAC, kind: "ClusterRole", name: RUNNER }],
  check({ spec, error }) {
    for (const [key, harm] of Object.entries(spec.method === "helm" ? HARMFUL_VALUES : {})) {
      if (valueAt(spec.values, key.split(".")) !== undefined)
        error(["values", ...key.split(".")], `${harm}; remove it`);
    }
  },
  helm: {
    repository: "https://kuptan.github.io/helm-charts",
    chart: NAME,
    version: "0.0.10",
    values: (context) => ({
      fullnameOverride: NAME,
      nodeSelector: { "kubernetes.io/arch": "amd64" },
      image: { registry: registry(context) },
      terraformRunner: { image: { registry: registry(context) } },
    }),
  },
  plain: { version: "0.1.3", crds: [crd], objects },
};
