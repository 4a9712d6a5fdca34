import * as pulumi from "@pulumi/pulumi";
import { failWith } from "../core/config/problems";
import { ApiError } from "../kube/api";
import { anotherCluster, isPinned, MADE_HERE, PIN, pinOf } from "../kube/pinned";
import type { Connection } from "./connection";
import type { Inspector } from "./inspector";
import { settled } from "./internals/outputs";

/** Fails unless the cluster is the one this stack was first deployed to. A Stash's output keeps its first input. */
export async function pinCluster(
  name: string,
  reached: Connection["reached"] | typeof MADE_HERE,
  { origin, plan, inventory }: Pick<Inspector, "origin" | "plan" | "inventory">,
  parent: pulumi.Resource,
): Promise<pulumi.Resource> {
  const unreadable = (error: unknown): never => {
    if (!(error instanceof ApiError)) throw error;
    return failWith(origin, ["cluster"], `cannot be read: ${error.message}; try again`);
  };
  const namespaces = plan.units.flatMap(({ kind, key }) => (kind === "namespace" ? [key] : []));
  const input =
    reached === MADE_HERE ? reached : reached.then((met) => (met ? pinOf(met, namespaces).catch(unreadable) : "none"));
  // Accounts with different rights would pin different things, and only the first counts.
  const pin = new pulumi.Stash(`${name}/${PIN}`, { input }, { parent, protect: false, ignoreChanges: ["input"] });

  const [cluster, pinned, urn] = await Promise.all([reached, settled<unknown>(pin.output), settled(pin.urn)]);
  if (!cluster || pinned === undefined || pinned === cluster) return pin;
  if (cluster !== MADE_HERE && pinned !== MADE_HERE) {
    const { witnesses } = await inventory;
    if (await isPinned(cluster, pinned, witnesses).catch(unreadable)) return pin;
  }
  const met =
    cluster === MADE_HERE ? { server: "the new cluster", uid: cluster } : { ...cluster, server: cluster.api.server };
  return failWith(origin, ["cluster"], anotherCluster(met, pinned, urn));
}
