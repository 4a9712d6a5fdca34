import * as pulumi from "@pulumi/pulumi";
import type { Plan } from "../plan/types";

/**
 * Without a preview, `pulumi destroy` deletes until it meets a protected resource. This one depends on all others,
 * so it is met first. It stays when nothing is protected, since Pulumi would refuse to drop it.
 */
export function guardProtected(
  platform: string,
  plan: Plan,
  parts: pulumi.Resource[],
  opts: pulumi.ResourceOptions,
): void {
  const isNeeded = plan.units.some((unit) => unit.steps.some((step) => step.protect));
  const input = "Set `protect: false` on what `slipway check` lists as protected, and run `pulumi up`.";
  new pulumi.Stash(
    `${platform}/holds-protected-data`,
    { input },
    pulumi.mergeOptions(opts, isNeeded ? { protect: true, dependsOn: parts } : {}),
  );
}
