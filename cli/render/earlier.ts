// Reads the files of the last render.
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Parser } from "tar";
import { globSync } from "tinyglobby";
import type { Files } from "./files";

const HEADER = /^\s*# Rendered by Slipway for .* as (.*)\. Edit the config, not this file\.\r?\n/;

/**
 * The rendered files that Git has committed in a folder, without their first line. That is what Flux has applied,
 * however often the folder was rendered since. A folder that Git does not track is read from the disk.
 */
export function earlierFiles(folder: string): Files {
  const rendered = [...(committed(folder) ?? onDisk(folder))].flatMap(([path, text]): [string, string][] => {
    const [header, writtenAs] = HEADER.exec(text) ?? [];
    return header && `/${writtenAs}`.endsWith(`/${path}`) ? [[path, text.slice(header.length)]] : [];
  });
  return new Map(rendered);
}

function committed(folder: string): Files | undefined {
  const { status, stdout } = spawnSync("git", ["archive", "HEAD", "."], { cwd: folder, maxBuffer: Infinity });
  if (status !== 0) return undefined;
  const files: Files = new Map();
  const parser = new Parser({
    onReadEntry(entry) {
      const chunks: Buffer[] = [];
      entry.on("data", (chunk) => chunks.push(chunk));
      entry.on("end", () => files.set(entry.path, Buffer.concat(chunks).toString()));
    },
  });
  parser.end(stdout);
  return files;
}

function onDisk(folder: string): Files {
  const paths = globSync("**/*.yaml", { cwd: folder, ignore: ["**/node_modules/**"], followSymbolicLinks: false });
  return new Map(paths.map((path) => [path, readFileSync(join(folder, path), "utf8")]));
}
