import assert from "node:assert/strict";
import fc from "fast-check";
import { catalog } from "../../components/catalog";
import { ApiError } from "../../components/kube/api";
import { examine } from "../../components/kube/readiness/examine";
import { explain } from "../../components/kube/readiness/explain";
import { FailureTracker } from "../../components/kube/readiness/failure-tracker";
import { redactor } from "../../components/kube/readiness/redact";
import { Snapshot } from "../../components/kube/readiness/snapshot";

const NOW = Date.parse("2030-01-01T00:00:00Z");
const ago = (seconds) => new Date(NOW - seconds * 1000).toISOString();

/** A cluster that has these objects. Each one's UID is its name. */
function clusterOf(objects, more = {}) {
  const all = objects.map((one) => ({
    ...one,
    metadata: { uid: one.metadata?.name, namespace: "ns", ...one.metadata },
  }));
  return new Snapshot({
    now: () => NOW,
    listWhole: async ({ kind }) => all.filter((one) => one.kind === kind),
    get: async ({ kind, name }) => all.find((one) => one.kind === kind && one.metadata.name === name),
    ...more,
  });
}
const examined = (cluster, { apiVersion = "apps/v1", kind, metadata }) =>
  examine(
    cluster,
    { apiVersion, kind, namespace: "ns", name: metadata.name },
    { command: String, hooks: catalog.hooksFor() },
  );
async function said(object, ...others) {
  const { state, cause, next } = await examined(clusterOf([object, ...others]), object);
  return [state, cause, next].filter(Boolean).join(" | ");
}

const REVISION = "deployment.kubernetes.io/revision";
const deployment = (availableReplicas) => ({
  kind: "Deployment",
  metadata: { name: "web", generation: 2, annotations: { [REVISION]: "2" } },
  status: { observedGeneration: 2, replicas: 1, updatedReplicas: 1, availableReplicas },
});
const replicaSet = (revision) => ({
  kind: "ReplicaSet",
  metadata: { name: `set-${revision}`, annotations: { [REVISION]: revision }, ownerReferences: [{ uid: "web" }] },
});
const pod = (owner, container, { labels = {}, spec = {}, status = {} } = {}) => ({
  kind: "Pod",
  metadata: { name: `${owner}-a`, ownerReferences: [{ uid: owner }], labels },
  spec: { containers: [{ name: "main" }], ...spec },
  status: { phase: "Running", containerStatuses: [{ name: "main", ...container }], ...status },
});
const ended = (lasted) => ({ terminated: { exitCode: 1, startedAt: ago(900 + lasted), finishedAt: ago(900) } });
const running = (seconds) => ({ running: { startedAt: ago(seconds) } });
const UNPULLED = { state: { waiting: { reason: "ImagePullBackOff", message: "no such image" } } };

