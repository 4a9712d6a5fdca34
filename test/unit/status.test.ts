import assert from "node:assert/strict";
import { describeStatus } from "../../cli/commands/status";
import { judgeObject } from "../../components/kube/readiness/objects";

const ref = (apiVersion, kind) => ({ apiVersion, kind, namespace: "infra", name: "net" });
const live = (status, spec = {}) => ({ metadata: { name: "net", generation: 2 }, spec, status });
const ready = (status, reason, more = {}) => ({
  conditions: [{ type: "Ready", status, reason, message: "why" }],
  ...more,
});
const said = ({ state, cause, next }) => [state, cause, next].filter(Boolean).join(" | ");

describe("slipway status", () => {
  const CUSTOM = ref("example.com/v1", "Thing");
  const DEPLOYMENT = ref("apps/v1", "Deployment");
  for (const [name, kind, object, expression, expected] of [
    ["a condition that holds", CUSTOM, live(ready("True")), "condition=Ready", /^ready$/],
    [
      "a condition that will pass",
      CUSTOM,
      live(ready("False", "DoesNotExist")),
      "condition=Ready",
      /^waiting \| DoesNotExist: why/,
    ],
    ["a fault in a condition", CUSTOM, live(ready("False", "KafkaError")), undefined, /^failed \| KafkaError: why/],
    [
      "a field's value",
      CUSTOM,
      live({ state: "Starting" }),
      "jsonpath={.status.state}=Running",
      /^waiting \| status.state is Starting/,
    ],
    ["a field's presence", CUSTOM, live({ id: "x" }), "jsonpath={.status.id}", /^ready$/],
    ["a list of expressions", CUSTOM, live(ready("True")), '["condition=Ready", "jsonpath={.status.id}"]', /^waiting/],
    ["an expression that it cannot read", CUSTOM, live({}), "jsonpath={.a[?(@.b)]}", /^unknown/],
    ["an object with nothing to wait for", CUSTOM, live(undefined), undefined, /^ready$/],
    [
      "a rollout behind old pods",
      DEPLOYMENT,
      live({ replicas: 2, availableReplicas: 1, updatedReplicas: 1 }),
      undefined,
      /^waiting \| old pods/,
    ],
    ["a Deployment scaled to nothing", DEPLOYMENT, live({}, { replicas: 0 }), undefined, /^ready$/],
    [
      "a failed Job",
      ref("batch/v1", "Job"),
      live({ conditions: [{ type: "Failed", status: "True" }] }),
      undefined,
      /^failed/,
    ],
    [
      "a load balancer without an address",
      ref("v1", "Service"),
      live({}, { type: "LoadBalancer" }),
      undefined,
      /^waiting/,
    ],
  ]) {
    it(`judges ${name}`, () => assert.match(said(judgeObject(kind, object, expression)), expected));
  }

  it("prints a controller's log as one plain line, and only the secrets that need attention", () => {
    const items = [
      { kind: "secret", name: "db", state: "ready" },
      {
        kind: "workload",
        name: "net",
        state: "failed",
        object: "Terraform a/net",
        cause: "\u001b[31m│ Error:\u001b[0m\n│ no",
        next: "mend it",
      },
    ];
    assert.deepEqual(describeStatus(items).split("\n"), [
      "  STATE   KIND      NAME  CAUSE",
      "  failed  workload  net   Terraform a/net: Error: no",
      "                          next: mend it",
    ]);
  });
});
