import { closeSync, mkdirSync, openSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { SandboxError } from "./error";
import { type Report, withProgress } from "./progress";

/**
 * Runs `work` while no other caller, in any process, holds `path`. The kernel keeps the lock, so it ends when its
 * holder dies and never times out. The file stays: if it were deleted, two callers could each lock a different one.
 */
export async function withLock<T>(path: string, report: Report, work: () => Promise<T>): Promise<T> {
  const { tryLock } = loadLocks();
  const file = openLockFile(path);
  try {
    if (!tryLock(file)) {
      await withProgress(report, `Waiting for another Slipway process, which holds ${path}`, async () => {
        // `waitForLock` would block one of Node's four I/O threads for each waiter.
        while (!tryLock(file)) await sleep(100);
      });
    }
    return await work();
  } finally {
    closeSync(file);
  }
}

/**
 * Loaded on use, so that commands that take no lock also run where this native addon has no build.
 * Its version is pinned, because 1.6.0 crashes Node 20 as it loads.
 */
function loadLocks(): { tryLock(file: number): boolean } {
  try {
    return createRequire(__filename)("fs-native-extensions") as ReturnType<typeof loadLocks>;
  } catch (error) {
    const [reason] = (error as Error).message.split("\n");
    throw new SandboxError(`Cannot load file locks (${reason}). Use macOS, or Linux with glibc 2.28 or later.`);
  }
}

function openLockFile(path: string): number {
  try {
    mkdirSync(dirname(path), { recursive: true });
    return openSync(path, "a");
  } catch (error) {
    const { message } = error as Error;
    throw new SandboxError(
      `Cannot write to ${dirname(path)} (${message}). Point SLIPWAY_CACHE or SLIPWAY_SANDBOX at a writable folder.`,
    );
  }
}
