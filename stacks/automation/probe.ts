// Reaches a cluster by a provider's stored settings. It is a program, so that it has the call's own environment.
import { text } from "node:stream/consumers";
import { ApiError } from "../../components/cluster/api";
import { IN_CLUSTER, reach, reachCloud } from "../../components/cluster/reach";
import { ConfigError, type Problem } from "../../components/config/problems";
import { sweep, type Unrecorded } from "./unrecorded";

export interface Probe {
  kubeconfig?: string;
  context?: string;
  /** To delete, once an earlier probe has shown the cluster to be the right one. */
  strays?: { label: string; objects: Unrecorded[] };
}

export type Probed = { server: string; uid: string } | { problems: readonly Problem[] };

function fail(path: string, message: string): never {
  throw new ConfigError([{ path, message }]);
}

async function probe({ kubeconfig = "", context, strays }: Probe): Promise<Probed> {
  const failAt = (key: string, message: string): never => fail(`cluster.${key}`, message);
  try {
    const { api, uid } = await (context !== undefined
      ? reach({ context }, kubeconfig || undefined, failAt)
      : kubeconfig === IN_CLUSTER
        ? reach({ inCluster: true }, undefined, failAt)
        : reachCloud(kubeconfig, (message) => fail("cluster", message)));
    if (strays) await sweep(api, strays.label, strays.objects);
    return { server: api.server, uid };
  } catch (error) {
    if (error instanceof ApiError) return { problems: [{ path: "cluster", message: `${error.message}; try again` }] };
    if (error instanceof ConfigError) return { problems: error.problems };
    throw error;
  }
}

void text(process.stdin).then(async (input) => console.log(JSON.stringify(await probe(JSON.parse(input) as Probe))));
