// The objects that are not in the plan: those of charts, and CRDs in a folder.
import { execFile } from "node:child_process";
import { statSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { parseAllDocuments, type ScalarTag } from "yaml";
import { ConfigError } from "../../../components/core/config/problems";
import { isMap, type Json, type Value } from "../../../components/core/config/values";
import { YAML_OPTIONS } from "../../../components/core/config/yaml";
import type { ChartSource, Manifest, ReleaseStep } from "../../../components/core/plan/types";
import { folderOrigin } from "../../../components/files";
import { ensureTestTools } from "../../sandbox";
import { toolContext } from "../../sandbox/tools/context";
import { findOnPath } from "../../sandbox/tools/programs";

const HELM_TIMEOUT_MS = 120_000;

// As Kubernetes reads it: a file mode of 0644 is octal.
const OCTAL: ScalarTag = {
  tag: "tag:yaml.org,2002:int",
  default: true,
  test: /^0[0-7]+$/,
  resolve: (text) => parseInt(text, 8),
};

export function isCrd({ kind }: Manifest): boolean {
  return kind === "CustomResourceDefinition";
}

function objectsIn(text: string): Manifest[] {
  const documents = parseAllDocuments(text, {
    ...YAML_OPTIONS,
    uniqueKeys: false,
    customTags: (tags) => [OCTAL, ...tags],
  });
  return documents
    .map((document) => (document.errors.length > 0 ? undefined : (document.toJS() as Value)))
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

export async function findHelm(): Promise<string> {
  return findOnPath(toolContext(), "helm") ?? (await ensureTestTools()).helm;
}

export interface Helm {
  program: string;
  /** For files that last as long as the rehearsal. */
  folder: string;
  kubeVersion?: string;
  signal: AbortSignal;
}

/** A chart's objects and CRDs, or else what Helm said. */
export async function renderChart(step: ReleaseStep, values: Json, helm: Helm): Promise<Manifest[] | string> {
  const file = join(helm.folder, "values.json");
  writeFileSync(file, JSON.stringify(values));
  const args = [
    ...["template", "--namespace", step.namespace, "--values", file, "--include-crds", "--skip-tests"],
    ...(helm.kubeVersion ? ["--kube-version", helm.kubeVersion] : []),
    ...chartArguments(step.name, step.chart),
  ];
  // In an empty folder, as Helm prefers a local folder to a published chart of the same name.
  const options = { cwd: helm.folder, maxBuffer: 2 ** 29, timeout: HELM_TIMEOUT_MS, signal: helm.signal };
  try {
    return objectsIn((await promisify(execFile)(helm.program, args, options)).stdout);
  } catch (error) {
    helm.signal.throwIfAborted();
    const [, said = "Helm did not finish"] = /^Error: ([^]*)/m.exec((error as { stderr?: string }).stderr ?? "") ?? [];
    return said
      .replace(/Use --debug[^]*/, "")
      .replace(/\s+/g, " ")
      .trim();
  }
}

function chartArguments(release: string, chart: ChartSource): string[] {
  if ("path" in chart) return ["--", release, chart.path];
  const { repository, name, version } = chart;
  const pinned = version === undefined ? [] : [`--version=${version}`];
  if (repository?.startsWith("oci://")) return [...pinned, "--", release, `${repository}/${name}`];
  return [...pinned, ...(repository === undefined ? [] : [`--repo=${repository}`]), "--", release, name];
}
