// Reads the objects in a text of YAML. References are expanded after parsing, so that a value can never become YAML.
import { isNode, LineCounter, parseAllDocuments, visit, type Document } from "yaml";
import { z } from "zod";
import { anyMap, dnsLabel, matching } from "../../config/fields";
import { parse } from "../../config/parse";
import { formatPath, type InnerPosition, type Path } from "../../config/problems";
import { Deferred, isMap, replaceDeferred, type Value, type ValueMap } from "../../config/values";
import { yamlFault } from "../../config/yaml";
import type { Manifest } from "../../plan/types";
import type { WorkloadContext } from "../context";
import type { Workload } from "../type";

const objectSchema = z.looseObject({
  apiVersion: matching(/^([a-z0-9.-]+\/)?v[a-z0-9]+$/, "a version such as v1 or apps/v1"),
  kind: matching(/^[A-Z][A-Za-z0-9]*$/, "a kind such as ConfigMap"),
  metadata: z.looseObject({
    name: matching(/^(?!.*::)[^\s/%]{1,253}$/, "a Kubernetes name"),
    namespace: dnsLabel.nullish(),
    labels: z.record(z.string(), z.union([z.string(), z.instanceof(Deferred)])).nullish(),
    annotations: z.record(z.string(), z.union([z.string(), z.instanceof(Deferred)])).nullish(),
  }),
});

const configMapSchema = objectSchema.extend({ data: objectSchema.shape.metadata.shape.labels });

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

  return parseAllDocuments(text, { lineCounter: lines, merge: true, prettyErrors: false }).flatMap((document) => {
    const [fault] = document.errors;
    if (fault) {
      context.error(path, yamlFault(fault), position(fault.pos[0]));
      return [];
    }
    const report = {
      error(inner: Path, message: string): void {
        context.error(
          path,
          inner.length > 0 ? `${formatPath(inner)}: ${message}` : message,
          position(offsetOf(document, inner)),
        );
      },
    };
    const written = valueOf(document, report);
    if (written === null || written === undefined || !parse(anyMap, written, [], report)) return [];

    const value = pointAt(path, workload.expand(written as ValueMap, report)) as ValueMap;
    const isList = String(value.kind).endsWith("List") && Array.isArray(value.items);
    return (isList ? (value.items as Value[]) : [value]).flatMap((item, index) => {
      const schema = isMap(item) && item.kind === "ConfigMap" ? configMapSchema : objectSchema;
      return parse(schema, item, isList ? ["items", index] : [], report) ? [item as Manifest] : [];
    });
  });
}

function valueOf(document: Document, report: { error(path: Path, message: string): void }): Value {
  visit(document, {
    Scalar(_, node) {
      // As kubectl reads it: a file mode of 0644 is octal.
      if (typeof node.value === "number" && /^0[0-7]+$/.test(node.source ?? ""))
        node.value = parseInt(node.source ?? "", 8);
    },
  });
  try {
    return document.toJS() as Value;
  } catch (error) {
    report.error([], `${(error as Error).message}; check its anchors and aliases`);
    return undefined;
  }
}

/** Later errors about a reference name the setting that holds the text. */
function pointAt(path: Path, value: Value): Value {
  return replaceDeferred(
    value,
    ({ source }) =>
      new Deferred(source.type === "derived" ? { ...source, from: pointAt(path, source.from) } : source, path),
  ) as Value;
}

function offsetOf(document: Document, path: Path): number {
  const node: unknown = path.length === 0 ? document.contents : document.getIn(path, true);
  if (isNode(node)) return node.range?.[0] ?? 0;
  return path.length === 0 ? 0 : offsetOf(document, path.slice(0, -1));
}
