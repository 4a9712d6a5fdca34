// Every process of a node is in one cgroup, so that one write ends them all.
import { accessSync, constants, existsSync, mkdirSync, readFileSync, rmdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { SandboxError } from "../error";

const KIND = "To run pods without it, deploy to a kind cluster: https://kind.sigs.k8s.io, and docs/sandbox.md.";

export interface Machine {
  platform: NodeJS.Platform;
  uid: number | undefined;
  /** As in /proc/mounts. */
  mounts(): string;
}

const THIS_MACHINE: Machine = {
  platform: process.platform,
  uid: process.geteuid?.(),
  mounts: () => readFileSync("/proc/mounts", "utf8"),
};

/** Where cgroup v2 is mounted. Refuses a machine that cannot run a node. */
export function cgroupRoot({ platform, uid, mounts }: Machine = THIS_MACHINE): string {
  const refuse = (need: string): never => {
    throw new SandboxError(`A sandbox with a node needs ${need}. ${KIND}`);
  };
  if (platform !== "linux") refuse("Linux, with root and cgroup v2");
  if (uid !== 0) refuse("root, and this user is not root");
  const root = /^\S+ (\S+) cgroup2 /m.exec(mounts())?.[1] ?? refuse("cgroup v2, which is not mounted here");
  try {
    accessSync(root, constants.W_OK);
  } catch {
    refuse(`cgroup v2, and ${root} is read-only here`);
  }
  return root;
}

export function makeCgroup(cgroup: string): void {
  mkdirSync(cgroup, { recursive: true });
  if (existsSync(join(cgroup, "cgroup.kill"))) return;
  rmdirSync(cgroup);
  throw new SandboxError(`A sandbox with a node needs the cgroup v2 of Linux 5.14 or later. ${KIND}`);
}

/** The command that runs `command` in the cgroup, under the same pid. */
export function inCgroup(cgroup: string, command: string[]): string[] {
  return ["/bin/sh", "-c", 'echo $$ >"$0/cgroup.procs" && umask 022 && exec "$@"', cgroup, ...command];
}

/** Ends its processes, and removes it. The node's namespaces, and so its mounts, go with the last of them. */
export async function removeCgroup(cgroup: string): Promise<void> {
  const deadline = Date.now() + 60_000;
  while (existsSync(cgroup)) {
    writeFileSync(join(cgroup, "cgroup.kill"), "1");
    try {
      rmdirSync(cgroup);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "EBUSY") throw error;
      if (Date.now() > deadline) throw new SandboxError(`The processes in ${cgroup} do not end, even on SIGKILL.`);
      await sleep(25);
    }
  }
}
