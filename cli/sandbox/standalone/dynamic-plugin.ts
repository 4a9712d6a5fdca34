// Serves dynamic resources, as the script of this name in Pulumi's own release does.
import { sdkRequire } from "./sdk";

const load = sdkRequire();
if (load) {
  load("./cmd/dynamic-provider");
} else {
  console.error(
    'The plugin of dynamic resources cannot find @pulumi/pulumi. Run `eval "$(slipway sandbox env)"` again.',
  );
  process.exitCode = 1;
}
