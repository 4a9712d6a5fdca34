import assert from "node:assert/strict";
import { POINTS, useFaultyStack } from "../support/faulty-stack";
import { assertNoCrash, changesIn, TestStack } from "../support/stack";

describe("plain `pulumi` under faults", function () {
  let project;
  const stack = useFaultyStack(this, 6, (cluster) => {
    project = new TestStack(cluster, "faults");
    return {
      stack: "organization/test/faults",
      async command(operation, config, ...flags) {
        await project.configure(config).init();
        if (operation === "destroy" && (await isReleaseGoneUnrecorded())) flags.push("--refresh");
        const unasked = operation === "preview" ? [] : ["--yes", "--skip-preview"];
        const args = [operation, ...unasked, "--non-interactive", "--stack", "faults", ...flags];
        return { program: "pulumi", args, cwd: project.folder };
      },
      changes: ({ output }) => changesIn(output),
    };
  });
  const { cluster, proxy, controller } = stack;

  /** A kill at another point may by chance fall just after Helm has finished, which only `--refresh` gets past. */
  async function isReleaseGoneUnrecorded() {
    const { resources = [] } = JSON.parse(await stack.pulumi("stack", "export")).deployment;
    const records = (await cluster.list("v1", "Secret")).map(({ metadata }) => metadata.labels?.name);
    return resources.some(({ type, inputs }) => type.endsWith(":Release") && !records.includes(inputs.name));
  }

  /** The API server stops as the run reaches the point, and starts again on the same data. */
  async function failAt(point, operation) {
    const { ended } = await stack.startUntil([point], operation);
    await controller.stop();
    await cluster.sandbox.stop();
    proxy.drop();
    await cluster.start(cluster.sandbox.dir);
    controller.start();
    const { code, output } = await ended;
    assert.notEqual(code, 0, output);
    assertNoCrash(output);
  }

  it("converges after `up` is killed at ten points, and keeps its passwords", async () => {
    await stack.kill("up", stack.seededPoints("up"));
    await stack.finish("up");
    await stack.assertWhole();
    await stack.assertSettled();
  });

  it("leaves a release that a kill left pending alone in a preview (Pulumi trap 12)", async () => {
    const config = stack.config();
    config.workloads.sealed.values.greeting = "changed";
    await stack.kill("up", [POINTS.applied("secrets/sealed-values-seen")], config);
    const before = proxy.writes.length;
    const { output } = await stack.finish("preview");
    assert.match(output, /workloads\.sealed: an interrupted run left its Helm release pending-upgrade/);
    assert.deepEqual(proxy.writes.slice(before), []);
  });

  it("refuses a second `up` while the first takes that upgrade back", async () => {
    const first = await stack.startUntil([POINTS.upgrading("sealed")], "up");
    const second = await (await stack.start("up")).ended;
    proxy.resume();
    const { code, output } = await first.ended;

    assert.notEqual(second.code, 0);
    assert.match(second.output, /the stack is currently locked .*`pulumi cancel`/);
    assert.equal(code, 0, output);
    await stack.assertWhole();
  });

  it("makes again what a killed `destroy` had deleted", async () => {
    await stack.kill("destroy", [POINTS.deleted("clusterroles/slipway-operator-terraform-operator")]);
    const { output } = await stack.finish("up");
    assert.match(output, /slipway-operator-terraform-operator has been deleted from the cluster/);
    await stack.assertWhole();
  });

  it("leaves only namespaces and CRDs after `destroy` is killed at ten points", async () => {
    await stack.kill("destroy", stack.seededPoints("destroy"));
    await stack.finish("destroy");
    await stack.assertGone();
  });

  it("converges after the API server stops midway through `up`", async () => {
    await failAt(POINTS.applied("secrets/sealed-values-seen"), "up");
    await stack.finish("up");
    await stack.assertWhole();
  });

  it("takes up a release that `destroy` had begun to uninstall when the API server stopped", async () => {
    await failAt(POINTS.deleted("secrets/sealed-values-seen"), "destroy");
    await stack.finish("up", stack.config(), "--refresh");
    await stack.assertWhole();
  });

  it("finishes with `--refresh` a `destroy` that was killed just after Helm had finished", async () => {
    await stack.kill("destroy", [await stack.uninstalled("open")]);
    assert.ok(await isReleaseGoneUnrecorded());
    await stack.finish("destroy");
    await stack.assertGone();
  });

  it("deletes what a killed `up` made but did not record, if the next config lacks it", async () => {
    const small = stack.config({ small: true });
    const larger = { ...small, workloads: { ...small.workloads, plain: stack.config().workloads.plain } };
    await stack.kill("up", [POINTS.applied("configmaps/plain-5")], larger);
    const { output } = await stack.finish("up", small);
    assert.match(output, /ConfigMap\/shop\/plain-5, interrupted while creating/);
    await stack.assertWhole({ small: true });
  });
});
