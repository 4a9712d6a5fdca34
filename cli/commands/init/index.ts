import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join, relative, resolve } from "node:path";
import { Command } from "commander";
import { ConfigError } from "../../../components/core/config/problems";
import { isMap, merge, type ValueMap } from "../../../components/core/config/values";
import { isFile } from "../../../components/files";
import { stackFileOf } from "../../../stacks/load";
import { table } from "../../output";
import { packageRoot } from "../../sandbox/paths";
import { shellQuote } from "../../sandbox/standalone/shell";
import { installedAt, isComplete, missingDependencies } from "./dependencies";
import { PROGRAM, programFile, projectFile, stackFile } from "./files";

/** Without the flag, npx would fetch someone else's package where ours is missing. */
const SLIPWAY = "npx --no-install slipway";

export function initCommand(): Command {
  return new Command("init")
    .description("start a project of your own, ready for `pulumi up`; nothing is overwritten")
    .argument("[dir]", "its folder", ".")
    .action((dir: string) => console.log(init(dir)));
}

/** Writes the project, and gives the text to print. `home` is the folder of the Slipway that is running. */
export function init(dir: string, home: string = packageRoot()): string {
  const project = resolve(dir);
  const rows: string[][] = [];
  try {
    const files = filesFor(dir, home);
    mkdirSync(project, { recursive: true });
    for (const [name, text] of Object.entries(files)) {
      const before = read(dir, name);
      if (text !== before) writeFileSync(join(dir, name), text, { flag: before === undefined ? "wx" : "w" });
      rows.push([before === undefined ? "created" : text === before ? "kept" : "added to", join(dir, name)]);
    }
  } catch (error) {
    const { code, path } = error as NodeJS.ErrnoException;
    if (path === undefined) throw error;
    refuse(path, `cannot be written (${code}); check the path and its permissions`);
  }

  const next = [
    ...(project === process.cwd() ? [] : [`cd ${/^\w[\w./-]*$/.test(dir) ? dir : shellQuote(project)}`]),
    ...(isComplete(project) ? [] : ["npm install"]),
    `${SLIPWAY} sandbox up`,
    `eval "$(${SLIPWAY} sandbox env)"`,
    "pulumi stack select --create dev",
    "pulumi up",
  ];
  return `${table(rows)}\n\nNext:\n${table(next.map((command) => [command]))}`;
}

/** Each file as it is to be. */
function filesFor(dir: string, home: string): Record<string, string> {
  const project = resolve(dir);
  const projectName = ["Pulumi.yml", "Pulumi.json"].find((name) => existsSync(join(dir, name))) ?? "Pulumi.yaml";
  // `pulumi up` would run that program, and not ours.
  const taken = ["index.js", projectName].find((name) => existsSync(join(dir, name)));
  if (taken && !read(dir, "index.js")?.includes(PROGRAM))
    refuse(join(dir, taken), "belongs to another program; give Slipway a folder of its own: slipway init platform");

  const manifestText = read(dir, "package.json") ?? '{\n  "private": true\n}\n';
  const manifest = parseManifest(manifestText, join(dir, "package.json"));
  const installed = installedAt("slipway", project) ?? join(project, "node_modules", "slipway");
  const schemaPath = relative(project, join(installed, "dist", "schema.json")).replaceAll("\\", "/");
  const stackName = basename(stackFileOf("dev", project));
  return {
    "index.js": read(dir, "index.js") ?? programFile(manifest.type === "module"),
    [projectName]: read(dir, projectName) ?? projectFile(basename(project)),
    [stackName]: read(dir, stackName) ?? stackFile(schemaPath),
    "package.json": withDependencies(manifestText, manifest, missingDependencies(project, manifest, home)),
    ".gitignore": withModulesIgnored(read(dir, ".gitignore") ?? ""),
  };
}

function parseManifest(text: string, file: string): ValueMap {
  try {
    const manifest: unknown = JSON.parse(text.replace(/^\uFEFF/, ""));
    if (isMap(manifest)) return manifest;
  } catch {
    // The message below serves both.
  }
  return refuse(file, "is not a JSON object; mend it, or remove it");
}

function withDependencies(text: string, manifest: ValueMap, dependencies: Record<string, string>): string {
  if (Object.keys(dependencies).length === 0) return text;
  const indent = /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  ";
  return `${JSON.stringify(merge(manifest, { dependencies }), null, indent)}\n`.replaceAll("\n", lineEnd(text));
}

function withModulesIgnored(text: string): string {
  if (/^\uFEFF?(\*\*)?\/?node_modules\/?\s*$/m.test(text)) return text;
  return [text, /[^\n]$/.test(text) ? lineEnd(text) : "", "node_modules", lineEnd(text)].join("");
}

const lineEnd = (text: string): string => (text.includes("\r\n") ? "\r\n" : "\n");

function read(dir: string, name: string): string | undefined {
  return isFile(join(dir, name)) ? readFileSync(join(dir, name), "utf8") : undefined;
}

function refuse(path: string, message: string): never {
  throw new ConfigError([{ path, message }]);
}
