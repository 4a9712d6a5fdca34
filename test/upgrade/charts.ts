// Small charts in place of the published ones that the examples install. Both builds get the same.
import { testChart } from "../support/chart";
import { VAULT_CRDS } from "../support/stand-ins/vault-secrets-operator";
import { CRDS } from "../support/upstream";

const NIFI_PLURALS = ["clusters", "users", "usergroups", "registryclients", "parametercontexts", "dataflows"];

// A stack that says `install: false` looks for these objects, to tell that the operator is there.
const SOURCE_CONTROLLER = `apiVersion: apps/v1
kind: Deployment
metadata: { name: source-controller }
spec:
  selector: { matchLabels: { app: source } }
  template:
    metadata: { labels: { app: source } }
    spec: { containers: [{ name: manager, image: source-controller }] }`;
const RUNNER_ROLE = `apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: { name: tf-runner-role }`;
const NIFIKOP_GRANTS = `{{- range .Values.namespaces }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: { name: nifikop, namespace: {{ . }} }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: nifikop }
{{- end }}`;

const CHARTS = {
  flux: { crds: CRDS.sources, crdSwitch: "installCRDs", files: { "templates/source.yaml": SOURCE_CONTROLLER } },
  "tofu-controller": { crds: [CRDS.tofu], files: { "templates/role.yaml": RUNNER_ROLE } },
  "cert-manager": {
    crds: ["certificates", "issuers", "clusterissuers"].map((one) => `cert-manager/crds/cert-manager.io_${one}.yaml`),
    crdSwitch: "crds.enabled",
  },
  nifikop: {
    crds: NIFI_PLURALS.map((plural) => `nifikop/crds/nifi.konpyutaika.com_nifi${plural}.yaml`),
    files: { "templates/grants.yaml": NIFIKOP_GRANTS },
  },
  "vault-secrets-operator": { crds: VAULT_CRDS },
  "secrets-store-csi-driver": {
    crds: ["secrets-store-csi-driver/crds/secrets-store.csi.x-k8s.io_secretproviderclasses.yaml"],
  },
  "csi-provider-vault": {},
};

/** The `operators` of a config that installs these from test charts. */
export async function chartsFor(...names: (keyof typeof CHARTS)[]) {
  const entries = names.map(async (name) => [name, { chart: await testChart({ name, ...CHARTS[name] }) }]);
  return Object.fromEntries(await Promise.all(entries));
}
