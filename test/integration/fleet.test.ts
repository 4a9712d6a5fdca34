import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "yaml";
import { run, TestCluster, useCluster } from "../support/cluster";
import { folderOf } from "../support/plan";
import { ROOT, SANDBOX } from "../support/stack";

const APP = `config:
  slipway:workloads:
    reports:
      type: manifests
      yaml: '{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {cluster: "\${cluster.name}"}}'
`;

describe("a fleet of three real API servers", function () {
  const staging = useCluster(this);
  const clusters = { staging, "prod-eu": new TestCluster(), "prod-us": new TestCluster() };
  const folder = folderOf({ "reports.yaml": APP });

  const write = (keys = Object.keys(clusters)) => {
    const member = (key) => ({
      wave: key === "staging" ? 1 : 2,
      cluster: { ...SANDBOX, kubeconfig: clusters[key].sandbox.kubeconfig },
    });
    const fleet = {
      name: "data",
      clusters: Object.fromEntries(keys.map((key) => [key, member(key)])),
      apps: { reports: { file: "reports.yaml" } },
    };
    writeFileSync(join(folder, "fleet.yaml"), stringify(fleet));
  };
  const slipway = (...args) =>
    run("node", [join(ROOT, "dist/cli/main.js"), "fleet", ...args, "fleet.yaml"], { cwd: folder, env: staging.env });
  const fleet = async (...args) => {
    const { code, stdout, output } = await slipway(...args, "--json");
    assert.match(stdout, /^\{/, output);
    const report = JSON.parse(stdout);
    return { ...report, code, states: report.clusters.map(({ cluster, state }) => `${cluster} ${state}`).join(", ") };
  };
  const settings = () =>
    Promise.all(
      Object.values(clusters).map(
        async (cluster) => (await cluster.get("v1", "ConfigMap", "reports/settings"))?.data.cluster,
      ),
    );

  before(async () => {
    for (const key of ["prod-eu", "prod-us"]) {
      await clusters[key].start();
      staging.beforeDown.push(() => clusters[key].sandbox.down());
    }
    write();
  });

  it("leaves the second wave untouched while the first wave's server is stopped", async () => {
    await staging.sandbox.stop();
    const { code, states, clusters: rows } = await fleet("up");
    await staging.start(staging.sandbox.dir);

    assert.deepEqual([code, states], [1, "staging failed, prod-eu skipped, prod-us skipped"]);
    assert.match(rows[0].error, /fleet\.yaml:\d+:\d+: cluster\.context: cannot reach/);
    assert.equal(await clusters["prod-eu"].get("v1", "Namespace", "reports"), undefined);
  });

  it("finishes on a rerun once it is back", async () => {
    assert.deepEqual((await fleet("up")).states, "staging done, prod-eu done, prod-us done");
    assert.deepEqual(await settings(), ["staging", "prod-eu", "prod-us"]);
  });

  it("finds an object edited with kubectl, and repairs it", async () => {
    await clusters["prod-us"].kubectl([
      "patch",
      "configmap",
      "settings",
      "--namespace",
      "reports",
      "--patch",
      '{"data":{"cluster":"edited"}}',
    ]);
    const { code, stdout } = await slipway("drift", "--only", "prod-eu,prod-us");
    assert.equal(code, 1);
    assert.match(
      stdout,
      /prod-eu +done +no changes\n +2 +prod-us +drifted +update 1\n\nprod-us differs in:\n +update +slipway\/ConfigMap\/reports\/settings/,
    );

    assert.equal((await fleet("up", "--only", "prod-us")).code, 0);
    assert.deepEqual(await settings(), ["staging", "prod-eu", "prod-us"]);
  });

  it("reports a cluster that was dropped from the file, and destroys it only by name", async () => {
    write(["staging", "prod-eu"]);
    const { code, dropped } = await fleet("destroy");
    assert.deepEqual([code, dropped, await settings()], [0, ["prod-us"], [undefined, undefined, "prod-us"]]);

    assert.equal((await fleet("destroy", "--only", "prod-us")).states, "prod-us done");
    assert.deepEqual(await settings(), [undefined, undefined, undefined]);
  });
});
