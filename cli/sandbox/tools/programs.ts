import { spawn } from "node:child_process";
import { accessSync, constants, existsSync, realpathSync, statSync } from "node:fs";
import { basename, delimiter, isAbsolute, join, sep } from "node:path";
import { createInterface } from "node:readline";
import { SandboxError } from "../error";
import type { ToolContext } from "./context";

export function findOnPath(context: ToolContext, name: string): string | undefined {
  return (context.env.PATH ?? "")
    .split(delimiter)
    .filter((dir) => isAbsolute(dir))
    .map((dir) => join(dir, name))
    .find((file) => isUsersProgram(context, file));
}

/** After `sandbox env`, PATH and PULUMI_HOME lead to our own cached tools, which must not pass for the user's. */
export function isUsersProgram({ cache }: ToolContext, file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
  } catch {
    return false;
  }
  const tools = join(cache, "tools");
  const ours = existsSync(tools) && realpathSync(file).startsWith(realpathSync(tools) + sep);
  return !ours && statSync(file).isFile();
}

export interface RunOptions {
  env: NodeJS.ProcessEnv;
  cwd?: string;
  onLine?: (line: string) => void;
}

/** Runs a program to its end. A failure quotes the last lines that it printed. */
export function run(program: string, args: string[], { env, cwd, onLine }: RunOptions): Promise<void> {
  return new Promise((resolve, reject) => {
    const child = spawn(program, args, { env, cwd, stdio: ["ignore", "pipe", "pipe"] });
    let lastLines: string[] = [];
    for (const input of [child.stdout, child.stderr]) {
      createInterface({ input }).on("line", (line) => {
        lastLines = [...lastLines.slice(-11), `    ${line}`];
        onLine?.(line);
      });
    }
    child.on("error", (error) => reject(new SandboxError(`cannot run ${program}: ${error.message}`)));
    child.on("close", (code, signal) => {
      if (code === 0) return resolve();
      const summary = `\`${basename(program)} ${args[0]}\` failed (${signal ?? `exit ${code}`}):`;
      reject(new SandboxError([summary, ...lastLines].join("\n")));
    });
  });
}
