import assert from "node:assert/strict";
import fc from "fast-check";
import { assertRefused, objectOf, planOf, stepOf, stepsOf, reordered } from "../../support/plan";
import { configOf, kuptan, planRun, SECRETS, specOf, tofu } from "../terraform/support";

const keysOf = (plan, kind) =>
  plan.units
    .filter((unit) => unit.kind === kind)
    .map(({ key }) => key)
    .sort();

describe("a plan", () => {
  it("makes a workload for each item of a list or map, unless it is disabled", () => {
    const plan = planOf({
      workloads: {
        "a-${each.key}": tofu({ forEach: ["x", 2] }),
        "b-${each.key}": tofu({ forEach: { on: true, off: false }, enabled: "${each.value}" }),
        "c-${each.value.name}": tofu({ forEach: [{ name: "y", size: 3 }], variables: { size: "${each.value.size}" } }),
        "d-${each.key}": tofu({ forEach: [] }),
      },
    });
    assert.deepEqual(keysOf(plan, "workload"), ["a-2", "a-x", "b-on", "c-y"]);
    assert.deepEqual(objectOf(plan, "Terraform/infra/c-y").spec.vars, [{ name: "size", value: 3 }]);
  });

  it("refuses a key that comes twice", () => {
    assertRefused(configOf(tofu({ forEach: [1, 2] })), /more than once/);
    assertRefused(configOf(tofu(), { "${each.key}": tofu({ forEach: ["run"] }) }), /gives the key "run", as/);
  });

  it("needs nothing for a disabled workload, and lets nothing depend on it", () => {
    const off = tofu({ enabled: false, variables: { a: "${vars.missing}" } });
    assert.deepEqual(planOf({ workloads: { off } }).units, []);
    assertRefused(configOf(tofu({ dependsOn: ["off"] }), { off }), /has `enabled: false`/);
  });

  it("infers operators and namespaces, and puts a secret only where it is used", () => {
    const env = { A: "${secrets.db.password}" };
    const plan = planRun(tofu({ env }), {
      second: tofu({ namespace: undefined, env }),
      third: kuptan({ namespace: "c" }),
    });
    assert.deepEqual(keysOf(plan, "operator"), ["flux", "terraform-operator", "tofu-controller"]);
    assert.deepEqual(keysOf(plan, "namespace"), ["c", "flux-system", "infra", "second", "terraform-operator"]);
    assert.deepEqual(
      stepsOf(plan)
        .map(({ id }) => id)
        .filter((id) => id.startsWith("Secret/")),
      ["Secret/infra/db", "Secret/second/db"],
    );
    assert.deepEqual(
      keysOf(planRun(tofu(), {}, { operators: { "tofu-controller": { install: false } } }), "operator"),
      ["tofu-controller"],
    );
  });

  it("reports a cycle as a path", () => {
    const workloads = {
      a: tofu({ dependsOn: ["b"], outputs: ["id"] }),
      b: tofu({ dependsOn: ["c"] }),
      c: tofu({ variables: { id: "${outputs.a.id}" } }),
    };
    assertRefused({ workloads }, /a -> b -> c -> a/);
  });

  it("patches by kind, and refuses a patch that meets nothing or renames", () => {
    const spec = specOf(tofu({ patches: { Terraform: { spec: { parallelism: 2, approvePlan: null } } } }));
    assert.deepEqual([spec.parallelism, "approvePlan" in spec, spec.interval], [2, false, "10m"]);
    assertRefused(configOf(tofu({ patches: { Teraform: {} } })), /did you mean "Terraform"/);
    assertRefused(configOf(tofu({ patches: { Terraform: { metadata: { name: "x" } } } })), /changes which object/);
  });

  it("takes charts and images from the mirror", () => {
    const mirror = { charts: "oci://m.example.com/charts", images: "m.example.com/c" };
    const plan = planRun(tofu({ runner: { image: "acme/runner:1" } }), {}, { mirror });
    assert.equal(stepOf(plan, "Release/flux-system/flux").chart.repository, mirror.charts);
    assert.equal(objectOf(plan, "Release/flux-system/flux").cli.image, "m.example.com/c/fluxcd/flux-cli");
    assert.equal(
      objectOf(plan, "Terraform/infra/run").spec.runnerPodTemplate.spec.image,
      "m.example.com/c/acme/runner:1",
    );
  });

  it("reports a workload's bad references beside its schema error", () => {
    const variables = { a: "${secrets.db.pasword}", b: "${outputs.net.idd}" };
    const workloads = {
      net: tofu({ outputs: { id: "id" } }),
      run: tofu({ aproval: 1, dependsOn: ["nett"], variables }),
    };
    assertRefused({ secrets: SECRETS, workloads }, [
      /aproval: unknown key/,
      /no workload "nett"/,
      /no key "pasword"/,
      /no output "idd"/,
    ]);
  });

  it("keeps its own output's name", () => assertRefused({ outputs: { workloads: 1 } }, /Slipway's own output/));

  it("does not depend on the order of keys", () => {
    const variables = {
      b: "${secrets.db.password}",
      a: { y: 1, x: [null] },
      c: "${outputs.net.id}",
      d: "x${outputs.net.ip}",
    };
    const env = { B: "1", A: "${secrets.theirs.a}" };
    const config = {
      secrets: SECRETS,
      workloads: {
        one: tofu({ variables, env }),
        two: kuptan({ variables, env }),
        net: kuptan({ outputs: { ip: "ip", id: "id" } }),
      },
    };
    const outline = (plan) => stepsOf(plan).map(({ id, after }) => [id, after, objectOf(plan, id)]);
    const expected = outline(planOf(config));
    const property = fc.property(fc.infiniteStream(fc.nat()), (numbers) =>
      assert.deepEqual(outline(planOf(reordered(config, () => numbers.next().value))), expected),
    );
    fc.assert(property, { seed: 3, numRuns: 20 });
  });
});
