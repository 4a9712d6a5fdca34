// Finds the pods that an object owns, directly or through a ReplicaSet, StatefulSet or Job.
import { kindOf } from "../../core/plan/names";
import type { ObjectRef } from "../../core/plan/types";
import type { ClusterView, Live, LiveMetadata } from "../../core/plugins/live";
import type { StatefulSet } from "./built-in";
import { grouped } from "./grouped";
import type { Pod } from "./pod";
import { unlessForbidden } from "./snapshot";

export interface OwnedPods {
  /** The pods of the object's current spec, newest first. */
  pods: Pod[];
  /** The pods that are left from an earlier spec. */
  outdated: Pod[];
  /** The UIDs of the object, of `pods`, and of the owners in between, such as a ReplicaSet. */
  uids: Set<string | undefined>;
}

const REVISION = "deployment.kubernetes.io/revision";
const REPLICA_SET = { apiVersion: "apps/v1", kind: "ReplicaSet" };
/** The kinds through which an operator's custom resource may own pods. */
const BETWEEN = [
  { apiVersion: "apps/v1", kind: "StatefulSet" },
  { apiVersion: "batch/v1", kind: "Job" },
];

export async function podsOwnedBy(cluster: ClusterView, ref: ObjectRef, live: Live): Promise<OwnedPods> {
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
