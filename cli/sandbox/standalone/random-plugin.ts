// Serves the stand-in random provider. Arguments: its version, then those from the engine.
import type * as provider from "@pulumi/pulumi/provider";
import { randomProvider } from "./random-provider";
import { sdkRequire } from "./sdk";

const [version = "", ...engineArgs] = process.argv.slice(2);
const load = sdkRequire();
if (load) {
  void (load("./provider") as typeof provider).main(randomProvider(version), engineArgs);
} else {
  console.error('The stand-in random plugin cannot find @pulumi/pulumi. Run `eval "$(slipway sandbox env)"` again.');
  process.exitCode = 1;
}
