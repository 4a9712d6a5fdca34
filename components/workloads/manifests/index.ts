import { basename } from "node:path";
import { z } from "zod";
import { base64 } from "../../core/config/derive";
import type { Path } from "../../core/config/problems";
import { isMap, isPlain, mapValues, secretInput, unlessEmpty, valueAt, type Value } from "../../core/config/values";
import { isCustom } from "../../core/plan/names";
import type { Manifest } from "../../core/plan/types";
import type { WorkloadContext, WorkloadType } from "../../core/plugins/workload";
import { workloadSchema, type Workload } from "../../core/spec/workload";
import { readObjects } from "./documents";
import { wireSecrets } from "./pods";

export const manifestsSchema = workloadSchema.extend({
  yaml: z.string().optional().describe("Objects as YAML. References in its values are expanded."),
  files: z.array(z.string()).default([]).describe("Paths or globs of YAML files, expanded in the same way."),
  clusterScoped: z
    .array(z.string())
    .default([])
    .describe("Custom kinds that take no namespace, unless their CRD is among the objects."),
  secrets: z.array(z.string()).default([]).describe("Secrets to put in its namespace, beyond those its pods name."),
});

type ManifestsSpec = z.output<typeof manifestsSchema>;

const CLUSTER_SCOPED = new Set(
  `APIService CSIDriver CSINode CertificateSigningRequest ClusterRole ClusterRoleBinding
  CustomResourceDefinition DeviceClass FlowSchema GatewayClass IngressClass MutatingAdmissionPolicy
  MutatingAdmissionPolicyBinding MutatingWebhookConfiguration Namespace Node PersistentVolume PriorityClass
  PriorityLevelConfiguration RuntimeClass ServiceCIDR StorageClass ValidatingAdmissionPolicy
  ValidatingAdmissionPolicyBinding ValidatingWebhookConfiguration VolumeAttributesClass VolumeSnapshotClass`.split(
    /\s+/,
  ),
);

// ConfigMaps, Secrets and RBAC come before the pods that use them. Custom resources come last, as their controller may
// be among the same objects. They are then deleted while it can still remove their finalizers.
const PREREQUISITES =
  /^(CustomResourceDefinition|ServiceAccount|(Cluster)?Role(Binding)?|ConfigMap|Secret|\w+Class|LimitRange|ResourceQuota)$/;

function stageOf(manifest: Manifest): number {
  const { kind } = manifest;
  if (isCustom(manifest)) return 2;
  return PREREQUISITES.test(kind) ? 0 : kind.endsWith("WebhookConfiguration") ? 2 : 1;
}

export const manifests: WorkloadType<ManifestsSpec> & { schema: typeof manifestsSchema } = {
  name: "manifests",
  component: "Manifests",
  schema: manifestsSchema,
  verbatim: ["yaml"],
  openEnded: true,

  plan(workload, context) {
    const { spec } = workload;
    const texts = textsOf(workload, context);
    const objects = texts.flatMap(({ text, file, path }) =>
      readObjects(text, file, path, workload, context).map((manifest) => ({ manifest, path })),
    );
    if (spec.files.length === 0 && !/^\s*[^#\s-]/m.test(spec.yaml ?? "")) {
      context.error(workload.path, "has no objects; give it `yaml` or `files`");
    }
    for (const { text, file, path } of texts) {
      if (file !== undefined && !/^\s*[^#\s-]/m.test(text))
        context.warn(path, `${basename(file)} holds no objects; fill it, or remove it`);
    }
    spec.secrets.forEach((secret, index) => context.refs.secret(secret, context.at("secrets", index)));

    const ownClusterKinds = objects
      .filter(
        ({ manifest }) =>
          manifest.kind === "CustomResourceDefinition" && valueAt(manifest, ["spec", "scope"]) === "Cluster",
      )
      .map(({ manifest }) => valueAt(manifest, ["spec", "names", "kind"]));
    const clusterScoped = new Set(["ClusterIssuer", ...spec.clusterScoped, ...ownClusterKinds]);

    for (const { manifest, path } of objects) {
      const { kind, apiVersion, metadata } = manifest;
      if (kind === "Namespace" && apiVersion === "v1") {
        const { labels, annotations } = metadata;
        context.objects.namespace(metadata.name, {
          labels: labels ?? undefined,
          annotations: annotations ?? undefined,
        });
        continue;
      }
      // A custom kind may have the name of a built-in one, as Longhorn's Node has.
      const isGlobal = clusterScoped.has(kind) || (CLUSTER_SCOPED.has(kind) && !isCustom(manifest));
      const namespace = isGlobal ? undefined : (metadata.namespace ?? workload.namespace);
      // Objects exported with `kubectl get` carry these fields, which the API server refuses or ignores.
      const { uid, resourceVersion, generation, creationTimestamp, managedFields, ...kept } = metadata;
      const { status, ...body } = manifest;
      const placed = { ...body, metadata: { ...kept, name: metadata.name, namespace } };
      const object =
        kind === "Secret" && apiVersion === "v1" ? withSecretData(placed, path) : wireSecrets(placed, path, context);
      const ownership = kind === "CustomResourceDefinition" ? "shared" : "owned";
      context.add(object, { stage: stageOf(manifest), ownership, protect: context.protect });
    }
    return { summary: `${objects.length} ${objects.length === 1 ? "object" : "objects"}` };
  },
};

function textsOf(
  { spec }: Workload<ManifestsSpec>,
  context: WorkloadContext,
): { text: string; file?: string; path: Path }[] {
  const seen = new Set<string>();
  const files = spec.files.flatMap((pattern, index) => {
    const path = context.at("files", index);
    const found = context.files.glob(pattern, context.files.directory(path));
    if (found.length === 0) context.error(path, `no file matches ${pattern}; paths start at the file that holds them`);
    return found
      .filter((file) => !seen.has(file) && seen.add(file))
      .map((file) => ({ text: context.files.read(file) ?? "", file, path }));
  });
  return spec.yaml === undefined ? files : [{ text: spec.yaml, path: context.at("yaml") }, ...files];
}

/** Annotations in which tools keep the whole object. Those of an exported Secret hold its values in clear. */
const COPIES_OF_THE_OBJECT = ["kubectl.kubernetes.io/last-applied-configuration", "kapp.k14s.io/original"];

/** Makes every value of a Secret a secret placeholder, so that none is rendered, and moves `stringData` into `data`. */
function withSecretData({ data, stringData, ...secret }: Manifest, path: Path): Manifest {
  const hide = (value: Value): Value => (isPlain(value) ? secretInput(value, path) : value);
  const { annotations } = secret.metadata;
  const kept = Object.entries(annotations ?? {}).filter(([key]) => !COPIES_OF_THE_OBJECT.includes(key));
  return {
    ...secret,
    metadata: { ...secret.metadata, annotations: annotations && Object.fromEntries(kept) },
    data: unlessEmpty({
      ...mapValues(isMap(data) ? data : {}, (value) => (isPlain(value) ? hide(value) : base64(value))),
      ...mapValues(isMap(stringData) ? stringData : {}, (value) => base64(hide(value))),
    }),
  } as Manifest;
}
