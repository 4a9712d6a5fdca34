// Without a kustomization.yaml, Flux applies every manifest in a folder. Once we write one, it applies only what that
// lists, and prunes the rest. This keeps what was there before us.
import { readFileSync } from "node:fs";
import { join, posix } from "node:path";
import { globSync } from "tinyglobby";
import { parse } from "yaml";
import type { ValueMap } from "../../components/core/config/values";
import { KUSTOMIZATION, toYaml, type Files } from "./files";

/** The folder in which `flux bootstrap` keeps Flux itself. */
const BOOTSTRAP = "flux-system";

/**
 * Lists Flux's own folder in the kustomization beside it. `atRisk` are the other manifests that a new kustomization
 * would hide. They are not listed, since nothing shows whether anyone applies them.
 */
export function withNeighbours(out: string, given: Files, ours: Files): { files: Files; atRisk: string[] } {
  const files = new Map(given);
  const options = { cwd: out, ignore: ["**/node_modules/**"], followSymbolicLinks: false };
  const found = new Set(globSync("**/*.{yaml,yml}", options).sort());
  const atRisk: string[] = [];
  for (const path of [...found].filter((one) => !ours.has(one) && !given.has(one))) {
    const folder = foldersAbove(path).find((one) => given.has(posix.join(one, KUSTOMIZATION))) ?? ".";
    const list = posix.join(folder, KUSTOMIZATION);
    const text = given.get(list);
    if (text === undefined) continue;
    if (path === posix.join(folder, BOOTSTRAP, KUSTOMIZATION)) {
      const { resources, ...fields } = parse(text) as ValueMap & { resources: string[] };
      files.set(list, toYaml([{ ...fields, resources: [BOOTSTRAP, ...resources] }]));
    }
    const isFlux = found.has(posix.join(folder, BOOTSTRAP, KUSTOMIZATION)) && isIn(path, folder, BOOTSTRAP);
    if (!isFlux && !ours.has(list) && isManifest(join(out, path))) atRisk.push(path);
  }
  return { files, atRisk };
}

/** The parent folders of a path, nearest first. */
export function foldersAbove(path: string): string[] {
  const parent = posix.dirname(path);
  return parent === "." ? [] : [parent, ...foldersAbove(parent)];
}

function isIn(path: string, ...folder: string[]): boolean {
  return path.startsWith(`${posix.join(...folder)}/`);
}

function isManifest(file: string): boolean {
  const text = readFileSync(file, "utf8");
  return /^\W*apiVersion\b/m.test(text) && /\bkind"?:/.test(text);
}
