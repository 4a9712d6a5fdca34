import { createHash } from "node:crypto";
import { copyFileSync, existsSync, linkSync, mkdirSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { withLock } from "../lock";
import type { ToolContext } from "./context";

/** A folder in the cache that is either whole or absent. */
export interface CacheEntry {
  find(): string | undefined;
  install(): Promise<string>;
}

/** `name` must change whenever the content would: clones at different versions share the cache. */
export function cacheEntry(context: ToolContext, name: string, fill: (staging: string) => Promise<void>): CacheEntry {
  const platform = `${context.platform}-${context.arch}`;
  const dir = join(context.cache, "tools", platform, name);
  const lock = join(context.cache, "locks", `${platform}-${name}`);
  const find = (): string | undefined => (existsSync(dir) ? dir : undefined);
  const stageAndRename = async (): Promise<string> => {
    // Not `.partial`, which the first release fills under a lock of another kind.
    const staging = `${dir}.staging`;
    rmSync(staging, { recursive: true, force: true });
    mkdirSync(staging, { recursive: true });
    try {
      await fill(staging);
      renameSync(staging, dir);
      return dir;
    } finally {
      rmSync(staging, { recursive: true, force: true });
    }
  };
  return {
    find,
    install: async () => find() ?? withLock(lock, context.report, async () => find() ?? stageAndRename()),
  };
}

export function shortHash(...parts: string[]): string {
  return createHash("sha256").update(JSON.stringify(parts)).digest("hex").slice(0, 12);
}

export function linkOrCopy(from: string, to: string): void {
  try {
    linkSync(from, to);
  } catch {
    copyFileSync(from, to);
  }
}
