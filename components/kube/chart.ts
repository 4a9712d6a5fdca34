// Renders a chart. There is one way: the template call of Pulumi's Kubernetes provider, which holds the very Helm that
// deploys. In a program the engine carries that call; a command starts the provider's plugin itself.
import { join } from "node:path";
import type { ValueMap } from "../core/config/values";
import type { ChartSource, Manifest, Release } from "../core/plan/types";
import { download } from "./http";
import { inTemporaryFolder } from "./temporary-folder";

/** Calls a function of the Kubernetes provider, and gives the objects that it returns. */
export type Invoke = (token: string, args: Record<string, string>) => Promise<Manifest[]>;

export interface RenderOptions {
  values: ValueMap;
  /** Leaves out the files in the chart's crds/ folder. */
  skipCrds?: boolean;
  /** What the chart sees as the cluster's version. By default, that of the provider's cluster, or else Helm's own. */
  kubeVersion?: string;
}

/** Gives the chart's objects and hooks, but not its tests. Each object that takes a namespace has one. */
export type Render = (options: RenderOptions) => Promise<Manifest[]>;

/** A chart's address in the words of the provider's Release. */
export function chartArgs(chart: ChartSource): { chart: string; version?: string; repositoryOpts?: { repo: string } } {
  if ("path" in chart) return { chart: chart.path };
  const { repository, name, version } = chart;
  if (repository?.startsWith("oci://")) return { chart: `${repository}/${name}`, version };
  return { chart: name, version, repositoryOpts: repository === undefined ? undefined : { repo: repository } };
}

/** Lets `work` render the chart as often as it needs. An archive's URL is downloaded once for all of that. */
export function withChart<Result>(
  { name, namespace, chart: source }: Pick<Release, "name" | "namespace" | "chart">,
  { invoke, signal }: { invoke: Invoke; signal?: AbortSignal },
  work: (render: Render) => Promise<Result>,
): Promise<Result> {
  return inTemporaryFolder(async (folder) => {
    const { chart, version, repositoryOpts } = chartArgs(source);
    let place: object = "path" in source ? { path: chart } : { chart, version, fetch_opts: repositoryOpts };
    // The template call misreads an archive's URL when the chart's name has a hyphen.
    if (!("path" in source) && /^https?:/.test(chart)) {
      const path = join(folder, "chart.tgz");
      await download(chart, path, signal);
      place = { path };
    }
    return work(({ values, skipCrds, kubeVersion }) => {
      const options = {
        release_name: name,
        namespace,
        values,
        skip_crd_rendering: skipCrds,
        kube_version: kubeVersion,
      };
      return invoke("kubernetes:helm:template", { jsonOpts: JSON.stringify({ ...place, ...options }) });
    });
  });
}

/** What Helm or kustomize said, without the words that the engine and the provider put before it. */
export function renderFailure(error: unknown): string {
  return (error as Error).message
    .replace(/^.*(returned an error|failed to generate YAML for specified Helm chart): /s, "")
    .trim();
}

export function isCrd({ kind }: { kind: string }): boolean {
  return kind === "CustomResourceDefinition";
}
