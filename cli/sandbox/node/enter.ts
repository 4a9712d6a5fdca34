// Commands that run a program in a node's namespaces.
import { type ChildProcess, spawn, type SpawnOptions } from "node:child_process";
import { join } from "node:path";
import { inCgroup } from "../cgroup";
import type { NodeRecord } from "../control-plane/record";
import { nodeFolders, type Layout } from "../paths";
import { NODE_ENV } from "./config";

/** As the node's root, with the node's files and programs. */
export function inNode({ cgroup, holder }: NodeRecord, command: string[]): string[] {
  const namespaces = ["--user", "--mount", "--net", "--uts", "--ipc", "--cgroup"];
  const enter = ["nsenter", `--target=${holder}`, ...namespaces, `--pid=/proc/${holder}/ns/pid_for_children`];
  const env = Object.entries(NODE_ENV).map(([name, value]) => `${name}=${value}`);
  return inCgroup(cgroup, [...enter, "/usr/bin/env", "-i", ...env, ...command]);
}

/** As this user, with the machine's files. Only the network is the node's. */
export function inNetwork({ cgroup, holder }: NodeRecord, command: string[]): string[] {
  return inCgroup(cgroup, ["nsenter", `--target=${holder}`, "--net", ...command]);
}

/** Starts a program of the machine in the node's network, with cluster DNS as its resolver. */
export function spawnInNetwork(
  layout: Layout,
  node: NodeRecord,
  command: string[],
  options: SpawnOptions,
): ChildProcess {
  const resolver = join(nodeFolders(layout).config, "resolv.conf");
  const bind = ["/bin/sh", "-c", 'mount --bind "$0" /etc/resolv.conf && exec "$@"', resolver];
  const [program = "", ...args] = inNetwork(node, ["unshare", "--mount", ...bind, ...command]);
  return spawn(program, args, options);
}
