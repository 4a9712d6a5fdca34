import { existsSync, readFileSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { globSync } from "tinyglobby";
import type { Origin } from "./problems";

/** The nearest folder, from `start` upward, that holds `name`. */
export function folderWith(name: string, start: string): string | undefined {
  if (existsSync(join(start, name))) return start;
  return dirname(start) === start ? undefined : folderWith(name, dirname(start));
}

export function isFile(file: string): boolean {
  return existsSync(file) && statSync(file).isFile();
}

/** The origin of a config that is in no file: it has no positions, and its paths start at `directory`. */
export function folderOrigin(directory: string): Origin {
  return {
    locate: (_, inner) => (inner?.file === undefined ? undefined : { ...inner, file: inner.file }),
    directory: () => directory,
    root: folderWith(".git", directory) ?? folderWith("Pulumi.yaml", directory) ?? directory,
    // TextDecoder drops a byte-order mark.
    read: (file) => (isFile(file) ? new TextDecoder().decode(readFileSync(file)) : undefined),
    exists: existsSync,
    glob: (pattern, cwd) =>
      isFile(resolve(cwd, pattern))
        ? [resolve(cwd, pattern)]
        : globSync(pattern, { cwd, absolute: true, expandDirectories: false }).sort(),
  };
}
