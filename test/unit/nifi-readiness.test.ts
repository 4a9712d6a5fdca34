import assert from "node:assert/strict";
import { judge } from "../support/hooks";
import { obstaclesOf } from "../../components/operators/nifikop/cluster-readiness";
import { removeObstacles } from "../../components/workloads/nifi/after-apply";
import { Snapshot } from "../../components/kube/readiness/snapshot";
import { clusterOf } from "../support/nifi";

const [BEFORE, EDITED, AFTER] = ["2020", "2021", "2022"].map((year) => `${year}-01-01T00:00:00Z`);
const managedFields = [{ time: EDITED, fieldsV1: { "f:spec": {} } }];
const digestOf = (spec) => spec.externalServices[0].metadata.annotations["slipway/spec"];

/** A cluster with these objects, by kind. */
const apiWith = (objects) => ({
  now: Date.now,
  listWhole: async ({ kind }) => objects[kind] ?? [],
  get: async ({ kind, name }) => objects[kind]?.find(({ metadata }) => metadata.name === name),
});
const verdictOn = (kind, live, objects = {}) => {
  const ref = { apiVersion: "nifi.konpyutaika.com/v1", kind, namespace: "data", name: live.metadata.name };
  return judge({ ref, live, cluster: new Snapshot(apiWith(objects)) });
};

describe("a NiFi's readiness", () => {
  const spec = clusterOf();
  const node = {
    configurationState: "ConfigInSync",
    podIsReady: true,
    gracefulActionState: { actionState: "GracefulUpscaleSucceeded" },
  };
  const nifi = (nodesState = { 0: node }) => ({
    metadata: { name: "ingest", namespace: "data", managedFields },
    spec,
    status: { state: "ClusterRunning", nodesState },
  });
  const pod = (metadata = {}, status = { conditions: [{ type: "Ready", status: "True" }] }) => ({
    metadata: { name: "ingest-0-nodeabc", labels: { nodeId: "0" }, creationTimestamp: AFTER, ...metadata },
    status,
  });
  const around = (Pod = [pod()], digest = digestOf(spec)) => ({
    Service: [{ metadata: { name: "ingest", annotations: { "slipway/spec": digest } } }],
    Pod,
  });
  const stateOf = async (...args) => (await verdictOn("NifiCluster", ...args)).state;

  it("has a digest that follows every setting and patch, and is not on the pods", () => {
    const patches = { NifiCluster: { spec: { oneNifiNodePerNode: true } } };
    const specs = [{}, { heap: "1500Mi" }, { nodes: 2 }, { patches }].map((settings) => clusterOf(settings));
    assert.equal(new Set(specs.map(digestOf)).size, 4);
    assert.deepEqual(Object.keys(spec.pod.annotations), ["slipway/revision"]);
  });

  it("does not take an old `ClusterRunning` for the new spec's", async () => {
    assert.equal(await stateOf(nifi(), around()), "ready");
    assert.equal(await stateOf(nifi(), around([pod()], "earlier")), "waiting");
    assert.equal(await stateOf(nifi(), around([pod({ deletionTimestamp: AFTER })])), "waiting");
    assert.equal(await stateOf(nifi(), around([])), "waiting");
    assert.equal(await stateOf(nifi({ 0: { ...node, configurationState: "ConfigOutOfSync" } }), around()), "waiting");
    assert.equal(await stateOf(nifi({ 0: node, 1: node }), around()), "waiting");
  });

  it("fails for a node that has exited or keeps being replaced, with its log", async () => {
    const exited = pod({}, { containerStatuses: [{ name: "nifi", state: { terminated: { exitCode: 1 } } }] });
    const { cause, log } = await verdictOn("NifiCluster", nifi(), around([exited]));
    assert.deepEqual([cause, log.pod], ["node 0 has exited with code 1", "ingest-0-nodeabc"]);
    const young = around([pod({ creationTimestamp: new Date().toISOString() }, {})]);
    const starts = (lastTimestamp) =>
      [..."abc"].map((end) => ({ involvedObject: { name: `ingest-0-node${end}` }, lastTimestamp }));
    assert.equal(await stateOf(nifi(), { ...young, Event: starts(AFTER) }), "failed");
    assert.equal(await stateOf(nifi(), { ...young, Event: starts(BEFORE) }), "waiting");
  });

  it("takes only a pod that never started and is older than the spec for an obstacle", async () => {
    const count = async (creationTimestamp, phase) =>
      (await obstaclesOf(apiWith(around([pod({ creationTimestamp }, { phase })], "earlier")), nifi())).length;
    assert.deepEqual(
      await Promise.all([count(BEFORE, "Pending"), count(BEFORE, "Running"), count(AFTER, "Pending")]),
      [1, 0, 0],
    );
  });

  it("deletes a stuck pod's successor too, if NiFiKop made it from the old spec", async () => {
    const deletedWith = async (digestAfter) => {
      const pending = (name, creationTimestamp) => [pod({ name, creationTimestamp }, { phase: "Pending" })];
      const objects = { ...around(pending("first", BEFORE), "earlier"), NifiCluster: [nifi()] };
      const deleted = [];
      let clock = 0;
      const api = {
        ...apiWith(objects),
        now: () => (clock += 12_000),
        async delete({ name }) {
          deleted.push(name);
          Object.assign(objects, around(pending("second", AFTER), digestAfter));
        },
      };
      await removeObstacles(api, { kind: "NifiCluster", namespace: "data", name: "ingest" });
      return deleted;
    };
    assert.deepEqual(await deletedWith("earlier"), ["first", "second"]);
    assert.deepEqual(await deletedWith(digestOf(spec)), ["first"]);
  });

  it("takes only NiFiKop's own old Secret, which no Certificate uses, for an obstacle", async () => {
    const count = async (metadata, Certificate = []) => {
      const own = { name: "ingest-controller", creationTimestamp: BEFORE, managedFields: [{ manager: "manager" }] };
      const Secret = [{ metadata: { ...own, ...metadata }, data: { password: "eA==" } }];
      return (await obstaclesOf(apiWith({ ...around(), Secret, Certificate }), nifi())).length;
    };
    assert.equal(await count({}), 1);
    assert.equal(await count({ managedFields: [{ manager: "kubectl" }] }), 0);
    assert.equal(await count({ creationTimestamp: AFTER }), 0);
    assert.equal(await count({}, [{ spec: { secretName: "ingest-controller" } }]), 0);
  });
});

