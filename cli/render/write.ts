// Writes a rendered folder. Each file's first line names its stack and its path, and only files with a matching line
// are overwritten or removed. A file that a user copied elsewhere is therefore left alone.
import { lstatSync, mkdirSync, readdirSync, readFileSync, rmdirSync, rmSync, writeFileSync, statSync } from "node:fs";
import { dirname, join, posix } from "node:path";
import { globSync } from "tinyglobby";
import { ConfigError, type Problem } from "../../components/core/config/problems";
import type { Files } from "./files";
import { foldersAbove, withNeighbours } from "./neighbours";

export interface Written {
  files: string[];
  removed: string[];
}

interface Options {
  /** The name of the stack or fleet, for each file's first line. */
  owner: string;
  sops?: boolean;
  unreadSecrets?: string[];
}

/** Checks every path first, and changes nothing if a file is in the way. */
export function writeFolder(out: string, rendered: Files, { owner, sops, unreadSecrets = [] }: Options): Written {
  const headerOf = (path: string): string =>
    `${path.endsWith(".js") ? "//" : "#"} Rendered by Slipway for ${owner} as ${path}. Edit the config, not this file.`;
  const refuse = (path: string, message: string): Problem => ({ path: join(out, path), message });
  if (statSync(out, { throwIfNoEntry: false })?.isDirectory() === false)
    throw new ConfigError([refuse(".", "is no folder; give --out another")]);

  const ours = new Map(
    globSync("**/*.{yaml,js}", { cwd: out, ignore: ["**/node_modules/**"], followSymbolicLinks: false })
      .sort()
      .map((path): [string, string] => [path, readFileSync(join(out, path), "utf8")])
      .filter(([path, text]) => text.trimStart().startsWith(headerOf(path))),
  );
  const { files, atRisk } = withNeighbours(out, rendered, ours);
  const removed = [...ours.keys()].filter((path) => !files.has(path));
  const blocked = new Set([...files.keys()].flatMap((path) => (ours.has(path) ? [] : (obstacleTo(out, path) ?? []))));
  const remedy = sops ? "render where Pulumi can give its values" : "add --sops";
  const problems = [
    ...[...blocked].map((path) => refuse(path, `was not rendered for ${owner}; move it, or give --out another folder`)),
    ...atRisk.map((path) =>
      refuse(
        path,
        `would no longer be applied, and so be pruned; give --out a new folder, such as ${join(out, "slipway")}`,
      ),
    ),
    ...removed
      .filter((path) => (!sops || unreadSecrets.includes(posix.basename(path))) && /^sops:/m.test(ours.get(path) ?? ""))
      .map((path) => refuse(path, `is an encrypted Secret, which Flux would then delete; ${remedy}, or remove it`)),
  ];
  if (problems.length > 0) throw new ConfigError(problems);

  for (const path of removed) {
    rmSync(join(out, path));
    for (const folder of foldersAbove(path).map((one) => join(out, one)))
      if (readdirSync(folder).length === 0) rmdirSync(folder);
  }
  for (const [path, body] of files) {
    const text = `${headerOf(path)}\n${body}`;
    mkdirSync(dirname(join(out, path)), { recursive: true });
    if (ours.get(path) !== text) writeFileSync(join(out, path), text);
  }
  return { files: [...files.keys()].sort(), removed };
}

/** The existing path that blocks a new file, if any. A symbolic link counts, as it may lead out of the folder. */
function obstacleTo(out: string, path: string): string | undefined {
  return [...foldersAbove(path).reverse(), path].find((part) => {
    const found = lstatSync(join(out, part), { throwIfNoEntry: false });
    return found !== undefined && (part === path || !found.isDirectory());
  });
}
