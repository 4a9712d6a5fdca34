// A dynamic resource whose code is given as text. The SDK's own class would serialise a function, which is slow, and
// would store the paths of this machine in the state.
import * as pulumi from "@pulumi/pulumi";

/** The program that runs the code. It comes with the Pulumi CLI. */
export const DYNAMIC_PLUGIN = "pulumi-resource-pulumi-nodejs";

class Plugin extends pulumi.ProviderResource {}
class Dynamic extends pulumi.CustomResource {}

/** `code` is a CommonJS module whose `handler()` gives a `pulumi.dynamic.ResourceProvider`. */
export function dynamicResource(
  name: string,
  code: string,
  inputs: pulumi.Inputs,
  opts: pulumi.CustomResourceOptions,
): pulumi.Resource {
  // A stack may have turned default providers off.
  const provider = new Plugin("pulumi-nodejs", name, {}, { parent: opts.parent });
  return new Dynamic("pulumi-nodejs:dynamic:Resource", name, { ...inputs, __provider: code }, { ...opts, provider });
}
