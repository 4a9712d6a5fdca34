import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { exportLines, sandboxEnv } from "../../../cli/sandbox/environment";
import { defaultSandboxDir, layoutOf } from "../../../cli/sandbox/paths";

describe("sandbox environment", () => {
  const layout = layoutOf("/box");

  it("survives the shell, whatever a path holds", () => {
    const value = `it's "$HOME" \`pwd\` \\ ü\nnext`;
    const script = `${exportLines({ VALUE: value })}\nprintf %s "$VALUE"`;
    assert.equal(execFileSync("/bin/sh", ["-c", script], { encoding: "utf8" }), value);
  });

  it("puts the tools first on PATH, once", () => {
    assert.equal(sandboxEnv(layout, { binDirs: ["/tools"], offline: false }, "/bin:/tools").PATH, "/tools:/bin");
  });

  it("stops Pulumi from fetching plugins only where downloads were not to be had", () => {
    const setting = (offline: boolean): string | undefined =>
      sandboxEnv(layout, { binDirs: [], offline }).PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION;
    assert.deepEqual([setting(true), setting(false)], ["true", undefined]);
  });

  it("places the sandbox by the most specific variable", () => {
    assert.equal(defaultSandboxDir({ XDG_CACHE_HOME: "/x" }), "/x/slipway/sandbox");
    assert.equal(defaultSandboxDir({ XDG_CACHE_HOME: "/x", SLIPWAY_CACHE: "/c" }), "/c/sandbox");
    assert.equal(defaultSandboxDir({ SLIPWAY_CACHE: "/c", SLIPWAY_SANDBOX: "/s" }), "/s");
  });
});
