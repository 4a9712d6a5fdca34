// Hooks that `up` runs after it applies a NiFi object, to unblock NiFiKop and to learn when an edit has been synced.
import { describeObject } from "../../core/plan/names";
import type { AfterApply } from "../../core/plugins/hooks";
import { obstaclesOf, type NifiCluster } from "../../operators/nifikop/cluster-readiness";
import { SYNCED_LABEL } from "../../operators/nifikop/names";

const RESET_AT_GENERATION = "slipway/asked-generation";

export const removeObstacles: AfterApply = async (api, ref) => {
  const cluster = await api.get<NifiCluster>(ref);
  const obstacles = cluster ? await obstaclesOf(api, cluster) : [];
  for (const obstacle of obstacles) await api.delete(obstacle.ref, obstacle.uid);
  return obstacles.map((obstacle) => `Deleted ${describeObject(obstacle.ref)}, which ${obstacle.why}.`);
};

/** Removes NiFiKop's `SYNCED_LABEL` once for each new generation. The label comes back when NiFi has that edit. */
export const resetSyncedLabel: AfterApply = async (api, ref) => {
  const { generation = 1, annotations } = (await api.get(ref))?.metadata ?? {};
  if (generation > Number(annotations?.[RESET_AT_GENERATION] ?? 1)) {
    const metadata = { labels: { [SYNCED_LABEL]: null }, annotations: { [RESET_AT_GENERATION]: String(generation) } };
    await api.patch(ref, "merge-patch+json", { metadata });
  }
  return [];
};
