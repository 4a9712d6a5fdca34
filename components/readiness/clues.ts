// Why an object is not ready, from the pods that it owns and from events.
import { ApiError, type ClusterApi, type LiveMetadata } from "../cluster/api";
import type { ObjectRef } from "../plan/types";
import { conditionOf, inWords, type Live, type Verdict } from "./verdict";

interface Container {
  name: string;
  state?: { waiting?: { reason?: string; message?: string } };
}
type Pod = Live<object, { containerStatuses?: Container[]; initContainerStatuses?: Container[] }>;

interface Event {
  involvedObject: { uid?: string };
  reason?: string;
  message?: string;
  lastTimestamp?: string | null;
  eventTime?: string | null;
}

interface Surroundings {
  pods: Pod[];
  /** What may stand between an object and its pods. */
  owners: LiveMetadata[];
  warnings: Event[];
}

const OWNER_KINDS = [
  { apiVersion: "apps/v1", kind: "ReplicaSet" },
  { apiVersion: "apps/v1", kind: "StatefulSet" },
  { apiVersion: "batch/v1", kind: "Job" },
];

export class Clues {
  private readonly namespaces = new Map<string, Promise<Surroundings>>();

  constructor(private readonly api: ClusterApi) {}

  async explain(ref: ObjectRef, { metadata }: Live, verdict: Verdict): Promise<Verdict> {
    // Events about a cluster-wide object are kept in `default`.
    const namespace = ref.namespace ?? "default";
    const known = this.namespaces.get(namespace) ?? this.read(namespace);
    this.namespaces.set(namespace, known);
    const { pods, owners, warnings } = await known;

    const family = new Set([metadata.uid]);
    for (const { uid, ownerReferences } of [...owners, ...pods.map((pod) => pod.metadata)])
      if (ownerReferences?.some((owner) => family.has(owner.uid))) family.add(uid);

    const [stuck] = pods.filter((pod) => family.has(pod.metadata.uid)).flatMap((pod) => stuckPod(pod, namespace));
    if (stuck && (stuck.state === "failed" || verdict.state !== "failed")) return stuck;
    const timeOf = (event: Event): string => event.lastTimestamp ?? event.eventTime ?? "";
    const latest = warnings
      .filter(({ involvedObject }) => family.has(involvedObject.uid))
      .sort((a, b) => timeOf(b).localeCompare(timeOf(a)))[0];
    if (!latest || verdict.cause?.includes(latest.message ?? "")) return verdict;
    return { ...verdict, cause: `${verdict.cause}; last warning: ${inWords(latest)}` };
  }

  private async read(namespace: string): Promise<Surroundings> {
    const [pods, warnings, ...owners] = await Promise.all([
      this.api.listWhole<Pod>({ apiVersion: "v1", kind: "Pod", namespace }).catch(unlessForbidden),
      this.api
        .listWhole<Event>({ apiVersion: "v1", kind: "Event", namespace }, { fieldSelector: "type=Warning" })
        .catch(unlessForbidden),
      ...OWNER_KINDS.map((kind) => this.api.list({ ...kind, namespace }).catch(unlessForbidden)),
    ]);
    return { pods, warnings, owners: owners.flat() };
  }
}

/** Someone who may not read these still gets the object's own account. */
function unlessForbidden(error: unknown): never[] {
  if (error instanceof ApiError && error.status === 403) return [];
  throw error;
}

function stuckPod(pod: Pod, namespace: string): Verdict[] {
  const { name: podName } = pod.metadata;
  const scheduled = conditionOf(pod, "PodScheduled");
  if (scheduled?.status === "False") {
    const next = "add nodes that fit it, or lower its `resources`";
    return [{ state: "waiting", cause: `pod ${podName}: ${inWords(scheduled)}`, next }];
  }
  const containers = [...(pod.status?.initContainerStatuses ?? []), ...(pod.status?.containerStatuses ?? [])];
  return containers.flatMap(({ name, state }): Verdict[] => {
    const reason = state?.waiting?.reason ?? "";
    if (!/Err|BackOff|Invalid/.test(reason)) return [];
    const next = reason.includes("Image")
      ? "check the image's name, its pull secret, and `mirror`"
      : reason === "CreateContainerConfigError"
        ? "supply the Secret, ConfigMap or key that it names"
        : `read \`kubectl logs --namespace ${namespace} ${podName} --container ${name} --previous\``;
    return [{ state: "failed", cause: `pod ${podName}: ${inWords(state?.waiting)}`, next }];
  });
}
