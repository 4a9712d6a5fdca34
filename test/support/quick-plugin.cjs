// Preloaded into each Node process of a test's `pulumi`. The gate's plugin starts in every run, and would spend half a
// second on loading the SDK's serialiser of functions, which it never uses.
if (process.argv[1]?.endsWith("dynamic-plugin.js"))
  require("../../dist/components/pulumi/internals/debug-aids").deferSerialiser();
