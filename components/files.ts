import { isUtf8 } from "node:buffer";
import { existsSync, readFileSync, statSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join, resolve } from "node:path";
import { LIMITS, pastLimit } from "./core/config/limits";
import { ConfigError, type Origin } from "./core/config/problems";

/** The nearest folder, from `start` upward, that holds `name`. */
export function folderWith(name: string, start: string): string | undefined {
  if (existsSync(join(start, name))) return start;
  return dirname(start) === start ? undefined : folderWith(name, dirname(start));
}

export function isFile(file: string): boolean {
  return existsSync(file) && statSync(file).isFile();
}

/** Refuses other encodings, whose letters would be replaced without a sign. */
function readText(file: string, shown: string): string {
  const fail = (message: string, line = 1): never => {
    throw new ConfigError([{ file: shown, line, column: 1, path: "", message }]);
  };
  if (statSync(file).size > LIMITS.fileBytes) fail(pastLimit("fileBytes"));
  let bytes: Buffer;
  try {
    bytes = readFileSync(file);
  } catch (error) {
    return fail(`cannot be read (${(error as NodeJS.ErrnoException).code}); check its permissions`);
  }
  // TextDecoder drops a byte-order mark. Carriage returns would stay in a heredoc, so Windows would deploy other values.
  const text = new TextDecoder().decode(bytes).replace(/\r\n?/g, "\n");
  if (isUtf8(bytes) && !text.includes("\0")) return text;
  return fail("is not UTF-8 text; save it as UTF-8", text.split("\uFFFD", 1).join().split("\n").length);
}

/** The origin of a config that is in no file: it has no positions, and its paths start at `directory`. */
export function folderOrigin(directory: string, shown = (file: string): string => file): Origin {
  return {
    locate: (_, inner) => (inner?.file === undefined ? undefined : { ...inner, file: inner.file }),
    directory: () => directory,
    root: folderWith(".git", directory) ?? folderWith("Pulumi.yaml", directory) ?? directory,
    read: (file) => (isFile(file) ? readText(file, shown(file)) : undefined),
    exists: existsSync,
    glob: (pattern, cwd) => (isFile(resolve(cwd, pattern)) ? [resolve(cwd, pattern)] : matches(pattern, cwd)),
  };
}

function matches(pattern: string, cwd: string): string[] {
  const { globSync } = createRequire(__filename)("tinyglobby") as typeof import("tinyglobby");
  return globSync(pattern, { cwd, absolute: true, expandDirectories: false }).sort();
}
