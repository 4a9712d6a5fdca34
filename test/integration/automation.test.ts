import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import * as pulumi from "@pulumi/pulumi";
// The program that these start is the compiled one.
import {
  CancelledError,
  ConfigError,
  deploy,
  DeploymentError,
  destroy,
  drift,
  preview,
  StackLockedError,
} from "../../dist/stacks/automation";
import { TestCluster, useCluster } from "../support/cluster";
import { folderOf } from "../support/plan";
import { SANDBOX } from "../support/stack";

const MARKER = "marker-automation-$${x}-${vars.y}";
const NOTHING = { create: 0, update: 0, replace: 0, delete: 0 };

const settings = (data, more = {}) => ({
  type: "manifests",
  yaml: JSON.stringify({ apiVersion: "v1", kind: "ConfigMap", metadata: { name: "settings" }, data }),
  ...more,
});

describe("slipway/automation", function () {
  const cluster = useCluster(this);
  const { PATH } = process.env;
  const on = (stack, config = {}, more = {}) => ({
    project: "flows",
    stack,
    env: cluster.sandbox.env,
    config: { cluster: SANDBOX, workloads: { [stack]: settings({ team: stack }) }, ...config },
    ...more,
  });
  const failure = (promise) =>
    promise.then(
      () => assert.fail("it succeeded"),
      (error) => error,
    );
  const changed = ({ changes: { same, ...rest } }) => rest;

  before(() => void (process.env.PATH = cluster.env.PATH));
  after(() => void (process.env.PATH = PATH));

  it("leaves four correct stacks after five calls at once, one of them invalid", async () => {
    const teams = ["a", "b", "c", "d"];
    const invalid = on("e", { workloads: { e: { type: "manifest" } } });
    const results = await Promise.allSettled([...teams.map((team) => deploy(on(team))), deploy(invalid)]);

    const { reason } = results.pop();
    assert.ok(reason instanceof ConfigError);
    assert.deepEqual(
      reason.problems.map(({ path }) => path),
      ["workloads.e.type"],
    );
    for (const [index, team] of teams.entries()) {
      assert.deepEqual(results[index].value?.outputs ?? results[index].reason, {
        workloads: { [team]: { namespace: team, secrets: [] } },
      });
      const { data, metadata } = await cluster.get("v1", "ConfigMap", `${team}/settings`);
      assert.deepEqual([data.team, metadata.labels["slipway/stack"]], [team, `flows.${team}`]);
    }
  });

  it("gives what the cluster refuses as typed errors, which touch no other call", async () => {
    const [taken, rejected, fine] = await Promise.all([
      failure(deploy(on("f", { workloads: { a: settings({}) } }))),
      failure(deploy(on("g", { workloads: { g: settings({ "no spaces": "x" }) } }))),
      deploy(on("b")),
    ]);
    assert.ok(taken instanceof ConfigError, taken);
    assert.match(taken.problems[0].message, /belongs to the stack flows\.a/);
    assert.ok(rejected instanceof DeploymentError, rejected);
    assert.match(rejected.causes[0], /^slipway\/ConfigMap\/g\/settings: .*no spaces/);
    assert.deepEqual(changed(fine), NOTHING);
  });

  it("takes a config past 128 KiB, files, secrets and the caller's own types, and reports progress", async () => {
    const directory = folderOf({
      "shared.yaml": "config:\n  slipway:vars: {size: 3}\n",
      "gadget.js": `const { registerWorkload, workloadSchema } = require(${JSON.stringify(require.resolve("../../dist/components"))});
        registerWorkload({ name: "account", component: "Account", schema: workloadSchema, plan({ name, namespace }, context) {
          context.add({ apiVersion: "v1", kind: "ServiceAccount", metadata: { name, namespace } });
          return { summary: "" };
        } });`,
    });
    const events = [];
    const config = {
      include: "shared.yaml",
      secrets: { api: { namespaces: ["a"], data: { token: pulumi.secret(MARKER) } } },
      outputs: { token: "${secrets.api.token}", size: "${vars.size}" },
      workloads: { a: settings({ big: "x".repeat(300_000) }), robot: { type: "account", namespace: "a" } },
    };
    const options = on("a", config, { directory, register: ["./gadget.js"], onEvent: (event) => events.push(event) });

    assert.equal((await preview(options)).changes.update, 1);
    assert.equal(await cluster.secret("a/api"), undefined);
    const { outputs, secretOutputs, changes } = await deploy(options);

    assert.deepEqual([outputs.token, outputs.size, secretOutputs, changes.update], [MARKER, 3, ["token"], 1]);
    assert.equal((await cluster.get("v1", "ConfigMap", "a/settings")).data.big.length, 300_000);
    assert.ok(await cluster.get("v1", "ServiceAccount", "a/robot"));
    assert.ok(
      events.some(
        ({ event, operation, name }) => `${event} ${operation} ${name}` === "finished create slipway/Secret/a/api",
      ),
    );
    const backend = new URL(cluster.env.PULUMI_BACKEND_URL).pathname;
    const stored = readdirSync(backend, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
    const all =
      JSON.stringify(events) + stored.map((entry) => readFileSync(join(entry.parentPath, entry.name), "utf8")).join();
    assert.ok(all.includes("slipway/Secret/a/api") && !all.includes("marker-automation"));
  });

  it("finds drift without mending it, and mends it with `refresh`", async () => {
    assert.equal((await drift(on("c"))).drifted, false);
    await cluster.kubectl([
      "patch",
      "configmap",
      "settings",
      "--namespace",
      "c",
      "--patch",
      '{"data":{"team":"edited"}}',
    ]);

    const { drifted, resources } = await drift(on("c"));
    assert.deepEqual([drifted, resources.map(({ name }) => name)], [true, ["slipway/ConfigMap/c/settings"]]);
    assert.equal((await cluster.get("v1", "ConfigMap", "c/settings")).data.team, "edited");
    await deploy(on("c", {}, { refresh: true }));
    assert.equal((await cluster.get("v1", "ConfigMap", "c/settings")).data.team, "c");
  });

  it("refuses a second call on a busy stack, cancels the first, and carries on after", async () => {
    const waiting = {
      apiVersion: "v1",
      kind: "ConfigMap",
      metadata: { name: "slow", annotations: { "pulumi.com/waitFor": "jsonpath={.data.go}=yes" } },
    };
    const workloads = {
      d: settings({ team: "d" }),
      slow: { type: "manifests", namespace: "d", wait: true, yaml: JSON.stringify(waiting) },
    };
    const abort = new AbortController();
    let first;
    await new Promise((isBusy, fail) => {
      const onEvent = ({ name }) => name === "slipway/ConfigMap/d/slow" && isBusy();
      first = failure(deploy(on("d", { workloads }, { signal: abort.signal, onEvent })));
      first.then(fail, fail);
    });

    assert.ok((await failure(deploy(on("d")))) instanceof StackLockedError);
    abort.abort();
    assert.ok((await first) instanceof CancelledError);
    await deploy(on("d"));
    assert.equal(await cluster.get("v1", "ConfigMap", "d/slow"), undefined);
  });

  it("deletes nothing when a protected workload is dropped, and keeps its secrets provider", async () => {
    const salt = () =>
      JSON.parse(
        readFileSync(join(new URL(cluster.env.PULUMI_BACKEND_URL).pathname, ".pulumi/stacks/flows/c.json"), "utf8"),
      ).checkpoint.latest.secrets_providers.state.salt;
    const first = salt();
    await deploy(
      on("c", { workloads: { c: settings({}, { protect: true }), after: settings({}, { dependsOn: ["c"] }) } }),
    );
    assert.equal(salt(), first);

    assert.match((await failure(deploy(on("c", { workloads: {} })))).message, /protected/);
    assert.ok(await cluster.get("v1", "ConfigMap", "after/settings"));
  });

  it("neither destroys nor refreshes on another cluster", async () => {
    const other = await new TestCluster().start();
    try {
      const env = { ...cluster.sandbox.env, KUBECONFIG: other.sandbox.kubeconfig };
      await other.apply({ apiVersion: "v1", kind: "ConfigMap", metadata: { name: "settings", namespace: "b" } });
      for (const operation of [destroy, drift]) {
        assert.match(
          (await failure(operation(on("b", {}, { env })))).message,
          /is not the cluster that this stack was deployed to/,
        );
      }
      assert.ok(await other.get("v1", "ConfigMap", "b/settings"));
    } finally {
      await other.sandbox.down();
    }
  });

  it("destroys a stack without its config, and takes a missing one as destroyed", async () => {
    const { env } = cluster.sandbox;
    assert.ok((await destroy({ project: "flows", stack: "b", env })).changes.delete > 0);
    assert.equal(await cluster.get("v1", "ConfigMap", "b/settings"), undefined);
    assert.deepEqual(changed(await destroy({ project: "flows", stack: "never", env })), NOTHING);
  });
});
