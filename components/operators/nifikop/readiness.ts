// Decides whether NiFiKop's objects are ready. They have neither conditions nor an `observedGeneration`, so this reads
// labels, ids and events instead.
import { coreRef } from "../../core/plan/names";
import type { Judge, Subject, Verdict } from "../../core/plugins/hooks";
import type { Live } from "../../core/plugins/live";
import { specTime } from "../../kube/managed-fields";
import { inWords, READY } from "../../kube/readiness/verdict";
import { judgeCluster, type Event, type NifiCluster } from "./cluster-readiness";
import { NIFI_API, NIFI_GROUP, SYNCED_LABEL } from "./names";

/** An object that NiFiKop creates inside a NiFi: a user, group, registry client, parameter context or flow. */
type NifiChild = Live<
  { clusterRef?: { name: string; namespace?: string }; syncMode?: string },
  {
    id?: string;
    processGroupID?: string;
    state?: string;
    latestUpdateRequest?: { complete?: boolean; failureReason?: string; notFound?: boolean };
    latestSecretsResourceVersion?: { name: string; namespace: string; resourceVersion: string }[];
  }
>;

const CHILD_KINDS = ["NifiUser", "NifiUserGroup", "NifiRegistryClient", "NifiParameterContext", "NifiDataflow"];

export const nifiJudges: Record<string, Judge> = {
  [`NifiCluster.${NIFI_GROUP}`]: judgeCluster,
  ...Object.fromEntries(CHILD_KINDS.map((kind) => [`${kind}.${NIFI_GROUP}`, judgeChild])),
};

const READ_LOG = "NiFiKop's log has NiFi's answer";
/** NiFiKop retries within `GRACE` seconds. Repeated `Creating` events are its only sign that a creation is failing. */
const [GRACE, TRIES] = [20, 3];

async function judgeChild(subject: Subject<NifiChild>): Promise<Verdict> {
  const { ref, live, cluster } = subject;
  const { metadata, spec, status } = live;
  const id = status?.id ?? status?.processGroupID;
  // NiFiKop never reconciles such a flow again.
  if (id && (spec?.syncMode === "never" || (spec?.syncMode === "once" && status?.state === "Ran"))) return READY;
  const update = status?.latestUpdateRequest;
  const isUpdating =
    ref.kind === "NifiDataflow" ? status?.state === "OutOfSync" : update?.complete === false && !update.notFound;
  if (id && metadata.labels?.[SYNCED_LABEL] && !isUpdating && (await hasLatestSecrets(subject))) return READY;

  const { name = "", namespace = ref.namespace } = spec?.clusterRef ?? {};
  const nifi = await cluster.get<NifiCluster>({ apiVersion: NIFI_API, kind: "NifiCluster", namespace, name });
  const single = nifi?.spec?.singleUserConfiguration;
  // A single-user NiFi keeps no list of users, so a NifiUser exists only for its certificate.
  if (ref.kind.startsWith("NifiUser") && single?.enabled && single.authorizerEnabled !== false) return READY;
  if (update?.failureReason) return { state: "failed", cause: `NiFi refused: ${update.failureReason}`, grace: GRACE };

  const events = (await cluster.list(coreRef("Event", ref.namespace, ""))) as (Live & Event)[];
  const recent = events
    .filter((event) => event.involvedObject.uid === metadata.uid && (event.lastTimestamp ?? "") >= specTime(live))
    .sort((a, b) => (b.lastTimestamp ?? "").localeCompare(a.lastTimestamp ?? ""));
  const failure = recent.find(({ reason = "" }) => /(Failed|Error)$/.test(reason));
  if (failure) return { state: "failed", cause: inWords(failure), next: READ_LOG, grace: GRACE };
  if (!id && recent.some(({ reason, count = 1 }) => reason === "Creating" && count >= TRIES))
    return { state: "failed", cause: "NiFiKop keeps trying to create it", next: READ_LOG, grace: GRACE };
  if (recent[0]?.reason === "Starting")
    return { state: "waiting", cause: "it is not running yet", next: "look in NiFi for invalid components" };
  return { state: "waiting", cause: id ? "NiFi does not have this version yet" : "NiFi does not have it yet" };
}

/**
 * Whether NiFiKop has read the current Secrets. A new sensitive parameter or token changes only a Secret, not the spec.
 */
async function hasLatestSecrets({ live, cluster }: Subject<NifiChild>): Promise<boolean> {
  for (const { name, namespace, resourceVersion } of live.status?.latestSecretsResourceVersion ?? []) {
    const secret = await cluster.api.get(coreRef("Secret", namespace, name));
    if (secret && secret.metadata.resourceVersion !== resourceVersion) return false;
  }
  return true;
}
