import { readFileSync } from "node:fs";
import { basename } from "node:path";
import { stringify } from "yaml";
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
