import * as pulumi from "@pulumi/pulumi";
import { failWith, type Origin } from "../core/config/problems";
import { anotherCluster, MADE_HERE, PIN } from "../kube/pinned";
import type { Connection } from "./connection";
import { settled } from "./internals/outputs";

/** Fails unless the cluster is the one this stack was first deployed to. A Stash's output keeps its first input. */
export async function pinCluster(
  name: string,
  reached: Connection["reached"] | typeof MADE_HERE,
  origin: Origin,
  parent: pulumi.Resource,
): Promise<pulumi.Resource> {
  const met = reached === MADE_HERE ? Promise.resolve({ uid: reached, api: { server: "the new cluster" } }) : reached;
  const pin = new pulumi.Stash(
    `${name}/${PIN}`,
    { input: met.then((cluster) => cluster?.uid ?? "none") },
    { parent, protect: false },
  );
  const [cluster, pinned, urn] = await Promise.all([met, settled<unknown>(pin.output), settled(pin.urn)]);
  if (!cluster || pinned === undefined || pinned === cluster.uid) return pin;
  return failWith(origin, ["cluster"], anotherCluster({ server: cluster.api.server, uid: cluster.uid }, pinned, urn));
}
