import assert from "node:assert/strict";
import { describeStatus } from "../../cli/status";
import { judgeObject } from "../../components/readiness/objects";
import { terraformJudges } from "../../components/readiness/kinds/terraform";

const ref = (apiVersion, kind) => ({ apiVersion, kind, namespace: "infra", name: "net" });
const live = (status, spec = {}) => ({ metadata: { name: "net", generation: 2 }, spec, status });
const ready = (status, reason, more = {}) => ({
  conditions: [{ type: "Ready", status, reason, message: "why" }],
  ...more,
});
const judgeRun = (ref, live, approve) =>
  terraformJudges[`${ref.kind}.${ref.apiVersion.split("/")[0]}`]?.({ ref, live, command: () => approve });
const said = ({ state, cause, next }) => [state, cause, next].filter(Boolean).join(" | ");

describe("slipway status", () => {
  const pending = { plan: { pending: "plan-a" }, lastPlannedGeneration: 2 };
  const auto = { approvePlan: "auto" };
  for (const [name, run, expected] of [
    ["is ready", live(ready("True"), auto), /^ready$/],
    ["has no status", live(undefined), /^waiting \| its controller/],
    ["was ready before an edit", live(ready("True", "", { observedGeneration: 1 })), /^waiting \| its controller/],
    [
      "is Ready with a plan pending (T11)",
      live(ready("True", "", pending)),
      /^waiting \| plan-a awaits.*`APPROVE --plan plan-a`/,
    ],
    ["has a plan for older settings", live({ ...pending, lastPlannedGeneration: 1 }), /^waiting \| its controller/],
    ["plans to destroy", live({ plan: { pending: "plan-a", isDestroyPlan: true } }), /destroys everything/],
    ["has an approval left over (T11)", live(ready("True"), { approvePlan: "plan-a" }), /^failed \| .*left over/],
    ["is being applied", live(pending, { approvePlan: "plan-a" }), /^waiting \| plan-a is approved/],
    ["applies by itself", live(ready("Unknown", "Progressing", pending), auto), /^waiting \| Progressing: why$/],
    ["waits for another", live(ready("False", "DependencyNotReady"), auto), /^waiting \| DependencyNotReady/],
    [
      "cannot fetch its source",
      live(ready("False", "ArtifactFailed"), auto),
      /^failed \| ArtifactFailed: why \| check `module`/,
    ],
    ["has drift to report", live(ready("False", "DriftDetected"), { approvePlan: "disable" }), /`drift: repair`/],
    [
      "gave up",
      live({ conditions: [...ready("False", "X").conditions, { type: "Stalled", status: "True" }] }, auto),
      /^failed.*`retries`/,
    ],
  ]) {
    it(`explains a tofu-controller run that ${name}`, () => {
      assert.match(said(judgeRun(ref("infra.contrib.fluxcd.io/v1alpha2", "Terraform"), run, "APPROVE")), expected);
    });
  }

  it("names the Job's log for terraform-operator, which gives no message", () => {
    const judge = (runStatus) =>
      said(
        judgeRun(
          ref("run.terraform-operator.io/v1alpha1", "Terraform"),
          live({ runStatus, currentRunId: "abc123" }),
          "",
        ),
      );
    assert.match(judge("Failed"), /^failed .*`kubectl logs --namespace infra job\/net-abc123`/);
    assert.match(judge("Running"), /^waiting/);
    assert.equal(judge("Completed"), "ready");
  });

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
