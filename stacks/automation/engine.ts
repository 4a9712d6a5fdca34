// Runs the Pulumi CLI. Pulumi's own Automation API loads the whole SDK into the caller, and starts the CLI three more
// times after each update, to read and decrypt the state again.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { open, rm } from "node:fs/promises";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { StringDecoder } from "node:string_decoder";
import { setTimeout as sleep } from "node:timers/promises";
import type { EngineEvent } from "@pulumi/pulumi/automation";

const POLL_MS = 50;

export class EngineError extends Error {
  get isLocked(): boolean {
    return /the stack is currently locked by|\[409\] Conflict: Another update/.test(this.message);
  }

  get isNoStack(): boolean {
    return /no stack named.*found/.test(this.message);
  }
}

type Env = Record<string, string | undefined>;

export interface Run {
  onEvent(event: EngineEvent): void;
  env?: Env;
}

export class Engine {
  readonly env: Env;

  constructor(
    /** The folder that holds Pulumi.yaml. */
    readonly folder: string,
    env: Env = {},
    private readonly signal?: AbortSignal,
  ) {
    this.env = { ...process.env, PULUMI_SKIP_UPDATE_CHECK: "true", ...env };
  }

  /** Runs `pulumi` with these arguments and returns its standard output. */
  async call(args: string[], env: Env = {}): Promise<string> {
    this.signal?.throwIfAborted();
    const child = spawn("pulumi", ["--non-interactive", "--color", "never", ...args], {
      cwd: this.folder,
      env: { ...this.env, ...env },
      stdio: ["ignore", "pipe", "pipe"],
    });
    // After a single SIGINT, Pulumi finishes the steps in progress and saves the state.
    const interrupt = (): void => void child.kill("SIGINT");
    this.signal?.addEventListener("abort", interrupt);
    try {
      const [[code], output, errors] = await Promise.all([
        once(child, "close"),
        text(child.stdout),
        text(child.stderr),
      ]);
      if (code !== 0) throw new EngineError(errors || `pulumi ${args[0]} ended with ${child.signalCode ?? code}`);
      return output;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "ENOENT") throw error;
      throw new EngineError("`pulumi` is not on PATH; install it, or use the sandbox's with `slipway sandbox env`");
    } finally {
      this.signal?.removeEventListener("abort", interrupt);
    }
  }

  /** Runs `up`, `preview`, `refresh` or `destroy`, and passes each engine event to `onEvent`. */
  async operate([operation = "", ...args]: string[], { onEvent, env }: Run): Promise<void> {
    const path = join(this.folder, "events");
    const log = await open(path, "w+");
    const flags = ["--event-log", path, "--exec-kind", "auto.local", "--suppress-outputs", "--suppress-progress"];
    const noPrompt = operation === "preview" ? [] : ["--yes", "--skip-preview"];
    const ended = this.call([operation, ...flags, ...noPrompt, ...args], { ...env, PULUMI_DEBUG_COMMANDS: "true" });
    const isOver = ended.then(
      () => true,
      () => true,
    );
    try {
      const [decoder, buffer] = [new StringDecoder(), Buffer.alloc(1 << 20)];
      let rest = "";
      for (let isLast = false; !isLast;) {
        isLast = await Promise.race([isOver, sleep(POLL_MS, false)]);
        for (let size; (size = (await log.read(buffer)).bytesRead) > 0;) {
          const lines = (rest + decoder.write(buffer.subarray(0, size))).split("\n");
          rest = lines.pop() ?? "";
          for (const line of lines) onEvent(JSON.parse(line) as EngineEvent);
        }
      }
    } finally {
      await isOver;
      await log.close();
      await rm(path);
    }
    await ended;
  }
}