describe("readiness", () => {
  describe("of a Deployment", () => {
    const withPod = (available, container) => said(deployment(available), replicaSet("2"), pod("set-2", container));

    it("is failed in every phase of a crash loop", async () => {
      const loop = { restartCount: 4, lastState: ended(20) };
      for (const [available, phase] of [
        [0, { state: { waiting: { reason: "CrashLoopBackOff" } } }],
        [0, { state: running(1) }],
        [1, { state: running(19), ready: true }],
        [0, { state: ended(20) }],
      ])
        assert.match(await withPod(available, { ...loop, ...phase }), /^failed \| pod set-2-a: CrashLoopBackOff: /);
    });

    it("is ready again once its container has run for longer than before", async () => {
      assert.equal(
        await withPod(1, { restartCount: 4, lastState: ended(20), state: running(30), ready: true }),
        "ready",
      );
    });

    it("is not failed by one restart after a long run", async () => {
      assert.equal(
        await withPod(1, { restartCount: 1, lastState: ended(86400), state: running(5), ready: true }),
        "ready",
      );
    });

    it("waits a moment for a container that nothing probes", async () => {
      assert.match(await withPod(1, { state: running(1), ready: true }), /^waiting .* has just started/);
    });

    it("does not count the pods of an earlier version", async () => {
      const old = [replicaSet("1"), pod("set-1", UNPULLED)];
      assert.equal(await said(deployment(0), replicaSet("2"), ...old), "waiting | 0 of 1 pods are ready");
    });

    it("fails for a volume whose Secret is missing, while the pod has not started", async () => {
      const event = { kind: "Event", involvedObject: { uid: "set-2-a" }, reason: "FailedMount", lastTimestamp: ago(1) };
      const objects = (status) => [
        replicaSet("2"),
        pod("set-2", {}, { status: { conditions: [{ type: "PodReadyToStartContainers", status }] } }),
        { ...event, message: 'secret "tls" not found' },
      ];
      assert.match(await said(deployment(0), ...objects("False")), /^failed \| FailedMount: secret "tls" not found/);
      assert.match(await said(deployment(0), ...objects("True")), /^waiting/);
    });
  });

  describe("of a StatefulSet", () => {
    const set = (updateStrategy, status) => ({
      kind: "StatefulSet",
      metadata: { name: "db", generation: 2 },
      spec: { replicas: 3, updateStrategy },
      status: { observedGeneration: 2, readyReplicas: 3, currentRevision: "a", updateRevision: "b", ...status },
    });
    const from = (partition) => ({ type: "RollingUpdate", rollingUpdate: { partition } });

    for (const [name, object, expected] of [
      ["in mid-rollout", set(from(0), { updatedReplicas: 1 }), /^waiting \| 1 of 3 pods are updated/],
      ["rolled out up to its partition", set(from(2), { updatedReplicas: 1 }), /^ready$/],
      ["whose revision is not yet current", set({ type: "RollingUpdate" }, { updatedReplicas: 3 }), /^waiting/],
      ["that is updated by hand", set({ type: "OnDelete" }, {}), /^ready$/],
      ["that its controller has not seen", set(from(0), { updatedReplicas: 3, observedGeneration: 1 }), /^waiting/],
    ])
      it(`judges one ${name}`, async () => assert.match(await said(object), expected));

    it("names the broken pod that keeps a mended version from rolling out", async () => {
      const stuck = pod("db", UNPULLED, { labels: { "controller-revision-hash": "a" } });
      assert.match(await said(set(from(0), { readyReplicas: 2 }), stuck), /^failed .*`kubectl delete pod db-a /);
    });
  });

  describe("of a Job", () => {
    const failed = pod("job", { state: ended(1) }, { spec: { restartPolicy: "Never" }, status: { phase: "Failed" } });
    const job = (backoffLimit, count) => ({
      apiVersion: "batch/v1",
      kind: "Job",
      metadata: { name: "job" },
      spec: { backoffLimit },
      status: { failed: count },
    });
    for (const [limit, count, expected] of [
      [0, 1, /^failed .*exited with code 1/],
      [6, 2, /^waiting .*tries again/],
      [6, 3, /^failed \| it has failed 3 times/],
      [20, 5, /^waiting/],
    ])
      it(`judges ${count} failures of ${limit + 1} allowed`, async () =>
        assert.match(await said(job(limit, count), failed), expected));
  });

  it("takes a claim for ready if its class waits for a pod", async () => {
    const claim = {
      apiVersion: "v1",
      kind: "PersistentVolumeClaim",
      metadata: { name: "a" },
      spec: { storageClassName: "c" },
    };
    const withMode = (volumeBindingMode) =>
      said(claim, { kind: "StorageClass", metadata: { name: "c" }, volumeBindingMode });
    assert.equal(await withMode("WaitForFirstConsumer"), "ready");
    assert.match(await withMode("Immediate"), /^waiting/);
  });

  describe("giving up", () => {
    const crash = (failed, isRunning = false) => ({
      object: "a",
      state: "failed",
      grace: 25,
      awaitsOthers: true,
      tries: { failed, isRunning },
    });
    const outcomes = (...steps) => {
      const tracker = new FailureTracker();
      return steps.map(([time, finding, othersStart = false]) => {
        const { final, overdue } = tracker.update([finding], { time, othersStart, othersApply: false });
        return final ? "final" : overdue ? "overdue" : "-";
      });
    };

    it("lets a failure stand for its grace, which starts again if it heals", () => {
      const [failed, waiting] = [
        { object: "a", state: "failed", grace: 20 },
        { object: "a", state: "waiting" },
      ];
      assert.deepEqual(outcomes([0, failed], [15, waiting], [16, failed], [35, failed], [36, failed]), [
        "-",
        "-",
        "-",
        "-",
        "final",
      ]);
    });

    it("gives a crash loop one more try after the others have started, and lets that try end", () => {
      assert.deepEqual(
        outcomes([0, crash(2)], [60, crash(4), true], [61, crash(4)], [70, crash(4, true)], [72, crash(5)]),
        ["-", "overdue", "overdue", "overdue", "final"],
      );
    });
  });

  describe("hiding secrets", () => {
    it("leaves no form of any secret, wherever it stands", () => {
      const secret = fc
        .string({ unit: "binary", minLength: 4 })
        .filter((one) => !/[[\]]/.test(one) && !"secret".includes(one));
      const form = fc.constantFrom(
        (one) => one,
        (one) => Buffer.from(one).toString("base64"),
        (one) => JSON.stringify(one).slice(1, -1),
        encodeURIComponent,
      );
      fc.assert(
        fc.property(fc.array(secret, { minLength: 1 }), form, fc.string(), (secrets, shown, around) => {
          const hidden = redactor(secrets)(secrets.map(shown).join(around));
          for (const one of secrets) assert.ok(!hidden.includes(shown(one)));
        }),
        { seed: 12, numRuns: 300 },
      );
    });

    it("hides secrets that overlap, one line of a key, and a password inside JSON", () => {
      const hide = redactor(["abcdef", "defghi", "first line\nsecond line\n", '{"auths":{"password":"inner-9"}}']);
      assert.equal(hide("abcdefghi, second line, inner-9, kept"), "[secret], [secret], [secret], kept");
    });

    it("quotes the last warning, but none whose reason a type lists in `secretEvents`", async () => {
      const warning = (reason, message, seconds) => ({
        kind: "Event",
        involvedObject: { uid: "web" },
        reason,
        message,
        lastTimestamp: ago(seconds),
      });
      const events = [warning("Slow", "it is slow", 20), warning("DriftDetected", "~ token = marker", 10)];
      const cluster = clusterOf([deployment(0), ...events.map((one) => ({ ...one, metadata: { name: one.reason } }))]);
      const { cause } = await explain(cluster, await examined(cluster, deployment(0)));
      assert.equal(cause, "0 of 1 pods are ready; last warning: Slow: it is slow");
    });

    it("shows no log to an account that may not read the Secrets", async () => {
      const finding = { state: "failed", cause: "x", ref: { namespace: "ns" }, log: { namespace: "ns", pod: "a" } };
      const log = async () => "uses hunter22\n";
      const secret = { kind: "Secret", data: { a: btoa("hunter22") } };
      assert.deepEqual((await explain(clusterOf([secret], { log }), finding)).lines, ["uses [secret]"]);
      const listWhole = () => Promise.reject(new ApiError("forbidden", 403));
      assert.equal((await explain(clusterOf([], { log, listWhole }), finding)).lines, undefined);
    });
  });
});
