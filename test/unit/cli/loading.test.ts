import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { stringify } from "yaml";
import { CLUSTER, folderOf } from "../../support/plan";

const run = { type: "terraform", module: { source: "git::https://example.com/modules.git//vpc?ref=v1.0.0" } };

describe("`check` of Terraform runs on an existing cluster", () => {
  it("loads no other command, workload type or cloud, and only the packages that it needs", () => {
    const folder = folderOf({
      "spy.cjs": 'process.on("exit", () => require("fs").writeSync(3, Object.keys(require.cache).join("\\n")));',
      "s.yaml": stringify({ config: { "slipway:cluster": CLUSTER, "slipway:workloads": { run } } }),
    });
    const args = ["--require", "./spy.cjs", join(__dirname, "../../../dist/cli/main.js"), "check", "s.yaml"];
    const options = { cwd: folder, encoding: "utf8", stdio: ["ignore", "pipe", "pipe", "pipe"] };
    const { status, stderr, output } = spawnSync(process.execPath, args, options);
    assert.equal(status, 0, stderr);
    const loaded = (pattern) => [...new Set([...output[3].matchAll(pattern)].map(([, name]) => name))].sort();

    assert.deepEqual(loaded(/node_modules\/([^/]+)/g), ["commander", "fastest-levenshtein", "yaml", "zod"]);
    assert.deepEqual(loaded(/dist\/cli\/([\w-]+)\.js/g), ["main", "output", "target"]);
    assert.deepEqual(loaded(/dist\/cli\/commands\/([\w-]+)/g), ["check"]);
    assert.deepEqual(loaded(/dist\/components\/(?:workloads|cluster)\/([\w-]+)\//g), ["terraform"]);
    assert.deepEqual(loaded(/dist\/stacks\/(?!load\/)(\w+\/[\w-]+)/g), ["automation/errors"]);
    assert.deepEqual(loaded(/dist\/stacks\/load\/templates\/([\w-]+)/g), ["substitute", "trace"]);
  });
});
