// Hooks that `up` runs after it applies a NiFi object, to unblock NiFiKop and to learn when an edit has been synced.
import { setTimeout as sleep } from "node:timers/promises";
import { describeObject } from "../../core/plan/names";
import type { AfterApply } from "../../core/plugins/hooks";
import type { HookApi } from "../../core/plugins/live";
import {
  hasSeenSpec,
  obstaclesOf,
  stuckPods,
  type NifiCluster,
  type Obstacle,
} from "../../operators/nifikop/cluster-readiness";
import { SYNCED_LABEL } from "../../operators/nifikop/names";

const RESET_AT_GENERATION = "slipway/asked-generation";
const [RECONCILE_MS, POLL_MS] = [20_000, 250];

export const removeObstacles: AfterApply = async (api, ref) => {
  const cluster = await api.get<NifiCluster>(ref);
  if (!cluster) return [];
  const obstacles = await obstaclesOf(api, cluster);
  const deleted = await remove(api, obstacles);
  if (!obstacles.some((obstacle) => obstacle.ref.kind === "Pod")) return deleted;
  // A reconcile that began before the edit makes the pod again from the old spec, and NiFiKop is stuck on that one.
  for (const deadline = api.now() + RECONCILE_MS; api.now() < deadline; await sleep(POLL_MS))
    if ((await hasSeenSpec(api, cluster)) !== false) return deleted;
  return [...deleted, ...(await remove(api, await stuckPods(api, cluster, () => true)))];
};

async function remove(api: HookApi, obstacles: Obstacle[]): Promise<string[]> {
  for (const { ref, uid } of obstacles) await api.delete(ref, uid);
  return obstacles.map(({ ref, why }) => `Deleted ${describeObject(ref)}, which ${why}.`);
}

/** Removes NiFiKop's `SYNCED_LABEL` once for each new generation. The label comes back when NiFi has that edit. */
export const resetSyncedLabel: AfterApply = async (api, ref) => {
  const { generation = 1, annotations } = (await api.get(ref))?.metadata ?? {};
  if (generation > Number(annotations?.[RESET_AT_GENERATION] ?? 1)) {
    const metadata = { labels: { [SYNCED_LABEL]: null }, annotations: { [RESET_AT_GENERATION]: String(generation) } };
    await api.patch(ref, "merge-patch+json", { metadata });
  }
  return [];
};
