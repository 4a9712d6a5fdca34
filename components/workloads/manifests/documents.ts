// Reads the objects in a text of YAML. References are expanded after parsing, so that a value can never become YAML.
import { LineCounter, visit, type Document } from "yaml";
import { z } from "zod";
import { anyMap, dnsLabel, matching } from "../../core/config/fields";
import { parse } from "../../core/config/parse";
import { formatPath, suggest, type InnerPosition, type Path } from "../../core/config/problems";
import {
  Deferred,
  isMap,
  mapValues,
  replaceDeferred,
  valueAt,
  type Value,
  type ValueMap,
} from "../../core/config/values";
import { offsetOf, parseDocuments, readDocument } from "../../core/config/yaml";
import { isCustom } from "../../core/plan/names";
import type { Manifest } from "../../core/plan/types";
import type { WorkloadContext } from "../../core/plugins/workload";
import type { Workload } from "../../core/spec/workload";

const textValue = z.union([z.string(), z.instanceof(Deferred)]);
const textMap = z.record(z.string(), textValue).nullish();
const encoded = z
  .string()
  .refine(
    (text) => z.base64().safeParse(text.replace(/[\r\n]/g, "")).success,
    "is not base64; encode it, or move it to `stringData`",
  );

const misplaced = z
  .unknown()
  .refine((value) => value === undefined, "is not a field of `metadata`; move it to the left, beside `metadata`")
  .optional();

const objectSchema = z.looseObject({
  apiVersion: matching(/^([a-z0-9.-]+\/)?v[a-z0-9]+$/, "a version such as v1 or apps/v1"),
  kind: matching(/^[A-Z][A-Za-z0-9]*$/, "a kind such as ConfigMap"),
  metadata: z.looseObject({
    name: matching(/^(?!.*::)[^\s/%]{1,253}$/, "a Kubernetes name"),
    namespace: dnsLabel.nullish(),
    labels: textMap,
    annotations: textMap,
  }),
});

// `v1` kinds are checked, because a misspelt `Secret` would be treated as any other object, and its values shown.
const CORE_KINDS = `ConfigMap Endpoints Event LimitRange Namespace Node PersistentVolume PersistentVolumeClaim Pod
  PodTemplate ReplicationController ResourceQuota Secret Service ServiceAccount`.split(/\s+/);

const CORE_SCHEMAS = new Map<Value, z.ZodType>([
  ["ConfigMap", objectSchema.extend({ data: textMap })],
  [
    "Secret",
    // Strict, because a value under a misspelt or misplaced `stringData` would not be hidden.
    z.strictObject({
      ...objectSchema.shape,
      metadata: objectSchema.shape.metadata.extend({ data: misplaced, stringData: misplaced }),
      type: z.unknown().optional(),
      immutable: z.unknown().optional(),
      data: z.record(z.string(), z.union([encoded, z.instanceof(Deferred)])).nullish(),
      stringData: textMap,
    }),
  ],
]);

export function readObjects(
  text: string,
  file: string | undefined,
  path: Path,
  workload: Workload,
  context: WorkloadContext,
): Manifest[] {
  const lines = new LineCounter();
  const position = (offset: number): InnerPosition => {
    const { line, col } = lines.linePos(offset);
    return { file, line, column: col };
  };

  return parseDocuments(text, lines).flatMap((document) => {
    const read = readDocument(withOctals(document));
    if ("fault" in read) {
      context.error(path, [formatPath(read.path), read.fault].filter(Boolean).join(": "), position(read.offset));
      return [];
    }
    const report = {
      error(inner: Path, message: string): void {
        context.error(
          path,
          inner.length > 0 ? `${formatPath(inner)}: ${message}` : message,
          position(offsetOf(document, inner, "node")),
        );
      },
    };
    const written = read.value;
    if (written === null || written === undefined || !parse(anyMap, written, [], report)) return [];

    const value = pointAt(path, withTexts(workload.expand(written as ValueMap, report), written)) as ValueMap;
    const isList =
      String(value.kind).endsWith("List") && Array.isArray(value.items) && !valueAt(value, ["metadata", "name"]);
    return (isList ? (value.items as Value[]) : [value]).flatMap((item, index) => {
      const at = isList ? ["items", index] : [];
      const coreKind = isMap(item) && item.apiVersion === "v1" ? item.kind : undefined;
      if (!parse(CORE_SCHEMAS.get(coreKind) ?? objectSchema, item, at, report)) return [];
      if (coreKind === undefined && (item as Manifest).kind === "Secret" && !isCustom(item as Manifest)) {
        report.error([...at, "apiVersion"], "has no kind Secret, so its values would not be hidden; write v1");
        return [];
      }
      if (typeof coreKind !== "string" || CORE_KINDS.includes(coreKind)) return [item as Manifest];
      const fix = suggest(coreKind, CORE_KINDS, "put its group in `apiVersion`, as in apps/v1");
      report.error([...at, "kind"], `v1 has no kind ${coreKind}; ${fix}`);
      return [];
    });
  });
}

function withOctals(document: Document): Document {
  visit(document, {
    Scalar(_, node) {
      // As kubectl reads it: a file mode of 0644 is octal.
      if (typeof node.value === "number" && /^0[0-7]+$/.test(node.source ?? ""))
        node.value = parseInt(node.source ?? "", 8);
    },
  });
  return document;
}

/**
 * Converts a reference's number or boolean to text where Kubernetes takes only text, as in a label. The user cannot do
 * so with quotes, because a reference that is the whole value keeps its type.
 */
function withTexts(root: ValueMap, written: Value): Value {
  const convert = (value: Value, path: Path): Value => {
    if (Array.isArray(value)) return value.map((item, index) => convert(item, [...path, index]));
    if (isMap(value)) return mapValues(value, (item, key) => convert(item, [...path, key]));
    if ((typeof value !== "number" && typeof value !== "boolean") || valueAt(written, path) === value) return value;
    const parent = String(path.at(-2));
    const takesText =
      /^(labels|annotations|matchLabels|nodeSelector|args|command)$/.test(parent) ||
      (path.at(-3) === "env" && path.at(-1) === "value") ||
      (/^(data|stringData)$/.test(parent) && CORE_SCHEMAS.has(valueAt(root, [...path.slice(0, -2), "kind"])));
    return takesText ? String(value) : value;
  };
  return convert(root, []);
}

/** Sets each placeholder's path to the setting that holds the YAML, such as `files[0]`, for later errors to name. */
function pointAt(path: Path, value: Value): Value {
  return replaceDeferred(
    value,
    ({ source }) =>
      new Deferred(source.type === "derived" ? { ...source, from: pointAt(path, source.from) } : source, path),
  ) as Value;
}
