import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { run, useCluster } from "../support/cluster";
import { folderOf } from "../support/plan";
import { ROOT } from "../support/stack";

describe("npm start", function () {
  const cluster = useCluster(this);
  const stackFile = () => readFileSync(join(ROOT, "Pulumi.dev.yaml"), "utf8");
  const start = async () => {
    const env = { ...process.env, SLIPWAY_SANDBOX: cluster.sandbox.dir };
    const { code, output } = await run("node", [join(ROOT, "dist/cli/start.js")], { env });
    assert.equal(code, 0, output);
    return output;
  };

  it("deploys the dev stack, says what exists and what to try, and leaves the stack file as it was", async () => {
    const before = stackFile();
    assert.match(await start(), /\d+ created.*operator +terraform-operator.*no nodes.*Try next/s);
    const runs = await cluster.list("run.terraform-operator.io/v1alpha1", "Terraform", "demo");
    assert.deepEqual(
      runs.map(({ metadata }) => metadata.name),
      ["database", "network"],
    );
    assert.match((await cluster.secret("demo/database")).password, /^\w{32}$/);
    assert.equal(stackFile(), before);
  });

  it("reports no changes the second time", async () => {
    assert.match(await start(), /Resources:\n +\d+ unchanged\n/);
  });

  it("reaches nothing but the sandbox, whatever the shell's context is", async () => {
    const renamed = readFileSync(cluster.sandbox.kubeconfig, "utf8").replaceAll("slipway-sandbox", "production");
    const env = { ...cluster.env, KUBECONFIG: join(folderOf({ config: renamed }), "config") };
    const { code, output } = await run("pulumi", ["preview", "--stack", "dev"], { cwd: ROOT, env });
    assert.notEqual(code, 0);
    assert.match(
      output,
      /Pulumi\.dev\.yaml:\d+:\d+: cluster\.context: there is no context "slipway-sandbox".*slipway sandbox up/,
    );
  });
});
