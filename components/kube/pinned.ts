// What the state says about its cluster. It is apart from `pin.ts`, as reading it needs no Pulumi SDK.

export const PIN = "cluster-uid";

/** Pinned in place of a UID. The stack may rebuild such a cluster, but not swap it for one that it finds. */
export const MADE_HERE = "made by this stack";

export function anotherCluster(
  { server, uid }: { server: string; uid: string },
  pinned: unknown,
  urn?: string,
): string {
  return (
    `${server} is not the cluster that this stack was deployed to (it is ${uid}, not ${String(pinned)}); ` +
    `point it back or, to move on purpose and leave the old cluster as it is, run \`pulumi state delete --force --target-dependents '${urn}'\` and then \`pulumi up --refresh\``
  );
}
