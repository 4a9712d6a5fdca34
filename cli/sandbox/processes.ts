import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { SandboxError } from "./error";

/** Pids are reused, so a process is known by its pid and the moment it started. */
export interface ProcessId {
  pid: number;
  started: string;
}

/** Undefined when no such process runs. */
export function identify(pid: number): ProcessId | undefined {
  const started = process.platform === "linux" ? startFromProc(pid) : startFromPs(pid);
  return started === undefined ? undefined : { pid, started };
}

export function isRunning({ pid, started }: ProcessId): boolean {
  return identify(pid)?.started === started;
}

/** Ends the process if it is still the recorded one, and waits until it is gone. */
export async function terminate(id: ProcessId, graceMs: number = 5_000): Promise<void> {
  if (await endsOn("SIGTERM", id, graceMs)) return;
  if (await endsOn("SIGKILL", id, 30_000)) return;
  throw new SandboxError(`Process ${id.pid} of the sandbox does not end, even on SIGKILL.`);
}

async function endsOn(signal: NodeJS.Signals, id: ProcessId, waitMs: number): Promise<boolean> {
  try {
    if (isRunning(id)) process.kill(id.pid, signal);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ESRCH") throw error;
  }
  const deadline = Date.now() + waitMs;
  while (isRunning(id) && Date.now() < deadline) await sleep(25);
  return !isRunning(id);
}

function startFromProc(pid: number): string | undefined {
  let stat: string;
  try {
    stat = readFileSync(`/proc/${pid}/stat`, "utf8");
  } catch {
    return undefined;
  }
  // Fields 3 (state), 20 (threads) and 22 (start) of proc(5), counted from the end of the name, which may hold spaces.
  const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  // A zombie keeps its ports and file locks until its last thread is gone.
  if (fields[0] === "Z" && Number(fields[17]) <= 1) return undefined;
  return `${bootId()}/${fields[19]}`;
}

function bootId(): string {
  try {
    return readFileSync("/proc/sys/kernel/random/boot_id", "utf8").trim();
  } catch {
    return "";
  }
}

function startFromPs(pid: number): string | undefined {
  const { stdout } = spawnSync("/bin/ps", ["-o", "state=", "-o", "lstart=", "-p", String(pid)], {
    encoding: "utf8",
    env: { LC_ALL: "C", TZ: "UTC" },
  });
  const [state, ...started] = (stdout ?? "").trim().split(/\s+/);
  return !state || state.startsWith("Z") ? undefined : started.join(" ");
}
