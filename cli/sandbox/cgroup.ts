// Every process of a node is in one cgroup, so that one write ends them all.
import { accessSync, constants, existsSync, readFileSync, rmdirSync, writeFileSync } from "node:fs";
import { release } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { SandboxError } from "./error";
import { identify, terminate } from "./processes";

export const USE_KIND = "To run pods here, use a kind cluster instead (https://kind.sigs.k8s.io).";

export interface Machine {
  platform: NodeJS.Platform;
  /** Of the kernel. */
  release: string;
  uid: number | undefined;
  /** As in /proc/mounts. */
  mounts(): string;
}

const THIS_MACHINE: Machine = {
  platform: process.platform,
  release: release(),
  uid: process.geteuid?.(),
  mounts: () => readFileSync("/proc/mounts", "utf8"),
};

/** Where cgroup v2 is mounted. Refuses a machine that cannot run a node. */
export function cgroupRoot({ platform, release, uid, mounts }: Machine = THIS_MACHINE): string {
  const refuse = (need: string): never => {
    throw new SandboxError(`A sandbox with a node needs ${need}. ${USE_KIND}`);
  };
  if (platform !== "linux") refuse("Linux, with root and cgroup v2");
  if (uid !== 0) refuse("root, and this user is not root");
  const [major = 0, minor = 0] = release.split(".").map((part) => parseInt(part));
  // That is when `cgroup.kill` came.
  if (major * 1000 + minor < 5014) refuse(`the cgroup v2 of Linux 5.14 or later, and this is ${release}`);
  const root = /^\S+ (\S+) cgroup2 /m.exec(mounts())?.[1] ?? refuse("cgroup v2, which is not mounted here");
  try {
    accessSync(root, constants.W_OK);
  } catch {
    refuse(`cgroup v2, and ${root} is read-only here`);
  }
  return root;
}

/** The command that runs `command` in the cgroup, under the same pid. */
export function inCgroup(cgroup: string, command: string[]): string[] {
  return ["/bin/sh", "-c", 'echo $$ >"$0/cgroup.procs" && umask 022 && exec "$@"', cgroup, ...command];
}

/** Ends its processes, and removes it. The node's namespaces, and so its mounts, go with the last of them. */
export async function removeCgroup(cgroup: string): Promise<void> {
  if (existsSync(cgroup)) await endPidNamespaces(cgroup);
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

/**
 * Process 1 of a namespace lingers until the others in it are collected. So it goes first, while their parents outside
 * are there to do that. What does not end here gets the cgroup's kill.
 */
async function endPidNamespaces(cgroup: string): Promise<void> {
  const pids = readFileSync(join(cgroup, "cgroup.procs"), "utf8").match(/\d+/g) ?? [];
  await Promise.allSettled(
    pids.map(async (pid) => {
      const id = identify(Number(pid));
      if (id && /^NSpid:.*\t1$/m.test(readFileSync(`/proc/${pid}/status`, "utf8"))) await terminate(id, 0);
    }),
  );
}
