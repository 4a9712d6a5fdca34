// The way from a command's options to the stack's cluster.
import { resolve } from "node:path";
import type { Command } from "commander";
import { ConfigError, failWith } from "../components/core/config/problems";
import type { Plan } from "../components/core/plan/types";
import type { ClusterApi } from "../components/kube/api";
import { loadConfig } from "../stacks/load";

export function withClusterOptions(command: Command): Command {
  return command
    .option("--context <name>", "the kubeconfig context (default: the stack's; a cloud's cluster needs one)")
    .option("--kubeconfig <path>", "the kubeconfig (default: the stack's, or $KUBECONFIG, or ~/.kube/config)");
}

export async function clusterOf(
  command: Command,
  file: string,
  { cluster, context: existing }: Plan,
): Promise<ClusterApi> {
  const { kubeconfigPath, reach } = await import("../components/kube/reach.js");
  const given = command.opts<Partial<Record<string, string>>>();
  const { origin } = loadConfig(resolve(file), { shownFrom: process.cwd() });
  if (!cluster) return failWith(origin, ["cluster"], "is not set, so there is nothing to read; use `pulumi stack`");
  if (given.context === undefined && (!existing || (existing.inCluster && given.kubeconfig !== undefined))) {
    command.error(
      "error: this stack's config names no kubeconfig context; add its cluster to your kubeconfig " +
        "(`gcloud container clusters get-credentials`, `aws eks update-kubeconfig`), and give --context NAME",
    );
  }
  const path = given.kubeconfig ?? (existing && kubeconfigPath(existing, origin));
  const fail = (key: string, message: string): never => {
    if (given[key] === undefined) return failWith(origin, ["cluster", key], message);
    throw new ConfigError([{ path: `--${key}`, message }]);
  };
  return (await reach(given.context === undefined ? (existing ?? {}) : { context: given.context }, path, fail)).api;
}
