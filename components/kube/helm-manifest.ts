// Reads and edits the objects in a Helm record, which holds them as one YAML text.
import { parse, type Tags } from "yaml";
import { kindOf, refOf } from "../core/plan/names";
import type { Manifest, ObjectRef } from "../core/plan/types";
import type { ClusterApi } from "./api";

export interface Document {
  text: string;
  /** A CRD comes without its `spec`, which may take seconds to parse. */
  object: Manifest;
}

/** Helm reads YAML 1.1, but leaves dates and times as text. */
const AS_HELM = {
  version: "1.1",
  logLevel: "silent",
  uniqueKeys: false,
  maxAliasCount: -1,
  customTags: (tags: Tags) =>
    tags.filter((tag) => typeof tag === "string" || !(tag.tag.endsWith(":timestamp") || tag.format === "TIME")),
} as const;

/** One document for each object, also for the items of a `List`. */
export function documentsOf(manifest = ""): Document[] {
  return manifest.split(/^---.*$/m).flatMap((text) => {
    const isCrd = /^kind: CustomResourceDefinition\s*$/m.test(text);
    const read = isCrd ? blocksOf(text).filter((block) => !block.startsWith("spec:")) : [text];
    const parsed = parse(read.join(""), AS_HELM) as Manifest | null;
    return itemsOf(parsed).map((object) => ({ object, text: object === parsed ? text : asText(object) }));
  });
}

export function manifestFrom(documents: Document[]): string {
  return documents.map(({ text }) => `---${text.trimEnd()}\n`).join("");
}

/** The object itself, or the items of a `List`. */
export function itemsOf(object: Manifest | null): Manifest[] {
  if (object?.kind?.endsWith("List") && Array.isArray(object.items))
    return (object.items as Manifest[]).flatMap(itemsOf);
  return object?.apiVersion && object.kind && object.metadata ? [object] : [];
}

/** Rewrites as little of the text as it can, since a rollback applies it. */
export function withAnnotations({ text, object }: Document, added: Record<string, string>): Document {
  const metadata = { ...object.metadata, annotations: { ...object.metadata.annotations, ...added } };
  const blocks = blocksOf(text);
  // Another block may refer to an anchor in this one.
  const at = blocks.findIndex((block) => block.startsWith("metadata:") && !/\s&\w/.test(block));
  if (at < 0) return { object, text: asText({ ...(parse(text, AS_HELM) as Manifest), metadata }) };
  blocks[at] = `metadata: ${JSON.stringify(metadata)}\n`;
  return { object, text: blocks.join("") };
}

/** CRDs and Namespaces belong to nobody, and deleting one deletes what others have put in it. */
export function isShared(object: Manifest): boolean {
  return ["CustomResourceDefinition.apiextensions.k8s.io", "Namespace."].includes(kindOf(object));
}

/** Equal for a stored object and a rendered one, of which only the second is sure to name its namespace. */
export function keyOf(object: Manifest, namespace: string): string {
  return [kindOf(object), object.metadata.namespace || namespace, object.metadata.name].join("/");
}

/** Where an object of a release in `namespace` is. Undefined if the cluster does not serve its kind. */
export async function locate(api: ClusterApi, object: Manifest, namespace: string): Promise<ObjectRef | undefined> {
  const served = await api.kind(object);
  if (!served || !object.metadata.name) return undefined;
  return { ...refOf(object), namespace: served.namespaced ? object.metadata.namespace || namespace : undefined };
}

/** Each top-level key, with all that is indented under it. */
function blocksOf(text: string): string[] {
  return text.split(/^(?=[^\s#-])/m);
}

// Without the comment, Helm would take the whole manifest for JSON if this came first.
function asText(object: Manifest): string {
  return `\n# Source: edited by Slipway\n${JSON.stringify(object)}\n`;
}
