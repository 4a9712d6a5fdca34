// Registers the gate: a dynamic resource whose `delete` can refuse a `destroy`. Plain `pulumi destroy` does not run the
// program, but it does call that `delete`. The gate depends on every other resource, so it is deleted first.
import { existsSync, realpathSync } from "node:fs";
import { createRequire } from "node:module";
import { delimiter, dirname, join } from "node:path";
import { GATE } from "../../components/core/plan/names";
import type { MakeGate } from "../../components/platform";
import { DYNAMIC_PLUGIN, dynamicResource } from "../../components/pulumi/internals/dynamic-resource";

/** The dynamic provider's code. It is stored in users' state, so it only calls the installed package, on delete. */
const STUB = `exports.handler = () => ({
  create: async (outs) => ({ id: "gate", outs }),
  update: async (id, olds, outs) => ({ outs }),
  delete: async (id, inputs) => {
    for (const folder of [process.cwd(), process.env.SLIPWAY_PACKAGE || process.cwd()]) {
      const load = require("node:module").createRequire(folder + "/");
      try { load.resolve("slipway/gate"); } catch { continue; }
      return load("slipway/gate").beforeDestroy(inputs);
    }
    throw new Error("Slipway must be installed to destroy this stack; run npm install.");
  },
});`;

export const makeGate: MakeGate = (inputs, { parent, dependsOn }) => {
  if (!canRun()) return undefined;
  return dynamicResource(`${inputs.platform}/${GATE}`, STUB, inputs, { parent, dependsOn });
};

/** Whether the dynamic provider's plugin and this package can be found. If not, the stack deploys without a gate. */
function canRun(): boolean {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const cli = folders.map((folder) => join(folder, "pulumi")).find((path) => existsSync(path));
  const homes = [...folders, ...(cli ? [dirname(realpathSync(cli))] : [])];
  const packages = [process.cwd(), process.env.SLIPWAY_PACKAGE || process.cwd()];
  return (
    homes.some((folder) => existsSync(join(folder, DYNAMIC_PLUGIN))) &&
    resolves("@pulumi/pulumi", process.cwd()) &&
    packages.some((folder) => resolves("slipway/gate", folder))
  );
}

function resolves(name: string, folder: string): boolean {
  try {
    return createRequire(`${folder}/`).resolve(name) !== "";
  } catch {
    return false;
  }
}
