import assert from "node:assert/strict";
import { UNRECORDED, wasInterrupted } from "../../components/kube/interrupted-release";
import { releaseMarker } from "../../components/core/plan/charts";

const markerRef = releaseMarker({ namespace: "shop", name: "app" });

function judged({
  status = "pending-upgrade",
  writer = "pulumi-kubernetes",
  stack = "a.dev",
  platform = "p",
  notes = {},
}) {
  const managedFields = [
    { manager: "pulumi-kubernetes", fieldsV1: { "f:metadata": { "f:labels": { "f:owner": {} } } } },
    { manager: writer, fieldsV1: { "f:metadata": { "f:labels": { "f:status": {} } } } },
  ];
  const annotations = { "slipway/urn": `urn::${platform}/ConfigMap/shop/${markerRef.name}`, ...notes };
  const marker = stack ? { name: markerRef.name, labels: { "slipway/stack": stack }, annotations } : undefined;
  return wasInterrupted(
    { record: { name: "v1", labels: { status }, managedFields }, marker, markerRef },
    { label: "a.dev", platform: "p" },
  );
}

describe("which Helm release a rerun takes up", () => {
  it("takes one that its own run left under way, or finished but unrecorded", () => {
    for (const status of ["pending-install", "pending-upgrade", "pending-rollback", "uninstalling"])
      assert.equal(judged({ status }), true, status);
    assert.equal(judged({ status: "deployed", notes: { [UNRECORDED]: "true" } }), true);
  });

  it("takes one whose recovery was itself killed", () => {
    assert.equal(judged({ status: "failed", writer: "slipway-recovery", notes: { [UNRECORDED]: "true" } }), true);
  });

  it("leaves a finished one whose marker has no notes, as an earlier Slipway made it", () => {
    for (const status of ["deployed", "failed"]) assert.equal(judged({ status }), false, status);
  });

  it("leaves one that `helm` wrote last, or whose marker is missing or another's", () => {
    for (const other of [{ writer: "helm" }, { stack: "" }, { stack: "a.prod" }, { platform: "q" }])
      assert.equal(judged({ ...other, notes: { [UNRECORDED]: "true" } }), false, JSON.stringify(other));
  });
});
