import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { SandboxError } from "../error";
import type { Layout } from "../paths";
import type { ProcessId } from "../processes";

export interface Ports {
  apiServer: number;
  etcd: number;
  etcdPeer: number;
}

/** The way into a node. */
export interface NodeRecord {
  cgroup: string;
  /** The pid of the process that holds its namespaces. */
  holder: number;
}

/** What a later command needs to know about a control plane. */
export interface ControlPlaneRecord {
  token: string;
  ports: Ports;
  /** In the order that they started. */
  processes: ProcessId[];
  /** False while a start or a stop is under way, or was interrupted. */
  ready: boolean;
  /** Recorded before it is made, so that an interrupted start leaves no cgroup that `down` would miss. */
  cgroup?: string;
  /** Set once a node has run on this data. Every later start has one too, as its pods and volumes would be stranded. */
  node?: NodeRecord;
}

export function readRecord(layout: Layout): ControlPlaneRecord | undefined {
  if (!existsSync(layout.record)) return undefined;
  try {
    return JSON.parse(readFileSync(layout.record, "utf8")) as ControlPlaneRecord;
  } catch (error) {
    throw new SandboxError(
      `Cannot read ${layout.record} (${(error as Error).message}). Delete it, and end any etcd, kube-apiserver ` +
        "and kube-controller-manager that still run from that folder.",
    );
  }
}

export function writeRecord(layout: Layout, record: ControlPlaneRecord): void {
  writePrivate(layout.record, JSON.stringify(record, null, 2));
}

/** Readable by the owner alone, and never seen half written. */
export function writePrivate(file: string, text: string): void {
  writeFileSync(`${file}.new`, text, { mode: 0o600, flush: true });
  renameSync(`${file}.new`, file);
}
