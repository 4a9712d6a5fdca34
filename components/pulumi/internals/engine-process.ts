// Nothing in a cluster can end Helm's wait, and Pulumi lets a failed run's steps finish. Only an interrupt, as by
// Ctrl-C, reaches the provider. Helm then marks the revision as failed, and rolls it back if it is atomic.
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { basename } from "node:path";
import * as state from "@pulumi/pulumi/runtime/state";

// The SDK has it, but leaves it out of its types.
const { getStore } = state as unknown as { getStore(): { settings: { options: { engineAddr?: string } } } };

interface Process {
  pid: number;
  parent: number;
  args: string[];
}

/** The address at which the engine serves this program. */
export function engineAddress(): string | undefined {
  return getStore().settings.options.engineAddr;
}

/**
 * The id of the `pulumi` process that runs this program. It is the nearest such ancestor, provided that its child has
 * this engine's address as an argument. Undefined for an inline program, and on Windows, where a signal would kill it.
 */
export function engineProcess(): number | undefined {
  const address = engineAddress();
  if (!address || process.platform === "win32") return undefined;
  for (let child = describe(process.pid); child;) {
    const parent = describe(child.parent);
    if (basename(parent?.args[0] ?? "") === "pulumi") return child.args.includes(address) ? parent?.pid : undefined;
    child = parent;
  }
  return undefined;
}

function describe(pid: number): Process | undefined {
  if (!(pid > 0)) return undefined;
  // Many container images have no `ps`, and macOS has no /proc.
  if (process.platform !== "linux") {
    const { stdout } = spawnSync("ps", ["-ww", "-o", "ppid=,args=", "-p", String(pid)], { encoding: "utf8" });
    const [parent, ...args] = (stdout ?? "").trim().split(/\s+/);
    return { pid, parent: Number(parent), args };
  }
  try {
    const parent = /^PPid:\s*(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1];
    return { pid, parent: Number(parent), args: readFileSync(`/proc/${pid}/cmdline`, "utf8").split("\0") };
  } catch {
    // It has ended, or is another user's.
    return undefined;
  }
}
