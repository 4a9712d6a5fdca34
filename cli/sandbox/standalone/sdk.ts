// The modules in this folder are copied to the cache and run there, so they import only each other and Node's own.
import { createRequire } from "node:module";

/** A `require` as seen from inside the Pulumi SDK: the running project's, or else that of the Slipway in use. */
export function sdkRequire(): NodeJS.Require | undefined {
  // An inline Automation API program runs in an empty folder, hence the variable.
  const paths = [process.cwd(), process.env.SLIPWAY_PACKAGE ?? process.cwd()];
  try {
    return createRequire(require.resolve("@pulumi/pulumi", { paths }));
  } catch {
    return undefined;
  }
}
