// What a `destroy` meets first, since it depends on every other resource.
import * as pulumi from "@pulumi/pulumi";
import { GUARD } from "../core/plan/names";
import { after, type Deployment } from "./deployment";

/** Gives no resource where the stack needs no gate, or can have none. */
export type Gate = (dependsOn: () => Promise<pulumi.Resource[]>) => Promise<pulumi.Resource | undefined>;

/**
 * Without a preview, `pulumi destroy` deletes until it meets a protected resource, so the guard is protected if anything
 * is. It stays when nothing is, since Pulumi would refuse to drop it. Whichever of the two can refuse is deleted first.
 */
export function guard(deployment: Deployment, parent: pulumi.Resource, gate: Gate): Promise<unknown> {
  const input = "Set `protect: false` on what `slipway check` lists as protected, and run `pulumi up`.";
  const name = `${deployment.target.name}/${GUARD}`;
  if (!deployment.isProtected) {
    const stash = new pulumi.Stash(name, { input }, after(deployment.pinned, { parent }));
    return gate(async () => [...(await deployment.resources()), stash]);
  }
  const all = deployment.resources();
  const dependsOn = Promise.all([all, gate(() => all)]).then(([before, made]) => (made ? [...before, made] : before));
  new pulumi.Stash(name, { input }, { parent, protect: true, dependsOn: dependsOn as Promise<pulumi.Resource[]> });
  return dependsOn;
}
