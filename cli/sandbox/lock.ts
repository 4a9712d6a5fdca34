import { mkdirSync, readlinkSync, rmSync, symlinkSync } from "node:fs";
import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { SandboxError } from "./error";
import { identify, isRunning, type ProcessId } from "./processes";
import { type Report, withProgress } from "./progress";

/** Runs `work` while no other caller, in any process, holds `path`. A dead holder's lock is taken over. */
export async function withLock<T>(path: string, report: Report, work: () => Promise<T>): Promise<T> {
  if (!tryLock(path)) {
    await withProgress(report, `Waiting for another Slipway process, which holds ${path}`, async () => {
      while (!tryLock(path)) await sleep(100);
    });
  }
  try {
    return await work();
  } finally {
    rmSync(path, { force: true });
  }
}

/** The lock is a symlink whose target names its holder, since that is made with its content in one step. */
function tryLock(path: string): boolean {
  try {
    mkdirSync(dirname(path), { recursive: true });
    symlinkSync(JSON.stringify(identify(process.pid)), path);
    return true;
  } catch (error) {
    const { code, syscall, message } = error as NodeJS.ErrnoException;
    if (code !== "EEXIST" || syscall !== "symlink") {
      throw new SandboxError(
        `Cannot write to ${dirname(path)} (${message}). Point SLIPWAY_CACHE or SLIPWAY_SANDBOX at a writable folder.`,
      );
    }
  }
  // Only one waiter may clear a dead lock, or a second would clear the fresh lock of the first.
  const takeover = `${path}.takeover`;
  if (!isAbandoned(path) || !tryLock(takeover)) return false;
  if (isAbandoned(path)) rmSync(path);
  rmSync(takeover);
  return tryLock(path);
}

function isAbandoned(path: string): boolean {
  try {
    return !isRunning(JSON.parse(readlinkSync(path)) as ProcessId);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code !== "ENOENT";
  }
}
