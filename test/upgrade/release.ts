// The last release, built from this repository's history into the tool cache.
import assert from "node:assert/strict";
import { join } from "node:path";
import { cacheEntry } from "../../cli/sandbox/tools/cache";
import { toolContext } from "../../cli/sandbox/tools/context";
import { run } from "../support/cluster";

const COMMIT = "4fe5aedc926c717bc14a8b90a9004808afe6bcf6";
export const RELEASE = COMMIT.slice(0, 7);
/** The time to allow for the first build, most of which is `npm ci`. */
export const BUILD_MS = 10 * 60_000;

/** The release let this chart make an account that could read every Secret. An upgrade takes it away. */
export const TOFU_REVISION = "tofu-controller.v2";

const release = cacheEntry(toolContext(), `release-${RELEASE}`, async (staging) => {
  const must = async (cwd: string, program: string, args: string[], fix = "") => {
    const { code, output } = await run(program, args, { cwd });
    assert.equal(code, 0, `Cannot build the release ${RELEASE}, as ${program} failed. ${fix}\n${output}`);
  };
  const archive = join(staging, "source.tar");
  const fix = "This test needs a Git clone with that commit; in a shallow one, run `git fetch --unshallow`.";
  await must(join(__dirname, "..", ".."), "git", ["archive", "--output", archive, COMMIT], fix);
  await must(staging, "tar", ["-xf", archive]);
  await must(staging, "npm", ["ci", "--omit=dev", "--ignore-scripts", "--prefer-offline", "--no-audit", "--no-fund"]);
  // The release's types were checked when it was made. Reading those of the clouds' SDKs is most of a build.
  const quickly = ["--noCheck", "--noResolve", "--declaration", "false", "--incremental", "false"];
  await must(staging, process.execPath, [
    "node_modules/typescript/bin/tsc",
    ...quickly,
    "--tsBuildInfoFile",
    "null",
    "--types",
    "null",
  ]);
});

/** The folder of the built release, with the dependencies of its own lock file. */
export const builtRelease = () => release.install();
