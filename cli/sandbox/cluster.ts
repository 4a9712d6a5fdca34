import { randomBytes } from "node:crypto";
import { existsSync, mkdirSync } from "node:fs";
import { connect } from "node:net";
import { removeCgroup } from "./cgroup";
import { answers, DEFAULT_ACCOUNT } from "./control-plane/api";
import { credentialFiles, prepareCredentials, writeKubeconfig } from "./control-plane/credentials";
import { apiServerFlags, controllerManagerFlags, CONTROLLERS, etcdFlags } from "./control-plane/flags";
import { Launcher } from "./control-plane/launcher";
import { freePorts, LOOPBACK } from "./control-plane/ports";
import { readRecord, writeRecord, type ControlPlaneRecord } from "./control-plane/record";
import { SandboxError } from "./error";
import { startWithNode } from "./node/start";
import type { Layout } from "./paths";
import { isRunning, terminate } from "./processes";
import type { ControlPlanePrograms } from "./tools/kubernetes";
import type { NodeTools } from "./tools/node";

const PORT_ATTEMPTS = 3;

/** The record, if the whole control plane is up. */
export function runningControlPlane(layout: Layout): ControlPlaneRecord | undefined {
  const record = readRecord(layout);
  return record?.ready && record.processes.every(isRunning) && existsSync(layout.kubeconfig) ? record : undefined;
}

/** Starts on whatever data is there, after ending what is left of an earlier run. The caller holds the lock. */
export async function startControlPlane(
  layout: Layout,
  programs: ControlPlanePrograms,
  nodeTools?: NodeTools,
): Promise<ControlPlaneRecord> {
  await stopControlPlane(layout);
  mkdirSync(layout.controlPlane, { recursive: true, mode: 0o700 });
  const earlier = readRecord(layout);
  const token = earlier?.token ?? randomBytes(32).toString("hex");
  prepareCredentials(layout, token);

  for (let attempt = 1; ; attempt++) {
    const ports = await freePorts(earlier?.ports);
    const record: ControlPlaneRecord = { token, ports, processes: [], ready: false, node: earlier?.node };
    try {
      if (nodeTools) await startWithNode(layout, record, programs, nodeTools);
      else await startServers(layout, record, programs);
      record.ready = true;
      writeRecord(layout, record);
      return record;
    } catch (error) {
      await stopControlPlane(layout);
      // Someone can take a port between our finding it free and the server binding it.
      const lostPort = error instanceof SandboxError && error.message.includes("address already in use");
      if (!lostPort || attempt === PORT_ATTEMPTS) throw error;
    }
  }
}

/** Keeps the data. Each server gets `graceMs` to end by itself. The caller holds the lock. */
export async function stopControlPlane(layout: Layout, graceMs?: number): Promise<void> {
  const record = readRecord(layout);
  if (!record) return;
  writeRecord(layout, { ...record, ready: false });
  // A node stops as in a power cut, which etcd and containerd are made to survive.
  if (record.cgroup) await removeCgroup(record.cgroup);
  // etcd goes last, or the API server hangs on it.
  for (const id of record.processes.toReversed()) await terminate(id, graceMs);
  writeRecord(layout, { ...record, ready: false, processes: [], cgroup: undefined });
}

async function startServers(layout: Layout, record: ControlPlaneRecord, programs: ControlPlanePrograms): Promise<void> {
  const launcher = new Launcher(layout, record);
  const { ports } = record;
  await launcher.start("etcd", [programs.etcd, ...etcdFlags(layout, ports)]);
  await launcher.until("etcd", () => accepts(ports.etcd));
  await launcher.start("kube-apiserver", [
    programs["kube-apiserver"],
    ...apiServerFlags(layout, ports),
    `--advertise-address=${LOOPBACK}`,
    // The reconciler refuses a loopback address, and no pod is there to use its endpoint.
    "--endpoint-reconciler-type=none",
  ]);
  await launcher.until("kube-apiserver", () => answers(layout, record, "/readyz"));
  writeKubeconfig(layout, record);
  await launcher.start("kube-controller-manager", [
    programs["kube-controller-manager"],
    ...controllerManagerFlags({ ...credentialFiles(layout), kubeconfig: layout.kubeconfig }),
    `--controllers=${CONTROLLERS.join(",")}`,
  ]);
  await launcher.until("kube-controller-manager", () => answers(layout, record, DEFAULT_ACCOUNT));
}

function accepts(port: number): Promise<boolean> {
  return new Promise((resolve) => {
    const socket = connect(port, LOOPBACK, () => {
      socket.destroy();
      resolve(true);
    });
    socket.on("error", () => resolve(false));
  });
}
