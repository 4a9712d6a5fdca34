// Connects to a cluster with the provider settings in a stack's state. It runs as a child process, so that KUBECONFIG
// and credential plugins see the `env` that the caller gave.
import { text } from "node:stream/consumers";
import { ConfigError, type Problem } from "../../components/core/config/problems";
import { ApiError } from "../../components/kube/api";
import { isPinned, type Witness } from "../../components/kube/pinned";
import { reachStored, type StoredAccess } from "../../components/kube/reach";
import { passDestroy, type Exported } from "../gate/destroy";

export interface Probe extends StoredAccess {
  /** The pin's stored output, and some of the state's objects. */
  pin?: { pinned: unknown; witnesses: Witness[] };
  /** Passes the gate before a `destroy` of this state. */
  actions?: { state: Exported; label: string; platform: string; onlyChecks?: boolean };
}

export type Probed =
  { server: string; uid?: string; isPinned: boolean; warnings?: Problem[] } | { problems: readonly Problem[] };

async function probe({ actions, pin, ...access }: Probe): Promise<Probed> {
  try {
    const reached = await reachStored(access);
    const isHome = await isPinned(reached, pin?.pinned, pin?.witnesses ?? []);
    const warnings = actions && (await passDestroy(reached, actions.state, actions));
    return { server: reached.api.server, uid: reached.uid, isPinned: isHome, warnings };
  } catch (error) {
    if (error instanceof ApiError) return { problems: [{ path: "cluster", message: `${error.message}; try again` }] };
    if (error instanceof ConfigError) return { problems: error.problems };
    throw error;
  }
}

void text(process.stdin).then(async (input) => console.log(JSON.stringify(await probe(JSON.parse(input) as Probe))));
