import { mkdirSync, readdirSync, realpathSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { SandboxError } from "../error";
import { withProgress } from "../progress";
import { cacheEntry, shortHash } from "./cache";
import { goArch, type ToolContext } from "./context";
import { assertReachable } from "./download";
import { goEntry } from "./go";
import { isUsersProgram, run } from "./programs";
import { standaloneScripts, writeScripts } from "./scripts";
import { type PluginName, pluginVersion } from "./versions";
import type { Tool, Way } from "./ways";

/** The name that Pulumi expects under `$PULUMI_HOME/plugins`. */
export function pluginFolder(name: PluginName): string {
  return `resource-${name}-v${pluginVersion(name)}`;
}

/** The value is the folder that holds the plugin's files. `pulumi` gives the program that downloads it. */
export function pluginTool(context: ToolContext, name: PluginName, pulumi: () => string): Tool<string> {
  return {
    title: `the ${name} plugin`,
    ways: {
      path: fromUsersPulumi(context, name),
      download: fromRelease(context, name, pulumi),
      registries: name === "kubernetes" ? kubernetesFromGoModules(context) : randomStandIn(context),
    },
  };
}

/** Links file by file, since Pulumi skips a plugin folder that is itself a link. */
export function linkPlugin(source: string, target: string): void {
  const files = readdirSync(source);
  mkdirSync(target, { recursive: true });
  if (realpathSync(source) === realpathSync(target)) return;
  for (const file of files) {
    // By rename, so that a running Pulumi never finds the plugin missing.
    const fresh = join(target, `${file}.new`);
    rmSync(fresh, { force: true });
    symlinkSync(join(source, file), fresh);
    renameSync(fresh, join(target, file));
  }
}

function fromUsersPulumi(context: ToolContext, name: PluginName): Way<string> {
  const home = context.env.PULUMI_HOME || join(context.env.HOME || homedir(), ".pulumi");
  const program = join(home, "plugins", pluginFolder(name), `pulumi-resource-${name}`);
  return {
    origin: "your Pulumi plugin folder",
    find: () => (isUsersProgram(context, program) ? dirname(realpathSync(program)) : undefined),
    prepare: () => Promise.reject(new SandboxError(`${dirname(program)} is not there.`)),
  };
}

function fromRelease(context: ToolContext, name: PluginName, pulumi: () => string): Way<string> {
  const version = pluginVersion(name);
  const server = `${context.githubUrl}/pulumi/pulumi-${name}/releases/download/v${version}`;
  const entry = cacheEntry(context, pluginFolder(name), async (staging) => {
    const home = join(staging, ".home");
    const env = { ...context.env, PULUMI_HOME: home, PULUMI_SKIP_UPDATE_CHECK: "true" };
    await withProgress(context.report, `Downloading the ${name} plugin ${version}`, () =>
      run(pulumi(), ["plugin", "install", "resource", name, version, "--server", server], { env, cwd: staging }),
    );
    const installed = join(home, "plugins", pluginFolder(name));
    for (const file of readdirSync(installed)) renameSync(join(installed, file), join(staging, file));
    rmSync(home, { recursive: true });
  });
  const archive = `${server}/pulumi-resource-${name}-v${version}-${context.platform}-${goArch(context)}.tar.gz`;
  return {
    origin: "the official download",
    find: entry.find,
    prepare: () => assertReachable(context, archive).then(() => entry),
  };
}

function kubernetesFromGoModules(context: ToolContext): Way<string> {
  const stamp = `main.version=${pluginVersion("kubernetes")}`;
  const entry = goEntry(context, { name: "pulumi-resource-kubernetes", mainPackage: ".", stamp, minutes: 11 });
  return {
    origin: "Go modules",
    find: entry.find,
    prepare: async () => ({ minutes: entry.minutesLeft(), install: entry.install }),
  };
}

function randomStandIn(context: ToolContext): Way<string> {
  const scripts = standaloneScripts(
    "pulumi-resource-random",
    [`exec node "$here/random-plugin.js" ${pluginVersion("random")} "$@"`],
    ["random-plugin", "random-provider", "sdk"],
  );
  const name = `random-stand-in-${shortHash(JSON.stringify(scripts))}`;
  const entry = cacheEntry(context, name, async (staging) => writeScripts(staging, scripts));
  return {
    origin: "Slipway's stand-in (not the official plugin; for the sandbox only)",
    find: entry.find,
    prepare: async () => ({ minutes: 0, install: entry.install }),
  };
}
