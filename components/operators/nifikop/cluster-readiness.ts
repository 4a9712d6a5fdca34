// Decides whether a NifiCluster runs its current spec. Its status has no `observedGeneration`, and still says
// `ClusterRunning` just after an edit.
import { coreRef } from "../../core/plan/names";
import type { ObjectRef } from "../../core/plan/types";
import type { Subject, Verdict } from "../../core/plugins/hooks";
import type { HookApi, Live } from "../../core/plugins/live";
import { specTime } from "../../kube/managed-fields";
import { conditionOf, READY, UNOBSERVED } from "../../kube/readiness/verdict";
import { SPEC_DIGEST } from "./names";

interface NodeState {
  configurationState?: string;
  podIsReady?: boolean;
  gracefulActionState?: { actionState?: string };
}

export type NifiCluster = Live<
  {
    type?: string;
    nodes?: { id: number }[];
    listenersConfig?: { sslSecrets?: object };
    singleUserConfiguration?: { enabled?: boolean; authorizerEnabled?: boolean };
    externalServices?: { name: string; metadata?: { annotations?: Record<string, string> } }[];
  },
  { state?: string; nodesState?: Record<string, NodeState> }
>;

type Pod = Live<
  object,
  { phase?: string; containerStatuses?: { name: string; state?: { terminated?: { exitCode: number } } }[] }
>;

export interface Event {
  involvedObject: { uid?: string; name?: string };
  reason?: string;
  message?: string;
  count?: number;
  lastTimestamp?: string | null;
}

/** A pod or Secret that blocks NiFiKop for ever. It holds no data, so it is safe to delete. */
export interface Obstacle {
  ref: ObjectRef;
  uid?: string;
  why: string;
}

/** NiFiKop replaces a failed pod instead of restarting it, so a crash loop shows as several pods that have started. */
const [STARTS_OF_A_CRASH_LOOP, JUST_REPLACED_MS] = [3, 30_000];

const isOlder = ({ metadata }: Live, cluster: Live): boolean => (metadata.creationTimestamp ?? "") < specTime(cluster);

export async function judgeCluster({ live, cluster: { api } }: Subject<NifiCluster>): Promise<Verdict> {
  const { metadata, spec, status } = live;
  if (spec?.type === "external" || !spec?.nodes?.length) return READY;
  // Read the digest before the pods. Otherwise pods from before the operator saw this spec could pass for new ones.
  const isSeen = (await hasSeenSpec(api, live)) ?? true;
  const pods = await podsOf(api, live);
  const isUp = (pod: Pod): boolean => !pod.metadata.deletionTimestamp && conditionOf(pod, "Ready")?.status === "True";
  const unsettled = Object.entries(status?.nodesState ?? {}).flatMap(([id, node]) => {
    const own = pods.filter((pod) => pod.metadata.labels?.nodeId === id);
    if (!spec.nodes?.some((wanted) => String(wanted.id) === id)) return [`node ${id} is being removed`];
    if (node.configurationState !== "ConfigInSync") return [`node ${id} has its earlier settings`];
    if (!node.podIsReady || own.length === 0 || !own.every(isUp)) return [`node ${id} is not ready`];
    return node.gracefulActionState?.actionState === "GracefulUpscaleSucceeded" ? [] : [`node ${id} has not joined`];
  });
  if (isSeen && status?.state === "ClusterRunning" && unsettled.length === 0) return READY;

  const [obstacle] = await obstaclesOf(api, live);
  if (obstacle) {
    const { kind, name, namespace } = obstacle.ref;
    const next = `run \`up\` again, or \`kubectl delete ${kind.toLowerCase()} ${name} --namespace ${namespace}\``;
    return { state: "failed", cause: `${kind} ${name} ${obstacle.why}`, next, grace: 10 };
  }
  const fresh = pods.filter((pod) => !isOlder(pod, live) && !pod.metadata.deletionTimestamp && !isUp(pod));
  for (const pod of fresh) {
    const cause = await crashOf(api, pod, live);
    const log = { namespace: metadata.namespace ?? "", pod: pod.metadata.name, container: "nifi" };
    if (cause) return { state: "failed", cause, log, next: "check `properties`, `login`, `sensitiveKey` and `memory`" };
  }
  if (!status?.state || (status.state === "ClusterRunning" && unsettled.length === 0)) return UNOBSERVED;
  return { state: "waiting", cause: [`it is ${status.state}`, ...unsettled.slice(0, 1)].join(", and ") };
}

