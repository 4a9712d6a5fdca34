import assert from "node:assert/strict";
import { judge } from "../../support/hooks";
import { Snapshot } from "../../../components/kube/readiness/snapshot";

const [TOFU, KUPTAN] = ["infra.contrib.fluxcd.io/v1alpha2", "run.terraform-operator.io/v1alpha1"];
const REQUESTED = { annotations: { "reconcile.fluxcd.io/requestedAt": "new" } };
const PLAN_TEXT = "~ token = marker";

const object = (spec, status, metadata = {}) => ({
  metadata: { name: "net", namespace: "infra", uid: "run", generation: 2, ...metadata },
  spec,
  status,
});
const ready = (status, reason = "Reason", message = "why", more = {}) => ({
  conditions: [{ type: "Ready", status, reason, message, observedGeneration: 2, ...more }],
});
const source = (status = {}, metadata = {}) =>
  object({}, { ...ready("True"), observedGeneration: 2, artifact: { revision: "r2" }, ...status }, metadata);
const failedAt = (lastTimestamp) => ({
  Event: [
    {
      metadata: { name: "e" },
      involvedObject: { uid: "run" },
      reason: "ReconciliationFailed",
      message: "denied",
      lastTimestamp,
    },
  ],
});

/** `others` are the cluster's objects by kind. */
async function said(apiVersion, live, others) {
  const cluster = new Snapshot({ listWhole: async ({ kind }) => others[kind] ?? [] });
  const ref = { apiVersion, kind: "Terraform", namespace: "infra", name: "net" };
  const { state, cause, next, log } = await judge({ ref, live, cluster, command: (verb) => verb.toUpperCase() });
  return [state, cause, next, log?.pod].filter(Boolean).join(" | ");
}

describe("a run on tofu-controller", () => {
  const managedFields = [{ time: "2026-01-01T10:00:00Z", fieldsV1: { "f:spec": {} } }];
  const run = (status, spec = {}, metadata = {}) =>
    object(
      { sourceRef: { kind: "GitRepository", name: "net" }, approvePlan: "auto", ...spec },
      status && { observedGeneration: 2, lastAttemptedRevision: "r2", lastPlannedGeneration: 2, ...status },
      { managedFields, ...metadata },
    );
  const [manual, pending] = [{ approvePlan: undefined }, { ...ready("True"), plan: { pending: "plan-a" } }];
  const failed = { ...ready("False", "TFExecPlanFailed"), reconciliationFailures: 1 };
  const retrying = { ...failed, ...ready("Unknown", "Progressing") };
  const drifted = ready("False", "DriftDetected", PLAN_TEXT);
  const [since, before] = [failedAt("2026-01-01T10:05:00Z"), failedAt("2026-01-01T09:55:00Z")];
  const from = (...args) => ({ GitRepository: [source(...args)] });
  const unpulled = (creationTimestamp) => {
    const containerStatuses = [{ state: { waiting: { reason: "ErrImagePull", message: "unauthorized" } } }];
    return { Pod: [{ metadata: { name: "net-tf-runner", creationTimestamp }, status: { containerStatuses } }] };
  };
  const starting = run({ ...ready("Unknown"), observedGeneration: -1 });
  const unfetched = ready("False", "GitOperationFailed", "no such ref");

  for (const [name, live, expected, others] of [
    ["is ready", run(ready("True")), /^ready$/],
    ["has no status", run(undefined), /^waiting \| its controller/],
    ["was ready before an edit", run({ ...ready("True"), observedGeneration: 1 }), /^waiting \| it has not run these/],
    ["was ready on an older revision", run({ ...ready("True"), lastAttemptedRevision: "r1" }), /^waiting .* on r2 yet/],
    ["was ready before a request", run(ready("True"), {}, REQUESTED), /^waiting/],
    ["has a source that is behind", run(ready("True")), /^waiting \| GitRepository/, from({ observedGeneration: 1 })],
    [
      "has a source that fails",
      run(ready("True")),
      /^failed \| GitRepository infra\/net: .*no such ref/,
      from(unfetched),
    ],
    ["has a source that failed with older credentials", run(ready("True")), /^waiting/, from(unfetched, REQUESTED)],
    ["cannot pull its runner", starting, /^failed .*unauthorized/, unpulled("2026-01-01T10:00:01Z")],
    ["could not pull an earlier runner", starting, /^waiting .*kubectl delete pod/, unpulled("2026-01-01T09:00:00Z")],
    ["has no source", run(ready("True")), /^failed .*it is missing/, { GitRepository: [] }],
    [
      "may not read its source",
      run({ ...ready("False", "AccessDenied"), observedGeneration: -1 }),
      /^failed \| AccessDenied/,
    ],
    ["is Ready with a plan pending", run(pending, manual), /^waiting \| plan-a awaits.*`APPROVE --plan plan-a`/],
    [
      "has a plan for older settings",
      run({ ...pending, lastPlannedGeneration: 1 }, manual),
      /^waiting \| its controller/,
    ],
    [
      "plans to destroy",
      run({ ...pending, plan: { pending: "a", isDestroyPlan: true } }, manual),
      /destroys everything/,
    ],
    ["has an approval left over", run(ready("True"), { approvePlan: "plan-a" }), /^failed \| .*left over/],
    ["is being applied", run(pending, { approvePlan: "plan-a" }), /^waiting \| plan-a is approved/],
    ["applies by itself", run({ ...pending, ...ready("Unknown", "Progressing") }), /^waiting \| Progressing: why$/],
    [
      "waits for another",
      run({ ...failed, ...ready("False", "DependencyNotReady") }),
      /^waiting \| DependencyNotReady/,
    ],
    ["has failed", run(failed), /^failed \| .*keeps retrying: TFExecPlanFailed: why \| mend the module/],
    ["is trying again", run(retrying), /^failed \| .*keeps retrying: denied/, since],
    ["is trying again, and has lost the error", run(retrying), /^failed .*no longer has the error/],
    ["failed before an edit", run({ ...failed, observedGeneration: 1 }), /^waiting/],
    ["failed before an edit, and then waited for another", run(retrying, { dependsOn: [{}] }), /^waiting/, before],
    [
      "has retries left",
      run(failed, { remediation: { retries: 3 } }),
      /^waiting \| it is retrying, up to 2 times: .*why/,
    ],
    [
      "has used its retries",
      run(retrying, { remediation: { retries: 1 } }),
      /^failed .*no retries left: denied/,
      since,
    ],
    ["has met a lock", run({ ...failed, lock: { pending: "1" } }), /^failed .*`RETRY --unlock`/],
    ["is repairing drift", run(drifted), /^waiting \| it is repairing drift$/],
    ["has drift to report", run(drifted, { approvePlan: "disable" }), /^waiting .*`drift: repair`/],
    ["has drift but no plan", run(drifted, manual), /^waiting .*`RETRY`/],
    ["shows drift between two failures", run({ ...failed, ...drifted }), /^failed .*denied/, since],
  ]) {
    it(`is explained when it ${name}`, async () => {
      const verdict = await said(TOFU, live, { ...from(), ...others });
      assert.match(verdict, expected);
      assert.ok(!verdict.includes(PLAN_TEXT));
    });
  }
});

