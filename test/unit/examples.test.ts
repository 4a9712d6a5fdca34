import assert from "node:assert/strict";
import { createRequire } from "node:module";
import { isSecretValue, revealed, underMocks } from "../support/mocks";

const load = createRequire(__filename);
const example = (name, options = {}) =>
  underMocks(() => load(`../../examples/${name}`), { config: { "test:context": "test" }, ...options });

describe("the examples, under mocks", () => {
  it("components.ts hands outputs of other resources to components, and the password only to a Secret", async () => {
    const resources = await example("components", {
      state: ({ type }) => (type.endsWith(":RandomId") ? { hex: "0a1b2c3d" } : {}),
    });
    const run = resources.named("Terraform/orders/database");
    const secret = resources.named("Secret/orders/login");

    const variables = revealed(resources.named("Secret/orders/database-inputs").inputs.data)["variables.json"];
    assert.deepEqual(JSON.parse(atob(variables)), { identifier: "orders-0a1b2c3d" });
    assert.doesNotMatch(JSON.stringify(run.inputs), /generated-password/);
    assert.equal(run.inputs.metadata.annotations["example.com/owner"], "orders");
    assert.ok(isSecretValue(secret.inputs.data) || isSecretValue(secret.inputs.data.password));
    assert.equal(atob(revealed(secret.inputs.data).password), "generated-password");
    assert.ok(resources.follows(run, resources.named("suffix")));
    assert.ok(resources.follows(run, resources.named("Release/flux-system/tofu-controller")));
    assert.ok(resources.follows(resources.named("orders", ":ConfigMap"), run));
  });

  it("cron-program.ts deploys a type of its own, with its secret by reference", async () => {
    const resources = await example("cron-program");
    const job = resources.named("CronJob/nightly/nightly");

    assert.deepEqual(job.inputs.spec.jobTemplate.spec.template.spec.containers[0].env, [
      { name: "FORMAT", value: "pdf" },
      { name: "TOKEN", valueFrom: { secretKeyRef: { name: "reports", key: "token" } } },
    ]);
    assert.ok(resources.follows(job, resources.named("Secret/nightly/reports")));
    assert.equal(resources.ofType("slipway:index:Cron").length, 1);
  });

  it("cron-type.ts reports its faults at their keys", async () => {
    load("../../examples/cron-type");
    const { Platform } = load("slipway");
    const job = { type: "cron", schedule: "@daily", image: "job:1" };
    const workloads = { ["x".repeat(53)]: job, b: { ...job, evn: {} } };
    await assert.rejects(
      underMocks(() => new Platform("jobs", { cluster: { type: "existing", context: "test" }, workloads })),
      { message: /^workloads\.b\.evn: unknown key; did you mean "env"\?\nworkloads\.x+: is over 52 characters/ },
    );
  });
});
