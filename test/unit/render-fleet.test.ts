import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { parse, stringify } from "yaml";
import { readFleet } from "../../stacks/fleet/file";
import { planMembers } from "../../stacks/fleet/member";
import { renderFleet } from "../../cli/commands/fleet/render";
import { planFile } from "../../stacks/load";
import { render } from "../../cli/render";
import { writeFolder } from "../../cli/render/write";
import { homeOf } from "../../stacks/load";
import { folderOf } from "../support/plan";

const yaml = "{ apiVersion: v1, kind: ConfigMap, metadata: { name: a }, data: { cluster: '${cluster.name}' } }";
const SETTINGS = { settings: { type: "manifests", yaml } };
const member = (wave, context) => ({ wave, cluster: { type: "existing", context } });

function rendered(tool, workloads = SETTINGS, repository = { url: "https://git.example.com/a.git" }) {
  const dir = folderOf({
    ".git/HEAD": "",
    "Pulumi.yaml": "name: platform\nmain: dist/program.js",
    "app.yaml": stringify({ config: { "slipway:workloads": workloads } }),
    "fleet.yaml": stringify({
      name: "data",
      parallel: 3,
      clusters: { eu: member(10, "eu"), us: member(10, "us"), staging: member(2, "staging") },
      apps: { app: { file: "app.yaml" } },
    }),
  });
  const [fleet, out] = [readFleet(join(dir, "fleet.yaml")), join(dir, "out")];
  const result = renderFleet(fleet, { tool, out, repository });
  const under = (start, kind) =>
    [...result.files]
      .filter(([path]) => path.startsWith(start) && path.endsWith(".yaml"))
      .map(([, text]) => parse(text))
      .filter((object) => object.kind === kind && object.metadata);
  return { ...result, fleet, out, under };
}

describe("fleet render", () => {
  it("has the operator's project use the templates and modules of the fleet's own", () => {
    const { files, fleet, out } = rendered("pulumi-operator");
    writeFolder(out, files, { owner: "test" });
    assert.equal(homeOf(join(out, "Pulumi.eu.yaml")), homeOf(fleet.file));
  });

  it("has a Flux hub apply each cluster's folder after the wave before", () => {
    const { under, files } = rendered("flux");
    assert.equal(under("clusters/eu/", "ConfigMap")[0].data.cluster, "eu");
    const hub = [...under("hub/", "Kustomization"), ...under("kustomization.", "Kustomization")];
    const before = (name) =>
      (hub.find((one) => one.metadata.name === name).spec.dependsOn ?? []).flatMap((one) => [
        one.name,
        ...before(one.name),
      ]);
    const staging = under("hub/staging/", "Kustomization").map(({ metadata }) => metadata.name);
    assert.equal(under("hub/eu/", "Kustomization").length, 2);
    for (const { metadata, spec } of under("hub/eu/", "Kustomization")) {
      assert.equal(spec.kubeConfig.secretRef.name, "eu-kubeconfig");
      assert.deepEqual(
        staging.filter((name) => !before(metadata.name).includes(name)),
        [],
      );
      assert.doesNotMatch(before(metadata.name).join(), /data\.us\./);
    }
    for (const { spec } of hub)
      assert.ok(files.has(`${spec.path.replace("./out/", "")}/kustomization.yaml`), spec.path);
  });

  it("gives Argo CD an Application for each cluster, and a step for each wave", () => {
    const { spec } = rendered("argocd").under("", "ApplicationSet")[0];
    assert.deepEqual(
      spec.generators[0].list.elements.map(({ cluster, step, spec }) => [cluster, step, spec.source.path]),
      [
        ["staging", "2.0", "out/clusters/staging"],
        ["eu", "10.0", "out/clusters/eu"],
        ["us", "10.0", "out/clusters/us"],
      ],
    );
    const steps = spec.strategy.rollingSync.steps.map((step) => [...step.matchExpressions[0].values, step.maxUpdate]);
    assert.deepEqual(steps, [
      ["2.0", 3],
      ["10.0", 3],
    ]);
    assert.equal(spec.syncPolicy.preserveResourcesOnDeletion, true);
  });

  it("keeps a chart's Application out of the cluster's folder, where no Argo CD would see it", () => {
    const web = { type: "helm", chart: "oci://r.example.com/web", version: "1.0.0" };
    const { under } = rendered("argocd", { web, settings: { ...SETTINGS.settings, dependsOn: ["web"] } });
    assert.deepEqual(under("", "Application"), []);
    const parts = under("", "ApplicationSet")[0].spec.generators[0].list.elements.filter(
      ({ cluster }) => cluster === "eu",
    );
    assert.deepEqual(parts.at(-2).spec.destination, { namespace: "web" });
    assert.match(parts.at(-1).spec.source.path, /^out\/clusters\/eu\/manifests.settings/);
    assert.notEqual(parts.at(-1).step, parts.at(-2).step);
  });

  it("gives the operator Stacks that deploy what `fleet up` does, and that destroy nothing when deleted", () => {
    const { under, files, fleet, out } = rendered("pulumi-operator");
    const [staging, eu] = under("", "Stack").map(({ spec }) => spec);
    assert.deepEqual([staging.prerequisites, eu.prerequisites], [undefined, [{ name: "staging" }]]);
    assert.deepEqual([eu.repoDir, eu.destroyOnFinalize], ["out", false]);
    assert.match(files.get("index.js"), /"\.\/\.\.\/dist\/program\.js"/);
    writeFolder(out, files, { owner: "data" });
    const file = join(out, `Pulumi.${eu.stack}.yaml`);
    writeFileSync(file, stringify({ config: eu.config }));
    assert.deepEqual(render(planFile(file)), render(planMembers(fleet).plans.get("eu")));
  });

  it("lists a missing repository as a stand-in", () => {
    assert.deepEqual(rendered("argocd").standIns, []);
    assert.match(rendered("argocd", SETTINGS, {}).standIns.join(), /or give --repository/);
  });
});
