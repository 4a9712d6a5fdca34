// What `up` waits for, with the tests playing the controllers. test/live/pods.test.ts has the real ones.
import assert from "node:assert/strict";
import { join } from "node:path";
import { stringify } from "yaml";
import { ConfigError, destroy } from "../../dist/stacks/automation";
import { definitionOf, testChart } from "../support/chart";
import { useCluster } from "../support/cluster";
import { readyStatus, useController } from "../support/controller";
import { assertNoCrash, ROOT, SANDBOX, TestStack } from "../support/stack";

const WAITING = { ...SANDBOX, wait: true };
const manifests = (...objects) => ({ type: "manifests", yaml: objects.map((one) => stringify(one)).join("---\n") });
const thing = (name, outcome, annotations = {}) => ({
  apiVersion: "example.com/v1",
  kind: "Thing",
  metadata: { name, annotations },
  spec: { outcome },
});
const settings = { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "settings" } };
const awaited = { "pulumi.com/waitFor": "condition=Ready" };

describe("readiness", function () {
  const cluster = useCluster(this);
  useController(cluster, [
    {
      apiVersion: "example.com/v1",
      kind: "Thing",
      reconcile(object) {
        const status = { ...readyStatus(object), address: "10.1.2.3" };
        const { outcome } = object.spec;
        if (outcome === "ready") return status;
        const [ready] = status.conditions;
        const stalled = { ...ready, type: "Stalled", reason: "Refused", message: `cannot use ${outcome}` };
        const slow = { ...ready, status: "False", reason: "Starting", message: "one moment" };
        return { ...status, conditions: outcome === "slow" ? [slow] : [slow, stalled] };
      },
    },
  ]);
  before(async () => {
    const crd = definitionOf("Thing");
    const schema = { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } };
    Object.assign(crd.spec.versions[0], { schema, subresources: { status: {} } });
    await cluster.apply(crd);
  });

  describe("of custom resources", () => {
    const stack = new TestStack(cluster, "things");
    const config = (first, second, third = "ready") => ({
      cluster: WAITING,
      secrets: { key: { namespaces: ["first"], data: { value: "marker-5e1d" } } },
      workloads: {
        first: manifests(thing("a", first, awaited)),
        follower: { ...manifests(settings), dependsOn: ["first"] },
        unordered: manifests(thing("b", second)),
        slow: manifests(thing("c", third, { ...awaited, "pulumi.com/timeoutSeconds": "3" })),
      },
    });
    const FAULTS = [
      /workloads.first: Thing first\/a: Refused: cannot use \[secret\]/,
      /workloads.unordered: Thing unordered\/b: Refused: cannot use that/,
      /workloads.slow: Thing slow\/c is not ready after 3 s: Starting: one moment/,
    ];

    it("reports each failure and timeout with its cause, and holds back only what follows it", async () => {
      const output = await stack.configure(config("marker-5e1d", "that", "slow")).refused(...FAULTS);
      assert.doesNotMatch(output.replaceAll(/outcome.*/g, ""), /marker-5e1d/);
      assert.equal(await cluster.get("v1", "ConfigMap", "follower/settings"), undefined);
    });

    it("fails again though nothing has changed", () => stack.refused(...FAULTS));

    it("does not take the old failure for the new spec's", async () => {
      await stack.configure(config("ready", "ready")).up();
      assert.ok(await cluster.get("v1", "ConfigMap", "follower/settings"));
    });

    it("makes an object again that someone has deleted, and waits for it", async () => {
      await cluster.api("DELETE", "/apis/example.com/v1/namespaces/first/things/a");
      assert.deepEqual(await stack.up(), { update: 1 });
      assert.equal((await cluster.get("example.com/v1", "Thing", "first/a")).status.conditions[0].status, "True");
    });
  });

  it("gives a program an object's status once it is ready, and orders its own resources after that", async () => {
    const program = `
      const { Cluster, Manifests } = require(${JSON.stringify(join(ROOT, "dist/components"))});
      const k8s = require("@pulumi/kubernetes");
      const cluster = new Cluster("own", ${JSON.stringify(WAITING)});
      const { nodes } = new Manifests("own", { cluster, yaml: ${JSON.stringify(stringify(thing("a", "ready", awaited)))} });
      const node = nodes["Thing/own/a"];
      const metadata = { name: "after", namespace: "own" };
      new k8s.core.v1.ConfigMap("after", { metadata, data: { address: node.status.address } }, { provider: cluster.provider });`;
    await new TestStack(cluster, "own", { "index.js": program }).configure({}).up();
    assert.deepEqual((await cluster.get("v1", "ConfigMap", "own/after")).data, { address: "10.1.2.3" });
  });

  // Every test of a refusal relies on this check, which knows a crash by the SDK's wording.
  it("tells a crash from a refusal, although the program prints no stack trace", async () => {
    const program = `require(${JSON.stringify(join(ROOT, "dist/stacks/lean-runtime"))}); null.name;`;
    const { output } = await new TestStack(cluster, "crash", { "index.js": program }).try("preview");
    assert.match(output, /TypeError/);
    assert.throws(() => assertNoCrash(output), assert.AssertionError);
  });

  it("leaves out hooks that need a pod in a sandbox without a node, says so, and can upgrade and remove the chart", async () => {
    const hook = stringify({
      apiVersion: "batch/v1",
      kind: "Job",
      metadata: { name: "migrate", annotations: { "helm.sh/hook": "pre-install,pre-upgrade,pre-delete" } },
      spec: { template: { spec: { restartPolicy: "Never", containers: [{ name: "a", image: "example.com/a:1" }] } } },
    });
    const chart = await testChart({ name: "hooked", files: { "templates/hook.yaml": hook } });
    const stack = new TestStack(cluster, "hooked");
    const withValues = (values) =>
      stack.configure({ workloads: { app: { type: "helm", chart, values, timeout: "20s" } } });
    assert.match(
      (await withValues({ a: 1 }).up()).output,
      /no node to run Job migrate, so the chart's hooks are left out/,
    );
    assert.deepEqual(await withValues({ a: 2 }).up(), { update: 1 });
    await stack.destroy();
    assert.deepEqual(await cluster.list("batch/v1", "Job", "app"), []);
  });

  describe("of an operator that another stack needs", () => {
    const NAME = "terraform-operator";
    const OPERATOR = ["apps/v1", "Deployment", `${NAME}/${NAME}`];
    const NEEDED = /the stack test\.borrower has Terraform infra\/net and 1 more/;
    const owner = new TestStack(cluster, "owner");
    const borrower = new TestStack(cluster, "borrower");
    const kept = { kept: manifests(settings) };
    const net = {
      type: "terraform",
      engine: NAME,
      namespace: "infra",
      terraformVersion: "1.10.5",
      module: { source: "git::https://example.com/modules.git?ref=v1" },
    };
    const inChart = {
      apiVersion: "run.terraform-operator.io/v1alpha1",
      kind: "Terraform",
      metadata: { name: "packaged" },
      spec: { terraformVersion: "1.10.5", module: net.module },
    };
    let chart;
    before(
      async () => (chart = await testChart({ name: "runs", files: { "templates/run.yaml": stringify(inChart) } })),
    );
    const borrowing = (cluster) => ({
      cluster,
      operators: { [NAME]: { install: false } },
      workloads: { net, packaged: { type: "helm", namespace: "infra", chart } },
    });
    const urns = async () => (await owner.state()).map(({ urn }) => urn).sort();

    it("refuses to destroy its stack, by plain Pulumi and by the library, and deletes nothing", async () => {
      cluster.env.SLIPWAY_PACKAGE = ROOT;
      await owner.configure({ operators: { [NAME]: { install: true, method: "manifests" } }, workloads: kept }).up();
      await borrower.configure(borrowing(SANDBOX)).up();
      const before = await urns();
      const { code, output } = await owner.try("destroy", "--yes", "--skip-preview");
      assert.notEqual(code, 0);
      assert.match(output, NEEDED);
      assertNoCrash(output);
      await assert.rejects(destroy({ project: "test", stack: "owner", env: cluster.env }), (error) => {
        assert.ok(error instanceof ConfigError, error);
        return NEEDED.test(error.message);
      });
      assert.deepEqual(await urns(), before);
    });

    it("refuses an `up` that no longer needs it", async () => {
      await owner.configure({ workloads: kept }).refused(/operators.terraform-operator: would be removed/, NEEDED);
      assert.ok(await cluster.get(...OPERATOR));
    });

    it("removes it on purpose, after which the other stack's `status` and `up` say that it is gone", async () => {
      const { output } = await owner.configure({ operators: { [NAME]: { install: false } }, workloads: kept }).up();
      assert.match(output, NEEDED);
      assert.equal(await cluster.get(...OPERATOR), undefined);
      await cluster.api("PATCH", "/apis/run.terraform-operator.io/v1alpha1/namespaces/infra/terraforms/net/status", {
        status: { runStatus: "Completed", observedGeneration: 1, currentRunId: "a" },
      });
      const status = await borrower.status();
      assert.match(status[NAME].cause, /has been removed from this cluster/);
      assert.deepEqual([status[NAME].state, status.net.state], ["failed", "failed"]);
      await borrower.configure(borrowing(WAITING)).refused(/operators.terraform-operator.install: .*has been removed/);
    });
  });
});
