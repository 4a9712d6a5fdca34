import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync, readFileSync } from "node:fs";
import type { Server } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { SandboxError } from "../error";
import type { Layout } from "../paths";
import { identify, isRunning, type ProcessId } from "../processes";
import { type ControlPlaneRecord, writeRecord } from "./record";

const START_TIMEOUT_MS = 180_000;

/** Starts a sandbox's servers in the background, and keeps the record of their processes. */
export class Launcher {
  private readonly started = new Map<string, ProcessId | undefined>();

  constructor(
    private readonly layout: Layout,
    private readonly record: ControlPlaneRecord,
  ) {}

  /** Gives the server's pid. One that runs on Node can be sent a `listener`. */
  async start(name: string, [program = "", ...args]: string[], listener?: Server): Promise<number> {
    const log = openSync(this.logFile(name), "w", 0o600);
    // The user's ETCD_* and proxy variables must not reach these. etcd 3.4 starts on Arm only when told to.
    const env = { PATH: process.env.PATH, ...(process.arch === "arm64" && { ETCD_UNSUPPORTED_ARCH: "arm64" }) };
    const child = spawn(program, args, {
      cwd: this.layout.controlPlane,
      env,
      detached: true,
      stdio: ["ignore", log, log, listener ? "ipc" : "ignore"],
    });
    closeSync(log);
    child.unref();
    if (child.pid === undefined) {
      const [error] = (await once(child, "error")) as [Error];
      throw new SandboxError(`Cannot run ${program}: ${error.message}`);
    }
    const id = identify(child.pid);
    this.started.set(name, id);
    if (id) this.record.processes.push(id);
    writeRecord(this.layout, this.record);
    if (listener) {
      // A failure to send means that the server has ended, which `until` reports. The server hangs up once it listens.
      child.send("listener", listener, () => undefined);
      await Promise.race([once(child, "disconnect"), once(child, "exit")]);
    }
    return child.pid;
  }

  /** Waits for the server called `name`. Fails as soon as any server has ended. */
  async until(name: string, isReady: () => boolean | Promise<boolean>, everyMs: number = 50): Promise<void> {
    const deadline = Date.now() + START_TIMEOUT_MS;
    for (;;) {
      const ready = await isReady();
      for (const [server, id] of this.started) {
        if (!id || !isRunning(id)) throw this.failure(server, "ended as it started");
      }
      if (ready) return;
      if (Date.now() > deadline) throw this.failure(name, "did not become ready");
      await sleep(everyMs);
    }
  }

  private logFile(name: string): string {
    return join(this.layout.controlPlane, `${name}.log`);
  }

  private failure(name: string, what: string): SandboxError {
    const logFile = this.logFile(name);
    const lastLines = readFileSync(logFile, "utf8").trimEnd().split("\n").slice(-8);
    const advice = "If its data is damaged or from other versions, `slipway sandbox down` drops it.";
    return new SandboxError(
      [`${name} ${what}. The end of ${logFile}:`, ...lastLines.map((line) => `    ${line}`), advice].join("\n"),
    );
  }
}