describe("a run on terraform-operator", () => {
  const run = (runStatus, spec = {}, observedGeneration = 2) =>
    object(spec, { runStatus, currentRunId: "abc123", observedGeneration });
  const pod = (name, creationTimestamp) => ({
    metadata: { name, creationTimestamp, ownerReferences: [{ uid: "job" }] },
  });
  const job = (type) => ({
    Job: [{ metadata: { name: "net-abc123", uid: "job" }, status: { conditions: [{ type, status: "True" }] } }],
    Pod: [pod("second", "2026-01-02"), pod("first", "2026-01-01")],
  });
  const follower = run("WaitingForDependency", { dependsOn: [{ name: "net" }] });

  for (const [name, live, expected, others = {}] of [
    ["has completed", run("Completed"), /^ready$/],
    ["completed before an edit", run("Completed", {}, 1), /^waiting/],
    ["failed before an edit", run("Failed", {}, 1), /^waiting/, job("Failed")],
    ["is running", run("Running"), /^waiting .*`LOGS --follow`/],
    ["has failed", run("Failed"), /^failed .*`RETRY`.* \| second$/, job("Failed")],
    ["has failed before the operator has looked", run("Running"), /^failed/, job("Failed")],
    ["is called Failed while its Job retries", run("Failed", { retryLimit: 2 }), /^waiting .*retrying/, job("Other")],
    ["is called Failed though a retry succeeded", run("Failed", { retryLimit: 2 }), /^ready$/, job("Complete")],
    ["waits for a run", follower, /^waiting/, { Terraform: [run("Running")] }],
    ["waits for a run that has failed", follower, /^failed .*infra\/net/, { Terraform: [run("Failed")] }],
  ]) {
    it(`is explained when it ${name}`, async () => assert.match(await said(KUPTAN, live, others), expected));
  }
});