/**
 * Whether NiFiKop has seen the current spec. It copies the spec's digest to the Service only after it has compared
 * every node with the spec. Undefined if one of the user's patches has dropped the digest.
 */
export async function hasSeenSpec(api: HookApi, { metadata, spec }: NifiCluster): Promise<boolean | undefined> {
  const [wanted] = spec?.externalServices ?? [];
  const digest = wanted?.metadata?.annotations?.[SPEC_DIGEST];
  if (!wanted || digest === undefined) return undefined;
  const service = await api.get(coreRef("Service", metadata.namespace, wanted.name));
  return service?.metadata.annotations?.[SPEC_DIGEST] === digest;
}

function podsOf(api: HookApi, { metadata: { name, namespace } }: NifiCluster): Promise<Pod[]> {
  return api.listWhole<Pod>(coreRef("Pod", namespace, ""), { labelSelector: `app=nifi,nifi_cr=${name}` });
}

async function crashOf(api: HookApi, { metadata, status }: Pod, cluster: NifiCluster): Promise<string | undefined> {
  const id = metadata.labels?.nodeId;
  const ended = status?.containerStatuses?.find(({ name }) => name === "nifi")?.state?.terminated;
  if (ended) return `node ${id} has exited with code ${ended.exitCode}`;
  if (api.now() - Date.parse(metadata.creationTimestamp ?? "") > JUST_REPLACED_MS) return undefined;
  // NiFiKop deletes a pod as soon as it exits, so usually only the pod's events are left.
  const query = { fieldSelector: "involvedObject.kind=Pod,reason=Started" };
  const started = (await api.listWhole<Event>(coreRef("Event", metadata.namespace, ""), query))
    .filter(({ lastTimestamp }) => (lastTimestamp ?? "") >= specTime(cluster))
    .map(({ involvedObject }) => involvedObject.name)
    .filter((name) => name?.startsWith(`${cluster.metadata.name}-${id}-node`));
  const { size } = new Set(started);
  return size >= STARTS_OF_A_CRASH_LOOP ? `node ${id} keeps exiting, and has been started ${size} times` : undefined;
}

export async function obstaclesOf(api: HookApi, cluster: NifiCluster): Promise<Obstacle[]> {
  return [...(await stuckPods(api, cluster, (pod) => isOlder(pod, cluster))), ...(await leftoverSecrets(api, cluster))];
}

/**
 * Finds pending pods of an older spec. NiFiKop replaces a pod only while all pods are ready, so one with a wrong image
 * or too large a request blocks the edit that would fix it.
 */
export async function stuckPods(
  api: HookApi,
  cluster: NifiCluster,
  isOld: (pod: Live) => boolean,
): Promise<Obstacle[]> {
  if (await hasSeenSpec(api, cluster)) return [];
  return (await podsOf(api, cluster))
    .filter((pod) => pod.status?.phase === "Pending" && !pod.metadata.deletionTimestamp && isOld(pod))
    .map(({ metadata: { name, namespace, uid } }) => ({
      ref: coreRef("Pod", namespace, name),
      uid,
      why: "has never started, and keeps NiFiKop from applying the new settings",
    }));
}

/**
 * Finds Secrets left by an earlier NiFi. Before each Certificate, NiFiKop creates a Secret with the keystore's
 * password, and it gives up if that Secret already exists.
 */
async function leftoverSecrets(api: HookApi, cluster: NifiCluster): Promise<Obstacle[]> {
  const { name, namespace } = cluster.metadata;
  if (!cluster.spec?.listenersConfig?.sslSecrets) return [];
  const kind = { apiVersion: "cert-manager.io/v1", kind: "Certificate", namespace };
  const certified = (await api.listWhole<Live<{ secretName: string }>>(kind)).map(({ spec }) => spec?.secretName);
  const names = [
    `${name}-controller`,
    ...(cluster.spec.nodes ?? []).map(({ id }) => `${name}-${id}-server-certificate`),
  ];
  const refs = names.filter((one) => !certified.includes(one)).map((one) => coreRef("Secret", namespace, one));
  const secrets = await Promise.all(refs.map((ref) => api.get(ref)));
  return refs.flatMap((ref, index) => {
    const secret = secrets[index];
    // NiFiKop's field manager is named after its binary, `manager`.
    const isNifikops = secret?.metadata.managedFields?.some(({ manager }) => manager === "manager");
    return secret?.data?.password && isNifikops && isOlder(secret, cluster)
      ? [
          {
            ref,
            uid: secret.metadata.uid,
            why: "is left from an earlier NiFi, and keeps NiFiKop from making a new one",
          },
        ]
      : [];
  });
}