describe("the readiness of what lives in a NiFi", () => {
  const content = (status, labels = { nifiCluster: "ingest.data" }, spec = {}) => ({
    metadata: { name: "one", uid: "uid", labels, managedFields },
    spec: { clusterRef: { name: "ingest" }, ...spec },
    status,
  });
  const stateOf = async (...args) => (await verdictOn(...args)).state;

  it("needs an id and NiFiKop's label, unless NiFiKop is done with the flow for good", async () => {
    for (const kind of ["NifiUser", "NifiUserGroup", "NifiRegistryClient", "NifiParameterContext"]) {
      assert.equal(await stateOf(kind, content({ id: "a" })), "ready");
      assert.equal(await stateOf(kind, content({ id: "a" }, {})), "waiting");
    }
    const flow = (state, ...rest) => stateOf("NifiDataflow", content({ processGroupID: "a", state }, ...rest));
    assert.equal(await flow("OutOfSync"), "waiting");
    assert.equal(await flow("Ran", {}, { syncMode: "once" }), "ready");
    assert.equal(await flow("Created", {}, { syncMode: "never" }), "ready");
  });

  it("waits for a changed Secret, and fails with NiFi's reason for a refused update", async () => {
    const status = { id: "a", latestSecretsResourceVersion: [{ name: "s", resourceVersion: "1" }] };
    const at = (resourceVersion) => ({ Secret: [{ metadata: { name: "s", resourceVersion } }] });
    assert.equal(await stateOf("NifiParameterContext", content(status), at("1")), "ready");
    assert.equal(await stateOf("NifiParameterContext", content(status), at("2")), "waiting");
    const refused = content({ id: "a", latestUpdateRequest: { complete: true, failureReason: "no" } }, {});
    assert.equal((await verdictOn("NifiParameterContext", refused)).cause, "NiFi refused: no");
  });

  it("fails for an event about this spec alone", async () => {
    const after = (event) => {
      const Event = [{ metadata: { name: "e" }, involvedObject: { uid: "uid" }, lastTimestamp: AFTER, ...event }];
      return stateOf("NifiRegistryClient", content(undefined, {}), { Event });
    };
    assert.equal(await after({ reason: "SynchronizingFailed" }), "failed");
    assert.equal(await after({ reason: "SynchronizingFailed", lastTimestamp: BEFORE }), "waiting");
    assert.equal(await after({ reason: "Creating", count: 3 }), "failed");
    assert.equal(await after({ reason: "Creating" }), "waiting");
  });
});
