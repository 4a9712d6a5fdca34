import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { basename } from "node:path";
import { stringify } from "yaml";
import { ensureTestTools } from "../../cli/sandbox";
import { run } from "./cluster";
import { folderOf } from "./plan";
import { upstreamFile } from "./upstream";

/**
 * A small chart around upstream's CRDs, in place of a published one. It writes its values to the Secret
 * `RELEASE-values-seen`. With `crdSwitch`, a value's path, the CRDs are templated and not in crds/.
 */
export async function testChart({ name, version = "0.1.0", crds = [], crdSwitch = undefined, files = {} }) {
  const crdFiles = await Promise.all(
    crds.map(async (path) => [
      `${crdSwitch ? "files" : "crds"}/${basename(path)}`,
      readFileSync(await upstreamFile(path), "utf8"),
    ]),
  );
  const templated = `{{- if .Values.${crdSwitch} }}{{ range $path, $_ := .Files.Glob "files/*" }}\n---\n{{ $.Files.Get $path }}\n{{ end }}{{ end }}`;
  return folderOf({
    "Chart.yaml": stringify({ apiVersion: "v2", name, version }),
    "templates/values-seen.yaml": `apiVersion: v1
kind: Secret
metadata:
  name: {{ .Release.Name }}-values-seen
data:
  values: {{ toJson .Values | b64enc }}
`,
    ...Object.fromEntries(crdFiles),
    ...(crdSwitch && { "templates/crds.yaml": templated }),
    ...files,
  });
}

/** The values that a test chart's release was given. `release` is `namespace/name`. */
export async function valuesSeen(cluster, release: string) {
  const secret = await cluster.secret(`${release}-values-seen`);
  return secret && JSON.parse(secret.values);
}

/** The CRD of a kind in example.com/v1, with these fields of text at its top. */
export const definitionOf = (kind: string, ...fields: string[]) => ({
  apiVersion: "apiextensions.k8s.io/v1",
  kind: "CustomResourceDefinition",
  metadata: { name: `${kind.toLowerCase()}s.example.com` },
  spec: {
    group: "example.com",
    scope: "Namespaced",
    names: { kind, plural: `${kind.toLowerCase()}s` },
    versions: [
      {
        name: "v1",
        served: true,
        storage: true,
        schema: {
          openAPIV3Schema: {
            type: "object",
            properties: Object.fromEntries(fields.map((field) => [field, { type: "string" }])),
          },
        },
      },
    ],
  },
});

/** A chart with a Deployment, which Helm takes for ready unless `replicas` is 1. Its values turn on the rest. */
export function appChart(files = {}) {
  const definition = stringify(definitionOf("KIND"))
    .replace("KIND", "{{ .Values.kind }}")
    .replaceAll("kinds", "{{ lower .Values.kind }}s");
  return testChart({
    name: "app",
    files: {
      "values.yaml": stringify({ replicas: 0, password: "" }),
      "templates/app.yaml": `{{ if not .Values.bare }}
apiVersion: apps/v1
kind: Deployment
metadata: { name: {{ .Release.Name }}, labels: {{ toJson (.Values.labels | default dict) }} }
spec:
  replicas: {{ .Values.replicas }}
  paused: {{ ne (toString .Values.replicas) "1" }}
  selector: { matchLabels: { app: {{ .Release.Name }} } }
  template:
    metadata: { labels: { app: {{ .Release.Name }} } }
    spec:
      containers: [{ name: app, image: example.com/app:1, env: [{ name: PASSWORD, value: {{ toJson .Values.password }} }] }]
{{ end }}`,
      "templates/kind.yaml": `{{ if .Values.kind }}\n${definition}{{ end }}`,
      "templates/extra.yaml": "{{ range .Values.extra }}\n---\n{{ toYaml . }}\n{{ end }}",
      ...files,
    },
  });
}

/** Runs Helm's own command on the cluster, as a user would by hand. */
export async function helmOn(cluster, ...args: string[]) {
  const home = folderOf();
  const env = { ...cluster.env, HELM_CACHE_HOME: home, HELM_CONFIG_HOME: home, HELM_DATA_HOME: home };
  const { code, stdout, output } = await run((await ensureTestTools()).helm, args, { env });
  assert.equal(code, 0, output);
  return stdout;
}

/** The status of each revision of a release, oldest first. `release` is `namespace/name`. */
export async function revisionsOf(cluster, release: string) {
  const [namespace, name] = release.split("/");
  return (await cluster.list("v1", "Secret", namespace))
    .map(({ metadata }) => metadata.labels ?? {})
    .filter((labels) => labels.owner === "helm" && labels.name === name)
    .sort((a, b) => a.version - b.version)
    .map(({ status }) => status);
}
