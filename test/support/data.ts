// Workloads that hold data.
import { stringify } from "yaml";
import { folderOf } from "./plan";

export const claim = (name, spec = {}) => ({
  apiVersion: "v1",
  kind: "PersistentVolumeClaim",
  metadata: { name },
  spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } }, ...spec },
});

export const configMap = (name, data = {}) => ({ apiVersion: "v1", kind: "ConfigMap", metadata: { name }, data });

export const manifests = (objects, settings = {}) => ({
  type: "manifests",
  yaml: objects.map((object) => stringify(object)).join("---\n"),
  ...settings,
});

/** A chart with a ConfigMap of its `note` and, unless `claim` is false, a claim of its `class`. Both have its name. */
export const claimChart = () =>
  folderOf({
    "Chart.yaml": stringify({ apiVersion: "v2", name: "store", version: "0.1.0" }),
    "values.yaml": stringify({ claim: true, class: "standard", note: "", password: "" }),
    "templates/all.yaml": `apiVersion: v1
kind: ConfigMap
metadata: { name: {{ .Release.Name }} }
data: { note: {{ .Values.note | quote }} }
---
apiVersion: v1
kind: Secret
metadata: { name: {{ .Release.Name }} }
stringData: { password: {{ .Values.password | quote }} }
{{- if .Values.claim }}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: { name: {{ .Release.Name }} }
spec: { accessModes: [ReadWriteOnce], storageClassName: {{ .Values.class }}, resources: { requests: { storage: 1Gi } } }
{{- end }}
`,
  });

/** The UID of each claim that is not being deleted, by `namespace/name`. */
export async function claimsIn(cluster) {
  const claims = (await cluster.list("v1", "PersistentVolumeClaim")).map(({ metadata }) => metadata);
  const kept = claims.filter(({ deletionTimestamp }) => !deletionTimestamp);
  return Object.fromEntries(kept.map(({ namespace, name, uid }) => [`${namespace}/${name}`, uid]));
}
