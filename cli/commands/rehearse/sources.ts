// The objects that are not in the plan: those of charts, and CRDs in a folder.
import { statSync } from "node:fs";
import { resolve } from "node:path";
import { parseAllDocuments, type ScalarTag } from "yaml";
import { ConfigError, PlainError } from "../../../components/core/config/problems";
import { isMap, type Value, type ValueMap } from "../../../components/core/config/values";
import { YAML_OPTIONS } from "../../../components/core/config/yaml";
import type { Manifest, ReleaseStep } from "../../../components/core/plan/types";
import { folderOrigin } from "../../../components/files";
import { isCrd, renderFailure, withChart, type Invoke } from "../../../components/kube/chart";

// As Kubernetes reads it: a file mode of 0644 is octal.
const OCTAL: ScalarTag = {
  tag: "tag:yaml.org,2002:int",
  default: true,
  test: /^0[0-7]+$/,
  resolve: (text) => parseInt(text, 8),
};

function objectsIn(text: string): Manifest[] {
  const documents = parseAllDocuments(text, {
    ...YAML_OPTIONS,
    uniqueKeys: false,
    customTags: (tags) => [OCTAL, ...tags],
  });
  return flattened(documents.map((document) => (document.errors.length > 0 ? undefined : (document.toJS() as Value))));
}

/** Puts a List's items in its place, and drops what is no Kubernetes object. */
function flattened(values: Value[]): Manifest[] {
  return values
    .flatMap((value) =>
      isMap(value) && Array.isArray(value.items) && /List$/.test(String(value.kind)) ? value.items : [value],
    )
    .filter(
      (value): value is Manifest => isMap(value) && typeof value.apiVersion === "string" && isMap(value.metadata),
    );
}

/** Takes a folder, at any depth, or one file. */
export function crdsIn(place: string): Manifest[] {
  const { glob, read } = folderOrigin(process.cwd());
  const files = statSync(place).isFile() ? [place] : glob("**/*.{yaml,yml,json}", resolve(place));
  const crds = files.flatMap((file) => objectsIn(read(file) ?? "")).filter(isCrd);
  if (crds.length > 0) return crds;
  const message = `${place} holds no CustomResourceDefinition; save them with \`kubectl get crds --output yaml\``;
  throw new ConfigError([{ path: "--crds", message }]);
}

export interface Helm {
  invoke: Invoke;
  kubeVersion?: string;
  signal: AbortSignal;
}

/** A chart's objects and CRDs, or else what Helm said. */
export async function renderChart(step: ReleaseStep, values: ValueMap, helm: Helm): Promise<Manifest[] | string> {
  try {
    return flattened(await withChart(step, helm, (render) => render({ values, kubeVersion: helm.kubeVersion })));
  } catch (error) {
    helm.signal.throwIfAborted();
    // The plugin itself has failed, which says nothing about this chart.
    if (error instanceof PlainError) throw error;
    return renderFailure(error).replace(/\s+/g, " ");
  }
}
