// Has the provider run Helm and kustomize, for the objects that only they can name.
import { realpath, writeFile } from "node:fs/promises";
import { isAbsolute, join, relative } from "node:path";
import * as pulumi from "@pulumi/pulumi";
import { merge, stableJson, type ValueMap } from "../core/config/values";
import { postRender } from "../core/plan/post-render";
import type { ChartSource, ChartStep, KustomizeStep, Manifest, ReleaseStep } from "../core/plan/types";
import { inTemporaryFolder } from "../kube/temporary-folder";
import { kubernetesVersion } from "./internals/runtime";
import type { KubernetesManifest } from "./manifest";

export function chartArgs(chart: ChartSource): { chart: string; version?: string; repositoryOpts?: { repo: string } } {
  if ("path" in chart) return { chart: chart.path };
  const { repository, name, version } = chart;
  if (repository?.startsWith("oci://")) return { chart: `${repository}/${name}`, version };
  return { chart: name, version, repositoryOpts: repository === undefined ? undefined : { repo: repository } };
}

async function invoke(
  token: string,
  args: pulumi.Inputs,
  provider?: pulumi.ProviderResource,
): Promise<KubernetesManifest[]> {
  const answer = (await pulumi.runtime.invoke(token, args, { provider, version: kubernetesVersion() })) as
    { result?: KubernetesManifest[] } | undefined;
  return answer?.result ?? [];
}

type Template = (options: object) => Promise<KubernetesManifest[]>;

/** Lends `work` a way to render the chart, which is downloaded at most once. */
function withTemplate<T>(
  step: ReleaseStep | ChartStep,
  provider: pulumi.ProviderResource | undefined,
  work: (template: Template) => Promise<T>,
): Promise<T> {
  return inTemporaryFolder(async (folder) => {
    const { chart, version, repositoryOpts } = chartArgs(step.chart);
    // The provider's template call misreads an archive's URL when the chart's name has a hyphen.
    const path =
      "path" in step.chart
        ? chart
        : /^https?:/.test(chart)
          ? await download(chart, join(folder, "chart.tgz"))
          : undefined;
    const source = path ? { path } : { chart, version, fetch_opts: repositoryOpts };
    return work((options) => {
      const jsonOpts = JSON.stringify({ ...source, release_name: step.name, namespace: step.namespace, ...options });
      return invoke("kubernetes:helm:template", { jsonOpts }, provider);
    });
  });
}

/** A chart's objects, after its post-renderers. Each that takes a namespace has one. */
export function renderedObjects(
  step: ChartStep,
  values: ValueMap,
  provider?: pulumi.ProviderResource,
): Promise<Manifest[]> {
  return withTemplate(step, provider, async (template) => postRender(step, (await template({ values })) as Manifest[]));
}

export interface ChartContents {
  /** The CRDs that the release itself leaves out. */
  apart: KubernetesManifest[];
  /** The names of those that stay in it, and would go with it. */
  atRisk: string[];
  /** Its hooks that run a pod, as in `Job migrate`. */
  hooks: string[];
}

export function chartContents(
  step: ReleaseStep,
  values: ValueMap,
  provider?: pulumi.ProviderResource,
): Promise<ChartContents> {
  return withTemplate(step, provider, async (template) => {
    const isCrd = ({ kind }: KubernetesManifest): boolean => kind === "CustomResourceDefinition";
    const objects = await template({ values: merge(values, step.crdValues || {}) });
    const all = step.crdValues ? objects.filter(isCrd) : [];
    const inRelease = all.length === 0 ? [] : (await template({ values, skip_crd_rendering: true })).filter(isCrd);
    const names = new Set(inRelease.map(({ metadata }) => metadata.name));
    return {
      apart: all
        .filter(({ metadata }) => !names.has(metadata.name))
        .map((crd) => ({ ...crd, status: undefined, metadata: { ...crd.metadata, namespace: undefined } })),
      atRisk: inRelease
        .filter(({ metadata }) => metadata.annotations?.["helm.sh/resource-policy"] !== "keep")
        .map(({ metadata }) => metadata.name),
      hooks: objects
        .filter(({ kind, metadata }) => (kind === "Job" || kind === "Pod") && metadata.annotations?.["helm.sh/hook"])
        .map(({ kind, metadata }) => `${kind} ${metadata.name}`),
    };
  });
}

async function download(url: string, file: string): Promise<string> {
  const response = await fetch(url);
  if (!response.ok) throw new Error(`${url} answered ${response.status}`);
  await writeFile(file, Buffer.from(await response.arrayBuffer()));
  return file;
}

export function kustomize(
  { base, overlay }: KustomizeStep,
  provider?: pulumi.ProviderResource,
): Promise<KubernetesManifest[]> {
  return inTemporaryFolder(async (folder) => {
    // JSON is YAML, and leaves no value open to a second reading.
    if (typeof base !== "string") await writeFile(join(folder, "base.yaml"), base.map(stableJson).join("\n---\n"));
    const first =
      typeof base !== "string" ? "base.yaml" : isAbsolute(base) ? relative(await realpath(folder), base) : base;
    const kustomization = { apiVersion: "kustomize.config.k8s.io/v1beta1", kind: "Kustomization", ...overlay };
    await writeFile(
      join(folder, "kustomization.yaml"),
      stableJson({ ...kustomization, resources: [first, overlay.resources ?? []].flat() }),
    );
    return invoke("kubernetes:kustomize:directory", { directory: folder }, provider);
  });
}
