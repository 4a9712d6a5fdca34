// The state pins a stack to one cluster's UID. pulumi/pin.ts writes the pin; commands read it without the Pulumi SDK.

export const PIN = "cluster-uid";

/** Pinned in place of a UID if the stack creates its cluster. It may rebuild it, but not switch to an existing one. */
export const MADE_HERE = "made by this stack";

/** Whether this is the cluster that the pin's stored output names. */
export function isPinned({ uid }: { uid: string }, pinned: unknown): boolean {
  return pinned === undefined || pinned === MADE_HERE || pinned === uid;
}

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
