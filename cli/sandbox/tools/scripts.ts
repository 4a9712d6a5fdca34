import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { SandboxError } from "../error";
import { packageRoot } from "../paths";

/** File contents by name. */
export type Scripts = Record<string, string>;

/** A shell launcher with the compiled standalone/ modules that it needs, so that the cache outlives this clone. */
export function standaloneScripts(launcher: string, commands: string[], modules: string[]): Scripts {
  const scripts: Scripts = {
    [launcher]: ["#!/bin/sh", `here=$(dirname "$(readlink "$0" || printf %s "$0")")`, ...commands, ""].join("\n"),
    "package.json": `{ "type": "commonjs" }\n`,
  };
  for (const name of modules) {
    const compiled = join(packageRoot(), "dist", "cli", "sandbox", "standalone", `${name}.js`);
    if (!existsSync(compiled)) throw new SandboxError(`${compiled} is missing. Run \`npm run build\`.`);
    scripts[`${name}.js`] = readFileSync(compiled, "utf8");
  }
  return scripts;
}

export function writeScripts(dir: string, scripts: Scripts): void {
  for (const [name, text] of Object.entries(scripts)) {
    writeFileSync(join(dir, name), text, { mode: text.startsWith("#!") ? 0o755 : 0o644 });
  }
}
