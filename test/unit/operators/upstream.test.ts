import assert from "node:assert/strict";
import { isMap, valueAt } from "../../../components/core/config/values";
import { assertRefused, objectOf, planOf, stepOf } from "../../support/plan";
import { assertAsUpstream, CRDS, upstreamYaml } from "../../support/upstream";

const install = (name, settings = {}) => ({ operators: { [name]: { install: true, ...settings } } });
const leavesOf = (value, path = []) =>
  isMap(value) ? Object.entries(value).flatMap(([key, item]) => leavesOf(item, [...path, key])) : [[path, value]];

function assertSameFields(ours, theirs, path) {
  assert.equal(ours.type, theirs.type, path);
  if (ours["x-kubernetes-preserve-unknown-fields"]) return;
  const shape = ({ properties = {}, required = [] }) => ({
    path,
    keys: Object.keys(properties).sort(),
    required: [...required].sort(),
  });
  assert.deepEqual(shape(ours), shape(theirs));
  for (const [key, schema] of Object.entries(ours.properties ?? {}))
    assertSameFields(schema, theirs.properties[key], `${path}.${key}`);
  if (theirs.items) assertSameFields(ours.items, theirs.items, `${path}[]`);
}

describe("operators against upstream", () => {
  it("has upstream's fields in its own terraform-operator CRD, which is only a fallback", async () => {
    const plan = planOf(install("terraform-operator", { method: "manifests" }));
    const id = "CustomResourceDefinition/terraforms.run.terraform-operator.io";
    const ours = objectOf(plan, id).spec;
    const head = ({ group, scope, names, versions }) => [
      group,
      scope,
      names,
      versions.map(({ name, served, storage, subresources }) => [name, served, storage, subresources]),
    ];
    await assertAsUpstream(CRDS.kuptan, ours, async () => {
      const theirs = (await upstreamYaml(CRDS.kuptan)).spec;
      assert.deepEqual(head(ours), head(theirs));
      assertSameFields(ours.versions[0].schema.openAPIV3Schema, theirs.versions[0].schema.openAPIV3Schema, "");
    });
    assert.equal(stepOf(plan, id).ownership, "fallback");
  });

  for (const [name, namespace] of Object.entries({
    flux: "flux-system",
    "tofu-controller": "flux-system",
    "terraform-operator": "terraform-operator",
  })) {
    const id = `Release/${namespace}/${name}`;

    it(`pins the chart of ${name}`, async () => {
      const chart = await upstreamYaml(`${name}/Chart.yaml`);
      const ours = stepOf(planOf(install(name)), id).chart;
      assert.deepEqual([ours.name, ours.version], [chart.name, chart.version]);
    });

    it(`sets only values that ${name} has, and its own images`, async () => {
      const theirs = await upstreamYaml(`${name}/values.yaml`);
      const plan = planOf(install(name));
      for (const [path, value] of [...leavesOf(objectOf(plan, id)), ...leavesOf(stepOf(plan, id).crdValues)]) {
        // A node selector's keys are free.
        const known = valueAt(theirs, path[0] === "nodeSelector" ? path.slice(0, 1) : path);
        assert.notEqual(known, undefined, path.join("."));
        if (path.includes("image")) assert.equal(value, known, path.join("."));
      }
    });
  }

  it("runs the chart's images without the chart", async () => {
    const { appVersion } = await upstreamYaml("terraform-operator/Chart.yaml");
    const { image, terraformRunner } = await upstreamYaml("terraform-operator/values.yaml");
    const plan = planOf(install("terraform-operator", { method: "manifests" }));
    const [container] = objectOf(plan, "Deployment/terraform-operator/terraform-operator").spec.template.spec
      .containers;
    assert.equal(container.image, `${image.registry}/${image.repository}:${appVersion}`);
    const { registry, repository, tag } = terraformRunner.image;
    assert.deepEqual(
      container.env.slice(0, 3).map(({ value }) => value),
      [registry, repository, tag],
    );
  });

  it("refuses values and methods that would break an operator", () => {
    assertRefused(install("terraform-operator", { values: { replicas: 2 } }), /elects no leader/);
    assertRefused(install("flux", { values: { installCRDs: true } }), /is set by Slipway/);
    assertRefused(install("flux", { method: "manifests" }), /has only a chart/);
    assertRefused(install("tofu-controler"), /did you mean "tofu-controller"/);
  });
});
