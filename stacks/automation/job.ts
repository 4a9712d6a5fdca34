// Hands a config to the program. The environment holds only 128 KiB, and a command line is public, so it goes through
// a file, encrypted with a key that never reaches the disk.
import { createCipheriv, createDecipheriv, randomBytes } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import type { LoadedConfig } from "../load";

/** What a program deploys. It is plain data, so that the caller and the program come to the same config. */
export interface Job {
  /** A module whose `load(input)` gives the config. */
  loader: string;
  input: unknown;
  register: string[];
}

const VARIABLE = "SLIPWAY_JOB";
const CIPHER = "aes-256-ctr";
const loadModule = createRequire(__filename);

export function loadJob({ loader, input, register }: Job): LoadedConfig {
  register.forEach((module) => void loadModule(module));
  return (loadModule(loader) as { load(input: unknown): LoadedConfig }).load(input);
}

/** Gives the variables that the program needs to read it. */
export function sendJob(job: Job, folder: string): Record<string, string> {
  const key = randomBytes(32);
  // The key is used once, so the counter can start at zero.
  writeFileSync(join(folder, "job"), createCipheriv(CIPHER, key, Buffer.alloc(16)).update(JSON.stringify(job)));
  return { [VARIABLE]: JSON.stringify({ folder, key: key.toString("hex") }) };
}

export function receiveJob(): { job: Job; folder: string } {
  const { folder, key } = JSON.parse(process.env[VARIABLE] ?? "") as { folder: string; key: string };
  const decipher = createDecipheriv(CIPHER, Buffer.from(key, "hex"), Buffer.alloc(16));
  return { folder, job: JSON.parse(decipher.update(readFileSync(join(folder, "job"))).toString()) as Job };
}

/** Where the program leaves what only the cluster could show to be wrong. */
export function problemsFile(folder: string): string {
  return join(folder, "problems.json");
}
