// Leaves the cloud SDKs out of a project, by overriding each with an empty package. Pulumi asks only for the plugins
// of the SDKs that it finds. npm's own `omit=optional` would also drop binaries, such as that of esbuild.
import { statSync } from "node:fs";
import { resolve } from "node:path";
import { merge, valueAt, type ValueMap } from "../../../components/core/config/values";
import { CLOUDS } from "../../../components/pulumi/cloud-sdks";
import { declared } from "./dependencies";

/** Overrides do not reach a Slipway that is linked from a folder, or installed for a project further up. */
export function canLeaveOut(project: string, manifest: ValueMap): boolean {
  const source = declared(manifest, "slipway");
  if (source === undefined) return false;
  return !statSync(resolve(project, source.replace(/^file:/, "")), { throwIfNoEntry: false })?.isDirectory();
}

/** The clouds whose SDK the project does not name itself. */
export function unnamedClouds(manifest: ValueMap): string[] {
  return CLOUDS.filter(
    (cloud) => !declared(manifest, `@pulumi/${cloud}`) && !valueAt(manifest, ["overrides", `@pulumi/${cloud}`]),
  );
}

/** What package.json gains, and the empty packages. Each SDK has its own: npm cannot replace one of two links to a folder. */
export function leaveOut(clouds: string[]): { additions: ValueMap; files: Record<string, string> } {
  let additions: ValueMap = {};
  const files: Record<string, string> = {};
  for (const cloud of clouds) {
    const [sdk, folder] = [`@pulumi/${cloud}`, `.no-cloud/${cloud}`];
    // `$NAME` follows the project's own dependency, so that installing the real SDK is enough to get it back.
    const entries = { dependencies: { [sdk]: `file:${folder}` }, overrides: { [sdk]: `$${sdk}` } };
    additions = merge(additions, entries);
    const description = `Empty. It takes the place of ${sdk}, which this project leaves out.`;
    const empty = { name: `no-${cloud}`, version: "0.0.0", private: true, description };
    files[`${folder}/package.json`] = `${JSON.stringify(empty, null, 2)}\n`;
  }
  return { additions, files };
}
