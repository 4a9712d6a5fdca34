import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { closeSync, existsSync, mkdirSync, openSync, readFileSync } from "node:fs";
import { get } from "node:https";
import { connect } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { SandboxError } from "../error";
import type { Layout } from "../paths";
import { identify, isRunning, terminate } from "../processes";
import type { ControlPlanePrograms } from "../tools/kubernetes";
import { prepareCredentials, readAuthority, serverUrl, writeKubeconfig } from "./credentials";
import { apiServerFlags, controllerManagerFlags, etcdFlags } from "./flags";
import { freePorts, LOOPBACK } from "./ports";
import { type ControlPlaneRecord, readRecord, writeRecord } from "./record";

const START_TIMEOUT_MS = 180_000;
const PORT_ATTEMPTS = 3;

interface Server {
  name: keyof ControlPlanePrograms;
  flags: string[];
  isReady(): Promise<boolean>;
}

/** The record, if the whole control plane is up. */
export function runningControlPlane(layout: Layout): ControlPlaneRecord | undefined {
  const record = readRecord(layout);
  return record?.ready && record.processes.every(isRunning) && existsSync(layout.kubeconfig) ? record : undefined;
}

/** Starts on whatever data is there, after ending what is left of an earlier run. The caller holds the lock. */
export async function startControlPlane(layout: Layout, programs: ControlPlanePrograms): Promise<ControlPlaneRecord> {
  await stopControlPlane(layout);
  mkdirSync(layout.controlPlane, { recursive: true, mode: 0o700 });
  const earlier = readRecord(layout);
  const token = earlier?.token ?? randomBytes(32).toString("hex");
  prepareCredentials(layout, token);

  for (let attempt = 1; ; attempt++) {
    const record: ControlPlaneRecord = { token, ports: await freePorts(earlier?.ports), processes: [], ready: false };
    try {
      await startServers(layout, programs, record);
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
  // etcd goes last, or the API server hangs on it.
  for (const id of record.processes.toReversed()) await terminate(id, graceMs);
  writeRecord(layout, { ...record, ready: false, processes: [] });
}

async function startServers(layout: Layout, programs: ControlPlanePrograms, record: ControlPlaneRecord): Promise<void> {
  const start = (server: Server): Promise<void> => launch(layout, record, programs[server.name], server);
  const { ports } = record;
  await start({ name: "etcd", flags: etcdFlags(layout, ports), isReady: () => accepts(ports.etcd) });
  await start({
    name: "kube-apiserver",
    flags: apiServerFlags(layout, ports),
    isReady: () => answers(layout, record, "/readyz"),
  });
  writeKubeconfig(layout, record);
  await start({
    name: "kube-controller-manager",
    flags: controllerManagerFlags(layout),
    isReady: () => answers(layout, record, "/api/v1/namespaces/default/serviceaccounts/default"),
  });
  record.ready = true;
  writeRecord(layout, record);
}

async function launch(layout: Layout, record: ControlPlaneRecord, program: string, server: Server): Promise<void> {
  const logFile = join(layout.controlPlane, `${server.name}.log`);
  const log = openSync(logFile, "w", 0o600);
  // The user's ETCD_* and proxy variables must not reach these. etcd 3.4 starts on Arm only when told to.
  const env = { PATH: process.env.PATH, ...(process.arch === "arm64" && { ETCD_UNSUPPORTED_ARCH: "arm64" }) };
  const child = spawn(program, server.flags, {
    cwd: layout.controlPlane,
    env,
    detached: true,
    stdio: ["ignore", log, log],
  });
  closeSync(log);
  child.unref();
  if (child.pid === undefined) {
    const [error] = (await once(child, "error")) as [Error];
    throw new SandboxError(`Cannot run ${program}: ${error.message}`);
  }
  const id = identify(child.pid);
  if (id) record.processes.push(id);
  writeRecord(layout, record);

  const deadline = Date.now() + START_TIMEOUT_MS;
  for (;;) {
    const ready = await server.isReady();
    if (!id || !isRunning(id)) throw startFailure(`${server.name} ended as it started`, logFile);
    if (ready) return;
    if (Date.now() > deadline) throw startFailure(`${server.name} did not become ready`, logFile);
    await sleep(50);
  }
}

function startFailure(what: string, logFile: string): SandboxError {
  const lastLines = readFileSync(logFile, "utf8").trimEnd().split("\n").slice(-8);
  const advice = "If its data is damaged or from other versions, `slipway sandbox down` drops it.";
  return new SandboxError(
    [`${what}. The end of ${logFile}:`, ...lastLines.map((line) => `    ${line}`), advice].join("\n"),
  );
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

function answers(layout: Layout, record: ControlPlaneRecord, path: string): Promise<boolean> {
  const ca = readAuthority(layout);
  if (!ca) return Promise.resolve(false);
  const headers = { authorization: `Bearer ${record.token}` };
  return new Promise((resolve) => {
    get(serverUrl(record) + path, { ca, headers, agent: false, signal: AbortSignal.timeout(5_000) }, (response) => {
      response.resume();
      resolve(response.statusCode === 200);
    }).on("error", () => resolve(false));
  });
}
