// Registers the gate: a dynamic resource whose `delete` can refuse a `destroy`. Plain `pulumi destroy` does not run the
// program, but it does call that `delete`. The gate depends on every other resource, so it is deleted first.
import { existsSync, realpathSync } from "node:fs";
import { createRequire } from "node:module";
import { delimiter, dirname, isAbsolute, join, relative } from "node:path";
import * as pulumi from "@pulumi/pulumi";
import { GATE } from "../core/plan/names";
import type { Connection } from "./connection";
import { DYNAMIC_PLUGIN, dynamicResource } from "./internals/dynamic-resource";
import { qualifiedStack } from "./internals/own-state";
import { hasOwnProcess } from "./internals/runtime";
import type { Target } from "./target";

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

/** Undefined where the gate could not run. The platform then deploys without one. */
export async function destroyGate(
  { name: platform, label, inventory }: Target,
  { providerArgs: { kubeconfig, context } }: Connection,
  opts: { parent: pulumi.Resource; dependsOn: Promise<pulumi.Resource[]> },
): Promise<pulumi.Resource | undefined> {
  // To drop a gate that is in the state would run it, as for a `destroy`.
  if (!(await inventory).hasGate && !(hasOwnProcess() && canRun())) return undefined;
  const inputs = { kubeconfig, context, label, platform, stack: qualifiedStack(), project: projectFolder() };
  return dynamicResource(`${platform}/${GATE}`, STUB, inputs, { ...opts, protect: false });
}

/** The way to the project from the program's folder, in which the gate runs, if `pulumi` would not find it from there. */
function projectFolder(): string | undefined {
  // A language host need not name the root.
  const root = pulumi.runtime.getRootDirectory();
  const way = isAbsolute(root) ? relative(process.cwd(), root) : "";
  // The project of `slipway/automation` is a new folder each time, which it names in this variable.
  // eslint-disable-next-line no-restricted-properties -- see above
  return /^[./\\]*$/.test(way) || process.env.SLIPWAY_PROJECT ? undefined : way;
}

/** Whether the dynamic provider's plugin and this package can be found from where Pulumi runs. */
function canRun(): boolean {
  // eslint-disable-next-line no-restricted-properties -- this finds programs, and decides no setting
  const { PATH = "", SLIPWAY_PACKAGE } = process.env;
  const folders = PATH.split(delimiter);
  const cli = folders.map((folder) => join(folder, "pulumi")).find((path) => existsSync(path));
  const homes = [...folders, ...(cli ? [dirname(realpathSync(cli))] : [])];
  const packages = [process.cwd(), SLIPWAY_PACKAGE || process.cwd()];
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
