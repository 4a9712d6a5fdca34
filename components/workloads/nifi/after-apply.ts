// What `up` does in the cluster so that NiFiKop gets on, and shows that it has.
import { describeObject } from "../../core/plan/names";
import type { AfterApply } from "../../core/plugins/hooks";
import { obstaclesOf, type NifiCluster } from "../../operators/nifikop/cluster-readiness";
import { SYNCED_LABEL } from "../../operators/nifikop/names";

const ASKED = "slipway/asked-generation";

export const removeObstacles: AfterApply = async (api, ref) => {
  const cluster = await api.get<NifiCluster>(ref);
  const obstacles = cluster ? await obstaclesOf(api, cluster) : [];
  for (const obstacle of obstacles) await api.delete(obstacle.ref, obstacle.uid);
  return obstacles.map((obstacle) => `Deleted ${describeObject(obstacle.ref)}, which ${obstacle.why}.`);
};

/** Takes NiFiKop's label away once for each edit. It is back when NiFi has that edit. */
export const askForProof: AfterApply = async (api, ref) => {
  const { generation = 1, annotations } = (await api.get(ref))?.metadata ?? {};
  if (generation > Number(annotations?.[ASKED] ?? 1)) {
    const metadata = { labels: { [SYNCED_LABEL]: null }, annotations: { [ASKED]: String(generation) } };
    await api.patch(ref, "merge-patch+json", { metadata });
  }
  return [];
};
