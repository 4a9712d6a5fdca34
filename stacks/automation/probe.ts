// Connects to a cluster with the provider settings in a stack's state. It runs as a child process, so that KUBECONFIG
// and credential plugins see the `env` that the caller gave.
import { text } from "node:stream/consumers";
import { ConfigError, type Problem } from "../../components/core/config/problems";
import { describeObject, STACK_LABEL } from "../../components/core/plan/names";
import type { ObjectRef } from "../../components/core/plan/types";
import { ApiError, type ClusterApi } from "../../components/kube/api";
import { reachStored, type StoredAccess } from "../../components/kube/reach";
import { prune, type InventoryEntry } from "./orphans";

type Stored = ObjectRef & { urn: string };

export interface Probe extends StoredAccess {
  /** Orphans to prune, or objects whose owner to check. Set it only after a probe has confirmed the cluster's UID. */
  actions?: { label: string; orphans?: InventoryEntry[]; stored?: Stored[] };
}

export type Probed = { server: string; uid: string } | { problems: readonly Problem[] };

async function requireOwn(api: ClusterApi, label: string, stored: Stored[]): Promise<void> {
  const problems = await Promise.all(
    stored.map(async (ref): Promise<Problem[]> => {
      const live = (await api.get(ref))?.metadata;
      if (!live || live.labels?.[STACK_LABEL] === label) return [];
      const fix = `run \`pulumi state delete --target-dependents '${ref.urn}'\``;
      return [
        {
          path: "",
          message: `${describeObject(ref)} is in the state, but is now another's; to leave it there, ${fix}`,
        },
      ];
    }),
  );
  if (problems.flat().length > 0) throw new ConfigError(problems.flat());
}

async function probe({ actions, ...access }: Probe): Promise<Probed> {
  try {
    const { api, uid } = await reachStored(access);
    if (actions?.stored) await requireOwn(api, actions.label, actions.stored);
    if (actions?.orphans) await prune(api, actions.label, actions.orphans);
    return { server: api.server, uid };
  } catch (error) {
    if (error instanceof ApiError) return { problems: [{ path: "cluster", message: `${error.message}; try again` }] };
    if (error instanceof ConfigError) return { problems: error.problems };
    throw error;
  }
}

void text(process.stdin).then(async (input) => console.log(JSON.stringify(await probe(JSON.parse(input) as Probe))));
