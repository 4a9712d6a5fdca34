// Prints the `runtime.options` of the project around the working folder as flags for the old Node language host.
import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { sdkRequire } from "./sdk";
import { shellQuote } from "./shell";

interface Project {
  runtime?: { options?: Record<string, unknown> };
}

function projectFileAbove(dir: string): string | undefined {
  const file = ["Pulumi.yaml", "Pulumi.yml", "Pulumi.json"].map((name) => join(dir, name)).find(existsSync);
  return file ?? (dirname(dir) === dir ? undefined : projectFileAbove(dirname(dir)));
}

function runtimeOptions(): Record<string, unknown> {
  const file = projectFileAbove(process.cwd());
  const load = sdkRequire();
  // Without an SDK no program can run, and the host explains that better.
  if (!file || !load) return {};
  const yaml = load("js-yaml") as { load(text: string): Project | undefined };
  return yaml.load(readFileSync(file, "utf8"))?.runtime?.options ?? {};
}

const flags = Object.entries(runtimeOptions())
  .filter(([name]) => ["typescript", "tsconfig", "nodeargs"].includes(name))
  .map(([name, value]) => shellQuote(`-${name}=${String(value)}`));
process.stdout.write(flags.join(" "));
