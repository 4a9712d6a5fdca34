// The state pins a stack to one cluster. pulumi/pin.ts writes the pin; commands read it without the Pulumi SDK.
import { valueAt, type ValueMap } from "../core/config/values";
import { coreRef, refOf } from "../core/plan/names";
import type { ObjectRef, Plan } from "../core/plan/types";
import type { ClusterApi } from "./api";
import type { Reached } from "./reach";
import { unlessForbidden } from "./readiness/snapshot";

export const PIN = "cluster-uid";

/** Pinned in place of a UID if the stack creates its cluster. It may rebuild it, but not switch to an existing one. */
export const MADE_HERE = "made by this stack";

/** Pinned by an account that may read no Namespace. Only the stack's objects then show which cluster it is on. */
const UNSEEN = "known by its objects";
/** Pinned by an account that may not read `kube-system`. */
const BY_NAMESPACE = /^namespace (\S+) (\S+)$/;
const MOST_WITNESSES = 20;
const MOST_RECORDED = 3;

/** An object in the state. No other cluster has one with its UID, not even one that was restored from a backup. */
export type Witness = ObjectRef & { uid: string };

/** A few of the state's objects, with the Namespaces first, as they outlive the rest. */
export function witnessesAmong(stored: { ref?: ObjectRef; outputs?: ValueMap }[]): Witness[] {
  const all = stored.flatMap(({ ref, outputs }) => {
    const uid = valueAt(outputs, ["metadata", "uid"]);
    return ref && typeof uid === "string" ? [{ ...ref, uid }] : [];
  });
  const rank = ({ kind, namespace }: Witness): number => (kind === "Namespace" ? 0 : namespace ? 1 : 2);
  const sorted = all.sort((a, b) => rank(a) - rank(b));
  const namespaces = sorted.filter((one) => rank(one) === 0).slice(0, MOST_WITNESSES);
  return [...namespaces, ...sorted.filter((one) => rank(one) > 0).slice(0, MOST_WITNESSES)];
}

/**
 * A few of the plan's namespaces and objects, as they are now. The platform records them at the end of each `up`, since
 * a refresh on another cluster would give the state's own objects that cluster's UIDs.
 */
export async function findWitnesses(api: ClusterApi, { units }: Plan): Promise<Witness[]> {
  const namespaces = units.flatMap(({ kind, key }) =>
    kind === "namespace" ? [coreRef("Namespace", undefined, key)] : [],
  );
  const objects = units
    .flatMap(({ steps }) => steps)
    .flatMap((step) => (step.type === "object" && step.manifest.metadata.namespace ? [refOf(step.manifest)] : []));
  const found = [...namespaces.slice(0, MOST_RECORDED), ...objects.slice(0, MOST_RECORDED)].map(async (ref) => {
    // All is deployed by now, so a failed read is no reason to fail the run.
    const uid = (await api.get(ref).catch(() => undefined))?.metadata.uid;
    return uid ? [{ ...ref, uid }] : [];
  });
  return (await Promise.all(found)).flat();
}

/** What to pin: the UID of `kube-system` or else that of the first of the stack's namespaces that can be read. */
export async function pinOf({ api, uid }: Pick<Reached, "api" | "uid">, namespaces: string[]): Promise<string> {
  if (uid !== undefined) return uid;
  for (const name of namespaces) {
    const live = await api.get(coreRef("Namespace", undefined, name)).catch(unlessForbidden);
    if (live) return `namespace ${name} ${live.metadata.uid}`;
  }
  return UNSEEN;
}

/**
 * Whether this is the cluster that the pin's stored output names. If this account or the one that pinned it may not
 * read `kube-system`, it is enough that the pinned namespace or one of the `witnesses` is there.
 */
export async function isPinned(
  { api, uid }: Pick<Reached, "api" | "uid">,
  pinned: unknown,
  witnesses: Witness[],
): Promise<boolean> {
  if (pinned === undefined || pinned === MADE_HERE) return true;
  const [, name, itsUid] = BY_NAMESPACE.exec(String(pinned)) ?? [];
  if (uid !== undefined && name === undefined && pinned !== UNSEEN) return pinned === uid;

  const all = [...(name && itsUid ? [{ ...coreRef("Namespace", undefined, name), uid: itsUid }] : []), ...witnesses];
  for (const witness of all)
    if ((await api.get(witness).catch(unlessForbidden))?.metadata.uid === witness.uid) return true;
  // A stack without objects has nothing to compare, and nothing to lose.
  return all.length === 0;
}

export function anotherCluster(
  { server, uid }: { server: string; uid?: string },
  pinned: unknown,
  urn?: string,
): string {
  const evidence =
    uid === undefined || pinned === UNSEEN || BY_NAMESPACE.test(String(pinned))
      ? "this stack's namespaces and objects are missing there, or were made anew"
      : `it is ${uid}, not ${String(pinned)}`;
  return (
    `${server} is not the cluster that this stack was deployed to (${evidence}); ` +
    `point it back or, to move on purpose and leave the old cluster as it is, run \`pulumi state delete --force --target-dependents '${urn}'\` and then \`pulumi up --refresh\``
  );
}
