// What the status of NiFiKop's kinds means. None has conditions or a generation, so other traces stand in for them.
import { coreRef } from "../../core/plan/names";
import type { Judge, Subject, Verdict } from "../../core/plugins/hooks";
import type { Live } from "../../core/plugins/live";
import { inWords, READY } from "../../kube/readiness/verdict";
import { judgeCluster, specTime, type Event, type NifiCluster } from "./cluster-readiness";
import { NIFI_API, NIFI_GROUP, SYNCED_LABEL } from "./names";

/** Something that lives in a NiFi. */
type Content = Live<
  { clusterRef?: { name: string; namespace?: string }; syncMode?: string },
  {
    id?: string;
    processGroupID?: string;
    state?: string;
    latestUpdateRequest?: { complete?: boolean; failureReason?: string; notFound?: boolean };
    latestSecretsResourceVersion?: { name: string; namespace: string; resourceVersion: string }[];
  }
>;

const CONTENTS = ["NifiUser", "NifiUserGroup", "NifiRegistryClient", "NifiParameterContext", "NifiDataflow"];

export const nifiJudges: Record<string, Judge> = {
  [`NifiCluster.${NIFI_GROUP}`]: judgeCluster,
  ...Object.fromEntries(CONTENTS.map((kind) => [`${kind}.${NIFI_GROUP}`, judgeContent])),
};

const READ_LOG = "NiFiKop's log has NiFi's answer";
/** NiFiKop tries again within this time, and reports nothing else when it cannot create something. */
const [GRACE, TRIES] = [20, 3];

async function judgeContent(subject: Subject<Content>): Promise<Verdict> {
  const { ref, live, cluster } = subject;
  const { metadata, spec, status } = live;
  const id = status?.id ?? status?.processGroupID;
  // NiFiKop never looks at such a flow again.
  if (id && (spec?.syncMode === "never" || (spec?.syncMode === "once" && status?.state === "Ran"))) return READY;
  const update = status?.latestUpdateRequest;
  const isUpdating =
    ref.kind === "NifiDataflow" ? status?.state === "OutOfSync" : update?.complete === false && !update.notFound;
  if (id && metadata.labels?.[SYNCED_LABEL] && !isUpdating && (await hasLatestSecrets(subject))) return READY;

  const { name = "", namespace = ref.namespace } = spec?.clusterRef ?? {};
  const nifi = await cluster.get<NifiCluster>({ apiVersion: NIFI_API, kind: "NifiCluster", namespace, name });
  const single = nifi?.spec?.singleUserConfiguration;
  // Such a NiFi keeps no list of users, and a NifiUser is there only for its certificate.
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

/** A new value of a sensitive parameter or a token changes only its Secret. */
async function hasLatestSecrets({ live, cluster }: Subject<Content>): Promise<boolean> {
  for (const { name, namespace, resourceVersion } of live.status?.latestSecretsResourceVersion ?? []) {
    const secret = await cluster.api.get(coreRef("Secret", namespace, name));
    if (secret && secret.metadata.resourceVersion !== resourceVersion) return false;
  }
  return true;
}
