import type { ChildProcess, SpawnOptions } from "node:child_process";
import { NODE_ADDRESS } from "../control-plane/ports";
import type { NodeRecord } from "../control-plane/record";
import type { Layout } from "../paths";
import { ensureNodeTools } from "../tools/node";
import { spawnInNetwork } from "./enter";
import { type BusyboxImage, importArchive, importBusybox } from "./images";

export interface SandboxNode {
  /** Where pods reach the node, and where cluster DNS answers. The machine has no route to it. */
  address: string;
  /** Imports a docker-archive or an OCI archive, and gives the names of its images. */
  load(archive: string): Promise<string[]>;
  /** Makes an image from busybox and a folder, and imports it. */
  build(image: BusyboxImage): Promise<void>;
  /** Starts a program of the machine in the node's network. It ends with the node. */
  spawn(program: string, args: string[], options?: SpawnOptions): ChildProcess;
}

export function nodeHandle(layout: Layout, node: NodeRecord): SandboxNode {
  return {
    address: NODE_ADDRESS,
    load: (archive) => importArchive(node, archive),
    build: async (image) => importBusybox(node, (await ensureNodeTools()).busybox, image),
    spawn: (program, args, options = {}) => spawnInNetwork(layout, node, [program, ...args], options),
  };
}
