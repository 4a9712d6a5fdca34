// Upstream's CRDs and chart files: from the folder that SLIPWAY_UPSTREAM names, or else from packages and fallbacks.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { parseAllDocuments, stringify } from "yaml";
import { stableJson } from "../../components/core/config/values";
import { CHART_NOTES } from "./fallbacks/charts";
import { OWN_CRDS } from "./fallbacks/crds";
import { DIGESTS } from "./fallbacks/digests";
import { packageOf } from "./fallbacks/packages";
import { folderOf } from "./plan";
import { noteWeaker } from "./weaker.cjs";

const UPSTREAM = process.env.SLIPWAY_UPSTREAM && resolve(process.env.SLIPWAY_UPSTREAM);

export const CRDS = {
  kuptan: "terraform-operator/crds/run.terraform-operator.io_terraforms.yaml",
  tofu: "tofu-controller/crds/infra.contrib.fluxcd.io_terraforms.yaml",
  sources: ["buckets", "gitrepositories", "ocirepositories", "helmrepositories"].map(
    (plural) => `flux/crds/source.toolkit.fluxcd.io_${plural}.yaml`,
  ),
  helmRelease: "flux/crds/helm.toolkit.fluxcd.io_helmreleases.yaml",
};

/** Whether `upstreamFile` gives upstream's own file, and not a fallback. */
export const isGenuine = (path: string) => Boolean(UPSTREAM || packageOf(path));

/** The path of a local copy. */
export async function upstreamFile(path: string) {
  if (!isGenuine(path)) return fallbackFile(path);
  const file = join(UPSTREAM || (await packageOf(path).install()), path);
  assert.ok(existsSync(file), `${file} is missing${UPSTREAM ? "; add it, or unset SLIPWAY_UPSTREAM" : ""}.`);
  return file;
}

/** The first document of a YAML file. */
export async function upstreamYaml(path: string) {
  const documents = parseAllDocuments(readFileSync(await upstreamFile(path), "utf8"));
  return documents.map((document) => document.toJS()).find(Boolean);
}

/**
 * For what Slipway must have exactly as upstream has it, where no fallback can stand in. `compare` runs if upstream's
 * file is there. `ours` is always held to the digest that it had when `compare` last passed.
 */
export async function assertAsUpstream(path: string, ours: unknown, compare: () => Promise<void>) {
  if (isGenuine(path)) await compare();
  else noteWeaker("digest", path);
  const digest = createHash("sha256").update(stableJson(ours)).digest("hex").slice(0, 16);
  const fix = `Once it matches with SLIPWAY_UPSTREAM set, put ${digest} in test/support/fallbacks/digests.ts.`;
  assert.equal(digest, DIGESTS[path], `Our equivalent of ${path} has changed. ${fix}`);
}

/** A folder of more examples beside upstream's files, if there is one. `use` says what tests do with them. */
export function examplesFolder(name: string, use: string) {
  const folder = UPSTREAM && join(dirname(UPSTREAM), name);
  if (folder && existsSync(folder)) return folder;
  noteWeaker("absent", `${use} the examples in $SLIPWAY_UPSTREAM/../${name}`);
  return undefined;
}

function fallbackFile(path: string) {
  const [crd, notes] = [OWN_CRDS[path], CHART_NOTES[path]];
  assert.ok(crd ?? notes, `No package has ${path}. Add a fallback for it in test/support/fallbacks/.`);
  if (crd) noteWeaker("crd", crd.metadata.name);
  else noteWeaker("chart", dirname(path));
  const name = basename(path);
  return join(folderOf({ [name]: stringify(crd ?? notes, { aliasDuplicateObjects: false }) }), name);
}
