// The files of upstream that its makers publish in packages. Each entry of the cache is laid out as SLIPWAY_UPSTREAM is.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { parseAllDocuments } from "yaml";
import { cacheEntry } from "../../../cli/sandbox/tools/cache";
import { condaEntry } from "../../../cli/sandbox/tools/conda";
import { toolContext } from "../../../cli/sandbox/tools/context";
import { findOnPath } from "../../../cli/sandbox/tools/programs";

/** Of the same minor release as the Flux that Slipway's chart installs. */
const FLUX = "2.8.8";
const CERT_MANAGER = { version: "v1.21.1", sum: "h1:0LttV37Q5c2CBNoHkjuI8sLKTXWZDC2SwQkxrBMKV9w=" };

const context = toolContext();
const outputOf = async (program, args, cwd) =>
  (await promisify(execFile)(program, args, { cwd, maxBuffer: 2 ** 26 })).stdout;

function write(file: string, content) {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, content);
}

const fluxCrds = cacheEntry(context, `upstream-flux-${FLUX}`, async (staging) => {
  const flux = join(await condaEntry(context, [`flux=${FLUX}`], ["flux"]).install(), "bin", "flux");
  for (const document of parseAllDocuments(await outputOf(flux, ["install", "--export"], staging))) {
    const { kind, spec } = document.toJS();
    if (kind === "CustomResourceDefinition")
      write(join(staging, "flux/crds", `${spec.group}_${spec.names.plural}.yaml`), String(document));
  }
});

const certManager = cacheEntry(context, `upstream-cert-manager-${CERT_MANAGER.version}`, async (staging) => {
  const module = `github.com/cert-manager/cert-manager@${CERT_MANAGER.version}`;
  const { Dir, Sum } = JSON.parse(await outputOf("go", ["mod", "download", "-json", module], staging));
  assert.equal(Sum, CERT_MANAGER.sum, `${module} is not what was pinned`);
  const copy = (from, to) => write(join(staging, "cert-manager", to), readFileSync(join(Dir, "deploy", from)));
  for (const name of readdirSync(join(Dir, "deploy/crds"))) copy(`crds/${name}`, `crds/${name}`);
  for (const name of ["Chart.yaml", "values.yaml", "values.schema.json"]) copy(`charts/cert-manager/${name}`, name);
});

/** Undefined if no package has the file. The tests need micromamba anyway, but do not otherwise need Go. */
export function packageOf(path: string) {
  if (path.startsWith("flux/crds/")) return fluxCrds;
  if (path.startsWith("cert-manager/") && (certManager.find() || findOnPath(context, "go"))) return certManager;
  return undefined;
}
