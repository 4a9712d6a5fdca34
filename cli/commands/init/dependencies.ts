// What a new project must install. The name `slipway` is someone else's on npm, so it is never given a version range.
import { readFileSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { valueAt, type Value, type ValueMap } from "../../../components/core/config/values";
import { folderWith, isFile } from "../../../components/files";

const SDK = "@pulumi/pulumi";

/** The folder of a package, as a program in `project` would find it. */
export function installedAt(name: string, project: string): string | undefined {
  const folder = join("node_modules", name);
  const holder = folderWith(join(folder, "package.json"), project);
  return holder && join(holder, folder);
}

export function isComplete(project: string): boolean {
  return ["slipway", SDK].every((name) => installedAt(name, project));
}

/** The version range, URL or path by which a package.json asks for a package. */
export function declared(manifest: ValueMap, name: string): string | undefined {
  return ["dependencies", "devDependencies"]
    .map((key) => valueAt(manifest, [key, name]))
    .find((source) => typeof source === "string");
}

/** The setting without which npm 12 refuses to install the project's Slipway, if there is one. */
export function permissionFor(manifest: ValueMap): "allow-git" | "allow-remote" | undefined {
  const source = declared(manifest, "slipway") ?? "";
  if (/^(git[+:@]|github:|gitlab:|bitbucket:)|\.git(#|$)/.test(source)) return "allow-git";
  return /^https?:/.test(source) ? "allow-remote" : undefined;
}

/** The dependencies that a project lacks. `home` is the folder of the Slipway that is running. */
export function missingDependencies(project: string, manifest: ValueMap, home: string): Record<string, string> {
  const lacks = (name: string): boolean => !installedAt(name, project) && !declared(manifest, name);
  const source = sourceOf(home);
  // npm links a folder, which then uses the SDK beside it. A program must not load a second one.
  const linkedSdk = lacks("slipway") && source === undefined ? installedAt(SDK, home) : undefined;
  const range = String(jsonAt(join(home, "package.json"), "peerDependencies", SDK));
  const wanted = { [SDK]: linkedSdk ? `file:${linkedSdk}` : range, slipway: source ?? `file:${home}` };
  return Object.fromEntries(Object.entries(wanted).filter(([name]) => lacks(name)));
}

/** The Git URL or archive that npm installed this folder from, which outlasts a copy in npx's cache. */
function sourceOf(home: string): string | undefined {
  const modules = dirname(home);
  const source = jsonAt(join(modules, ".package-lock.json"), "packages", `node_modules/${basename(home)}`, "resolved");
  if (typeof source !== "string") return undefined;
  if (!source.startsWith("file:")) return source;
  const archive = resolve(dirname(modules), source.slice("file:".length));
  return isFile(archive) ? `file:${archive}` : undefined;
}

function jsonAt(file: string, ...keys: string[]): Value {
  return isFile(file) ? valueAt(JSON.parse(readFileSync(file, "utf8")) as Value, keys) : undefined;
}
