// Hands a config to the program, and its outputs back. The environment holds only 128 KiB, and a command line is
// public, so both go through files, encrypted with a key that never reaches the disk.
import { createCipheriv, createDecipheriv, randomBytes } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import type { LoadedConfig } from "../load/config";
import type { Pass } from "./passes";
import type { DeployResult } from "./types";
import type { Unrecorded } from "./unrecorded";

/** What a program deploys. It is plain data, so that the caller and the program come to the same config. */
export interface Job {
  /** A module whose `load(input)` gives the config. */
  loader: string;
  input: unknown;
  register: string[];
}

interface Letters {
  task: { job: Job; stack: string; strays?: Unrecorded[]; pass?: Pass & { run: string } };
  outputs: Pick<DeployResult, "outputs" | "secretOutputs">;
}

const VARIABLE = "SLIPWAY_JOB";
const CIPHER = "aes-256-ctr";
const COUNTER_BYTES = 16;
const loadModule = createRequire(__filename);

export function loadJob({ loader, input, register }: Job): LoadedConfig {
  register.forEach((module) => void loadModule(module));
  return (loadModule(loader) as { load(input: unknown): LoadedConfig }).load(input);
}

export class Mailbox {
  constructor(
    readonly folder: string,
    private readonly key: Buffer = randomBytes(32),
  ) {}

  /** The one that the caller of this program made. */
  static inherited(): Mailbox {
    const { folder, key } = JSON.parse(process.env[VARIABLE] ?? "") as { folder: string; key: string };
    return new Mailbox(folder, Buffer.from(key, "hex"));
  }

  /** What a program needs to inherit it. */
  get env(): Record<string, string> {
    return { [VARIABLE]: JSON.stringify({ folder: this.folder, key: this.key.toString("hex") }) };
  }

  put<Name extends keyof Letters>(name: Name, letter: Letters[Name]): void {
    const counter = randomBytes(COUNTER_BYTES);
    const sealed = createCipheriv(CIPHER, this.key, counter).update(JSON.stringify(letter));
    writeFileSync(join(this.folder, name), Buffer.concat([counter, sealed]));
  }

  take<Name extends keyof Letters>(name: Name): Letters[Name] {
    const file = readFileSync(join(this.folder, name));
    const decipher = createDecipheriv(CIPHER, this.key, file.subarray(0, COUNTER_BYTES));
    return JSON.parse(decipher.update(file.subarray(COUNTER_BYTES)).toString()) as Letters[Name];
  }
}

/** Where the program leaves what only the cluster could show to be wrong. */
export function problemsFile(folder: string): string {
  return join(folder, "problems.json");
}
