// Decides whether a state lock was left by a runner that is gone. Breaking any other lock could corrupt the state.
import { coreRef } from "../../../components/core/plan/names";
import type { ObjectRef } from "../../../components/core/plan/types";
import type { Live } from "../../../components/core/plugins/live";
import type { ClusterApi } from "../../../components/kube/api";

/** A lock as Terraform records it. `Who` is `user@host`, and in a pod the host name is the pod's name. */
export interface Lock {
  ID?: string;
  Who?: string;
  Created?: string;
}

type Pod = Live<object, { phase?: string; containerStatuses?: { state?: { running?: { startedAt?: string } } }[] }>;

/** Reads the block that starts with `Lock Info:` in one of Terraform's errors. */
export function lockIn(message: string): Lock {
  const field = (name: string): string | undefined =>
    new RegExp(`^\\s*${name}:[ \\t]+(\\S.*)$`, "m").exec(message)?.[1];
  // Go writes "2026-01-02 03:04:05.678 +0000 UTC".
  const created = field("Created")?.replace(/^(\S+) (\S+) ([+-]\d\d)(\d\d).*/, "$1T$2$3:$4");
  return { ID: field("ID"), Who: field("Who"), Created: created };
}

/**
 * Returns the reason why the lock must not be broken, or undefined if its holder is gone. `podOf` maps a host name to a
 * pod, if the host is one of this run's runners.
 */
export async function whyHeld(
  api: ClusterApi,
  { namespace }: ObjectRef,
  { ID: id = "ID", Who: who = "", Created: created = "" }: Lock,
  podOf: (host: string) => string | undefined,
): Promise<string | undefined> {
  const name = podOf(who.replace(/^.*@/, ""));
  if (name === undefined)
    return `the lock is held by ${who || "someone"}, not by this run's runner; if that has ended, run \`tofu force-unlock ${id}\` on the same backend`;

  const pod = await api.get<Pod>(coreRef("Pod", namespace, name));
  if (!pod || ["Succeeded", "Failed"].includes(pod.status?.phase ?? "")) return undefined;
  // A new runner may reuse the dead one's name, so compare times. A pod on a lost node still counts as running.
  const started = pod.status?.containerStatuses?.[0]?.state?.running?.startedAt ?? pod.metadata.creationTimestamp;
  if (Date.parse(started ?? "") > Date.parse(created)) return undefined;
  return `the lock's holder, the pod ${name}, is still running; let it finish, or delete that pod and try again`;
}
