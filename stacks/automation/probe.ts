// Reaches a cluster by a provider's stored settings. It is a program, so that it has the call's own environment.
import { text } from "node:stream/consumers";
import { ConfigError, type Problem } from "../../components/core/config/problems";
import { describeObject, STACK_LABEL } from "../../components/core/plan/names";
import type { ObjectRef } from "../../components/core/plan/types";
import { ApiError, type ClusterApi } from "../../components/kube/api";
import { reachStored, type StoredAccess } from "../../components/kube/reach";
import { sweep, type Unrecorded } from "./unrecorded";

type Stored = ObjectRef & { urn: string };

export interface Probe extends StoredAccess {
  /** Once an earlier probe has shown the cluster to be the right one: objects to delete, or to check the owner of. */
  errand?: { label: string; strays?: Unrecorded[]; stored?: Stored[] };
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

async function probe({ errand, ...access }: Probe): Promise<Probed> {
  try {
    const { api, uid } = await reachStored(access);
    if (errand?.stored) await requireOwn(api, errand.label, errand.stored);
    if (errand?.strays) await sweep(api, errand.label, errand.strays);
    return { server: api.server, uid };
  } catch (error) {
    if (error instanceof ApiError) return { problems: [{ path: "cluster", message: `${error.message}; try again` }] };
    if (error instanceof ConfigError) return { problems: error.problems };
    throw error;
  }
}

void text(process.stdin).then(async (input) => console.log(JSON.stringify(await probe(JSON.parse(input) as Probe))));
