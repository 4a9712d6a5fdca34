// The way to a cluster, for the provider and for our own reads alike.
import { spawnSync } from "node:child_process";
import type { ProviderArgs } from "@pulumi/kubernetes";
import type * as pulumi from "@pulumi/pulumi";
import { failWith, type Origin } from "../core/config/problems";
import type { KubeContext } from "../core/plan/types";
import { IN_CLUSTER, kubeconfigPath, reach, reachCloud, type Reached } from "../kube/reach";
import { registered, settled } from "./internals/outputs";
import { isMocked } from "./internals/runtime";

export interface Connection {
  providerArgs: Pick<ProviderArgs, "kubeconfig" | "context" | "clusterIdentifier">;
  /** Undefined under Pulumi's mocks, where there is no cluster. */
  reached: Promise<Reached | undefined>;
}

export function connect(spec: KubeContext, origin: Origin): Connection {
  const { context, inCluster } = spec;
  const path = kubeconfigPath(spec, origin);
  const fail = (key: string, message: string): never => failWith(origin, ["cluster", key], message);
  return {
    // An empty kubeconfig has the provider look as kubectl does, and keeps one machine's paths out of the state.
    providerArgs: { clusterIdentifier: "existing", context, kubeconfig: inCluster ? IN_CLUSTER : (path ?? "") },
    reached: isMocked() ? Promise.resolve(undefined) : reach(spec, path, fail),
  };
}

/** A cloud's cluster is not reached in a preview that has yet to create it. */
export function connectToCloud(
  kubeconfig: pulumi.Input<string>,
  clusterIdentifier: pulumi.Input<string>,
  ready: Promise<pulumi.Resource[]>,
  origin: Origin,
): Connection {
  const reachOnceReady = async (): Promise<Reached | undefined> => {
    const [text] = await Promise.all([settled(kubeconfig), registered(ready)]);
    return text === undefined ? undefined : reachCloud(text, (message) => failWith(origin, ["cluster"], message));
  };
  return {
    providerArgs: { kubeconfig, clusterIdentifier },
    reached: isMocked() ? Promise.resolve(undefined) : reachOnceReady(),
  };
}

/** Otherwise its absence would show only once the cluster is made. */
export function requirePlugin(
  { command, installHint }: { command: string; installHint: string },
  origin: Origin,
): void {
  if (isMocked()) return;
  const error: NodeJS.ErrnoException | undefined = spawnSync(command, ["--version"], { stdio: "ignore" }).error;
  if (error?.code === "ENOENT")
    failWith(origin, ["cluster"], `is reached through ${command}, which is not on the PATH; ${installHint}`);
}
