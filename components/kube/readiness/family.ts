// The pods that an object owns, and the warnings about them.
import { kindOf } from "../../core/plan/names";
import type { ObjectRef } from "../../core/plan/types";
import type { ClusterView, Live, LiveMetadata } from "../../core/plugins/live";
import type { StatefulSet } from "./built-in";
import type { Pod } from "./pod";
import { unlessForbidden } from "./snapshot";

export interface Warning {
  involvedObject: { uid?: string };
  reason?: string;
  message?: string;
  lastTimestamp?: string | null;
  eventTime?: string | null;
}

export interface Family {
  /** Those of the object's present spec, newest first. */
  pods: Pod[];
  /** Those of an earlier one. */
  outdated: Pod[];
  /** Of the object, of `pods`, and of what stands between them. */
  uids: Set<string | undefined>;
}

const REVISION = "deployment.kubernetes.io/revision";
const REPLICA_SET = { apiVersion: "apps/v1", kind: "ReplicaSet" };
/** What an operator may put between its object and the pods. */
const BETWEEN = [
  { apiVersion: "apps/v1", kind: "StatefulSet" },
  { apiVersion: "batch/v1", kind: "Job" },
];

export async function familyOf(cluster: ClusterView, ref: ObjectRef, live: Live): Promise<Family> {
  const { namespace } = ref;
  const { uid, annotations } = live.metadata;
  const kind = kindOf(ref);
  if (kind === "Pod." || namespace === undefined)
    return { pods: kind === "Pod." ? [live] : [], outdated: [], uids: new Set([uid]) };

  const ownedBy = async <Kind extends Live>(of: Omit<ObjectRef, "name">, owner?: string): Promise<Kind[]> =>
    ((await byOwner(cluster, { ...of, namespace })).get(owner) ?? []) as Kind[];
  const kinds = kind === "Deployment.apps" ? [REPLICA_SET] : /^\w+\.(apps|batch)$/.test(kind) ? [] : BETWEEN;
  const between = (await Promise.all(kinds.map((one) => ownedBy(one, uid))))
    .flat()
    .map(({ metadata }) => metadata)
    .filter((one) => kind !== "Deployment.apps" || one.annotations?.[REVISION] === annotations?.[REVISION]);
  const owners = [uid, ...between.map((one) => one.uid)];
  const all = (await Promise.all(owners.map((owner) => ownedBy<Pod>({ apiVersion: "v1", kind: "Pod" }, owner))))
    .flat()
    .filter(({ metadata }) => !metadata.deletionTimestamp)
    .sort((a, b) => (b.metadata.creationTimestamp ?? "").localeCompare(a.metadata.creationTimestamp ?? ""));
  const pods = all.filter(({ metadata }) => isCurrent(metadata, kind, live));
  return {
    pods,
    outdated: all.filter(({ metadata }) => !isCurrent(metadata, kind, live)),
    uids: new Set([...owners, ...pods.map(({ metadata }) => metadata.uid)]),
  };
}

function isCurrent({ labels }: LiveMetadata, kind: string, owner: Live): boolean {
  if (kind === "StatefulSet.apps")
    return labels?.["controller-revision-hash"] === (owner as StatefulSet).status?.updateRevision;
  if (kind !== "DaemonSet.apps") return true;
  return (
    labels?.["pod-template-generation"] === owner.metadata.annotations?.["deprecated.daemonset.template.generation"]
  );
}

function byOwner(cluster: ClusterView, of: Omit<ObjectRef, "name">): Promise<Map<string | undefined, Live[]>> {
  return cluster.once(`owners of ${of.kind} ${of.namespace}`, async () => {
    const all = (await cluster.list(of).catch(unlessForbidden)) ?? [];
    return grouped(all, ({ metadata }) => metadata.ownerReferences?.map(({ uid }) => uid) ?? []);
  });
}

/** The warnings about these objects, newest first. Those about a cluster-wide object are kept in `default`. */
export async function warningsAbout(
  cluster: ClusterView,
  uids: Iterable<string | undefined>,
  namespace = "default",
): Promise<Warning[]> {
  const byObject = await cluster.once(`warnings in ${namespace}`, async () => {
    const events = { apiVersion: "v1", kind: "Event", namespace };
    const all = await cluster.api.listWhole<Warning>(events, { fieldSelector: "type=Warning" }).catch(unlessForbidden);
    // tofu-controller puts a whole plan into this one, and a plan may show any value.
    const shown = all?.filter(({ reason }) => reason !== "DriftDetected");
    return grouped(shown ?? [], ({ involvedObject }) => [involvedObject.uid]);
  });
  const timeOf = (event: Warning): string => event.lastTimestamp ?? event.eventTime ?? "";
  return [...uids].flatMap((uid) => byObject.get(uid) ?? []).sort((a, b) => timeOf(b).localeCompare(timeOf(a)));
}

function grouped<Item>(items: Item[], keysOf: (item: Item) => (string | undefined)[]): Map<string | undefined, Item[]> {
  const groups = new Map<string | undefined, Item[]>();
  for (const item of items) {
    for (const key of keysOf(item)) {
      if (!groups.has(key)) groups.set(key, []);
      groups.get(key)?.push(item);
    }
  }
  return groups;
}
