import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, realpathSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import gte from "semver/functions/gte";
import valid from "semver/functions/valid";
import { SandboxError } from "../error";
import { cacheEntry, linkOrCopy, shortHash } from "./cache";
import type { ToolContext } from "./context";
import { assertReachable, download, unpack } from "./download";
import { goEntry } from "./go";
import { findOnPath } from "./programs";
import { standaloneScripts, writeScripts } from "./scripts";
import { VERSIONS } from "./versions";
import type { Tool, Way } from "./ways";

const HOST = "pulumi-language-nodejs";
const DYNAMIC = "pulumi-resource-pulumi-nodejs";

/** The value is the folder that holds `pulumi`. */
export function pulumiTool(context: ToolContext): Tool<string> {
  return {
    title: "Pulumi",
    ways: { path: fromPath(context), download: fromRelease(context), registries: fromGoModules(context) },
  };
}

function fromPath(context: ToolContext): Way<string> {
  let problem = "PATH lacks pulumi.";
  return {
    origin: "PATH",
    find: () => {
      const pulumi = findOnPath(context, "pulumi");
      if (!pulumi) return undefined;
      const version = versionOf(context, pulumi);
      if (!version || !gte(version, VERSIONS.oldestPulumi)) {
        problem = `${pulumi} is ${version ?? "of no known version"}; ${VERSIONS.oldestPulumi} or later is needed.`;
      } else if (!findOnPath(context, HOST) && !existsSync(join(dirname(realpathSync(pulumi)), HOST))) {
        problem = `${pulumi} comes without ${HOST}.`;
      } else {
        return dirname(pulumi);
      }
      return undefined;
    },
    prepare: () => Promise.reject(new SandboxError(problem)),
  };
}

/** Remembered per binary, since starting Pulumi takes longer than all else in a warm run. */
function versionOf(context: ToolContext, pulumi: string): string | null {
  const { size, mtimeMs } = statSync(pulumi);
  const folder = join(context.cache, "pulumi-versions");
  const note = join(folder, shortHash(realpathSync(pulumi), `${size}`, `${mtimeMs}`));
  const remembered = existsSync(note) && valid(readFileSync(note, "utf8"));
  if (remembered) return remembered;

  const env = { ...context.env, PULUMI_HOME: folder, PULUMI_SKIP_UPDATE_CHECK: "true" };
  const version = valid(spawnSync(pulumi, ["version"], { env, encoding: "utf8", timeout: 30_000 }).stdout?.trim());
  if (version) {
    mkdirSync(folder, { recursive: true });
    writeFileSync(note, version);
  }
  return version;
}

/** The archive that `PulumiCommand.install` ends up with. That call takes no mirror, so we fetch and check it. */
function fromRelease(context: ToolContext): Way<string> {
  const version = VERSIONS.pulumi;
  const release = `${context.githubUrl}/pulumi/pulumi/releases/download/v${version}`;
  const checksums = `${release}/pulumi-${version}-checksums.txt`;
  const entry = cacheEntry(context, `pulumi-${version}`, async (staging) => {
    const url = `${release}/pulumi-v${version}-${context.platform}-${context.arch}.tar.gz`;
    const archive = await download(context, url, checksums);
    await unpack(archive, staging);
    rmSync(archive);
  });
  return {
    origin: "the official download",
    find: entry.find,
    prepare: () => assertReachable(context, checksums).then(() => entry),
  };
}

function fromGoModules(context: ToolContext): Way<string> {
  const cli = goEntry(context, {
    name: "pulumi",
    mainPackage: "github.com/pulumi/pulumi/pkg/v3/cmd/pulumi",
    stamp: `github.com/pulumi/pulumi/sdk/v3/go/common/version.Version=v${VERSIONS.pulumi}`,
    minutes: 6,
  });
  const host = goEntry(context, {
    name: HOST,
    mainPackage: `github.com/pulumi/pulumi/sdk/v3/nodejs/cmd/${HOST}`,
    minutes: 2,
  });
  // This host predates runtime options in Pulumi.yaml, and takes them as flags.
  const wrapper = standaloneScripts(
    HOST,
    [`flags=$(node "$here/host-flags.js") || exit`, `eval "set -- $flags \\"\\$@\\""`, `exec "$here/node-host" "$@"`],
    ["host-flags", "sdk", "shell"],
  );
  // The plugin of dynamic resources, which is part of the SDK.
  const dynamic = standaloneScripts(DYNAMIC, [`exec node "$here/dynamic-plugin.js" "$@"`], ["dynamic-plugin", "sdk"]);
  const scripts = { ...wrapper, ...dynamic };
  // Pulumi warns about a language host that is not beside its own binary.
  const name = `pulumi-built-${shortHash(cli.key, host.key, JSON.stringify(scripts))}`;
  const entry = cacheEntry(context, name, async (staging) => {
    linkOrCopy(join(await cli.install(), "pulumi"), join(staging, "pulumi"));
    linkOrCopy(join(await host.install(), HOST), join(staging, "node-host"));
    writeScripts(staging, scripts);
  });
  return {
    origin: "Go modules",
    find: entry.find,
    prepare: async () => ({ minutes: cli.minutesLeft() + host.minutesLeft(), install: entry.install }),
  };
}
