import assert from "node:assert/strict";
import { assertRefused, objectOf, planOf, precedes, stepOf } from "../../support/plan";
import { configOf, GIT, kuptan, planRun, specOf, tofu } from "./support";

describe("the source of a run on tofu-controller", () => {
  const sourceOf = (settings) => specOf(tofu(settings)).sourceRef.name;

  it("has a new name for whatever changes its content, and only for that", () => {
    const others = [
      { module: { source: GIT.replace("v1.0.0", "v2.0.0") } },
      { module: { source: GIT.replace("modules", "fork") } },
      { module: { source: GIT, checkout: ["shared"] } },
      { patches: { GitRepository: { spec: { ref: { tag: "v3" } } } } },
    ];
    assert.equal(new Set([{}, ...others].map(sourceOf)).size, 5);
    assert.equal(sourceOf({ interval: "1h", variables: { a: 1 } }), sourceOf({}));
  });

  it("is fetched before the run's variable files change, and may go though the run is protected", () => {
    const plan = planRun(tofu({ variables: { a: null }, protect: true }));
    const id = `GitRepository/infra/${sourceOf({})}`;
    assert.ok(precedes(plan, id, "Secret/infra/run-files"));
    assert.equal(stepOf(plan, id).protect, false);
    assert.deepEqual(objectOf(plan, id).spec, objectOf(plan, "GitRepository/infra/run").spec);
  });
});

describe("a run's timeout", () => {
  it("bounds its destruction though `up` does not wait for it", () => {
    const plan = planRun(tofu({ approval: "manual", onDelete: "destroy", timeout: "2h" }));
    assert.equal(objectOf(plan, "Terraform/infra/run").metadata.annotations["pulumi.com/timeoutSeconds"], "7200");
  });
});

describe("the outputs of a run with `destroy: true`", () => {
  it("are refused to another workload, on both engines", () => {
    const app = { type: "helm", chart: "oci://example.com/app", version: "1.0.0", values: { a: "${outputs.run.id}" } };
    for (const run of [tofu, kuptan]) {
      const config = configOf(run({ destroy: true, outputs: ["id"] }), { app });
      assertRefused(config, /workloads\.run\.destroy: leaves no outputs, but workloads\.app reads one/);
    }
  });
});

describe("a runner's pull secret", () => {
  const login = { type: "kubernetes.io/dockerconfigjson", data: { ".dockerconfigjson": "{}" } };
  const secrets = { a: login, b: login, opaque: { data: login.data } };
  const pulling = (pullSecret) => ({ runner: { pullSecret } });

  it("goes to an account of the run's own on tofu-controller, before the run", () => {
    const plan = planOf({ secrets, workloads: { run: tofu(pulling("a")) } });
    const { serviceAccountName, runnerPodTemplate } = objectOf(plan, "Terraform/infra/run").spec;
    assert.deepEqual([serviceAccountName, runnerPodTemplate.spec], ["run-runner", undefined]);
    assert.deepEqual(objectOf(plan, "ServiceAccount/infra/run-runner").imagePullSecrets, [{ name: "a" }]);
    assert.ok(precedes(plan, "Secret/infra/a", "Terraform/infra/run"));
  });

  it("joins those of the namespace's other runs on terraform-operator", () => {
    const workloads = { one: kuptan(pulling("b")), two: kuptan(pulling("a")), three: kuptan(pulling("b")) };
    const { imagePullSecrets } = objectOf(planOf({ secrets, workloads }), "ServiceAccount/infra/terraform-runner");
    assert.deepEqual(imagePullSecrets, [{ name: "a" }, { name: "b" }]);
  });

  it("must have the type that the kubelet reads", () => {
    assertRefused({ secrets, workloads: { run: tofu(pulling("opaque")) } }, /runner\.pullSecret: .*dockerconfigjson/);
  });
});

describe("the account that tofu-controller's chart binds to every Secret", () => {
  const accountWith = (values) =>
    objectOf(
      planRun(tofu(), {}, { operators: { "tofu-controller": { values } } }),
      "Release/flux-system/tofu-controller",
    ).runner.serviceAccount;

  it("is the controller's own, whatever its name, and no runner's is made", () => {
    for (const [values, name] of [
      [{}, "tofu-controller"],
      [{ nameOverride: "x" }, "tofu-controller-x"],
      [{ fullnameOverride: "x" }, "x"],
      [{ serviceAccount: { name: "y" } }, "y"],
    ])
      assert.deepEqual(accountWith(values), { allowedNamespaces: [], create: false, name });
  });

  it("stays for someone who asks for it", () => {
    assert.deepEqual(accountWith({ runner: { serviceAccount: { create: true } } }), {
      allowedNamespaces: [],
      create: true,
    });
  });
});
