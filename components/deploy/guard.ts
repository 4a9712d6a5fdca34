import * as pulumi from "@pulumi/pulumi";
import { GUARD } from "../plan/names";

/**
 * Without a preview, `pulumi destroy` deletes until it meets a protected resource. This one depends on all others,
 * so it is met first. It stays when nothing is protected, since Pulumi would refuse to drop it.
 */
export function guardProtected(
  platform: string,
  guarded: Promise<pulumi.Resource[]> | undefined,
  opts: pulumi.ResourceOptions,
): void {
  const input = "Set `protect: false` on what `slipway check` lists as protected, and run `pulumi up`.";
  new pulumi.Stash(
    `${platform}/${GUARD}`,
    { input },
    pulumi.mergeOptions(opts, guarded && { protect: true, dependsOn: guarded }),
  );
}
