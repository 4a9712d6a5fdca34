import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "yaml";
import { definitionOf } from "../support/chart";
import { run, TestCluster, useCluster } from "../support/cluster";
import { FaultProxy } from "../support/faults";
import { ROOT, SANDBOX, TestStack } from "../support/stack";

const MARKER = "marker-identity-0c9e";
const yaml = (...objects) => objects.map((object) => stringify(object)).join("---\n");
const configMap = (name, data) => ({ apiVersion: "v1", kind: "ConfigMap", metadata: { name }, data });
const autoscaler = (version) => ({
  apiVersion: `autoscaling/${version}`,
  kind: "HorizontalPodAutoscaler",
  metadata: { name: "web" },
  spec: { maxReplicas: 3, scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name: "web" } },
});
const labels = { app: "web" };
const web = {
  apiVersion: "apps/v1",
  kind: "Deployment",
  metadata: { name: "web" },
  spec: {
    selector: { matchLabels: labels },
    template: {
      metadata: { labels },
      spec: { containers: [{ name: "web", image: "web", env: [{ name: "TOKEN", value: "${secrets.api.token}" }] }] },
    },
  },
};
const widget = { apiVersion: "example.com/v1", kind: "Widget", metadata: { name: "blue" }, size: "ours" };
const OBJECTS = [configMap("greeting", { script: "echo ${HOME}" }), web, autoscaler("v1"), widget];
const reversed = (value) =>
  value?.constructor === Object
    ? Object.fromEntries(
        Object.entries(value)
          .map(([key, item]) => [key, reversed(item)])
          .reverse(),
      )
    : value;

describe("identity and ownership, through the real engine", function () {
  const cluster = useCluster(this);
  const uidOf = async (...ref) => (await cluster.get(...ref)).metadata.uid;
  const secrets = {
    api: { data: { token: MARKER } },
    robot: { namespaces: ["shop"], from: { type: "service-account", name: "robot", create: true } },
  };
  const shop = (settings = {}) => ({
    type: "manifests",
    yaml: yaml(...OBJECTS),
    ...settings,
  });
  const config = (workloads, more = {}) => ({
    secrets,
    workloads,
    outputs: { token: "${secrets.robot.token}" },
    namespaces: { shop: { podSecurity: "baseline" } },
    ...more,
  });
  let stack, uids;

  before(() => {
    stack = new TestStack(cluster, "first");
    return cluster.apply(definitionOf("Widget", "size"));
  });

  it("gives the errors that `check` gives, all at once, and registers nothing", async () => {
    stack.configure({
      vars: { tag: "TAG" },
      workloads: { a: { type: "helm", chart: "oci://example.com/a", verison: "1" }, b: { type: "manifest" } },
    });
    writeFileSync(stack.file, readFileSync(stack.file, "utf8").replace("TAG", "1.30"));
    await stack.pulumi("config", "set", "--secret", "--path", "slipway:workloads.a.values.password", MARKER);
    // `config set` has rewritten 1.30 as 1.3.
    writeFileSync(stack.file, readFileSync(stack.file, "utf8").replace(/tag: 1.30?/, "tag: 1.30"));

    const { stderr } = await run("node", [join(ROOT, "dist/cli/main.js"), "check", "--stack", "first"], {
      cwd: stack.folder,
    });
    const lines = stderr.trim().split("\n");
    assert.equal(lines.length, 4, stderr);
    const output = await stack.refused();
    for (const line of lines) assert.ok(output.includes(line), `${line} is not in:\n${output}`);
    assert.deepEqual(
      (await stack.state()).map(({ type }) => type),
      ["pulumi:pulumi:Stack"],
    );
  });

  it("refuses another's objects, and takes them over with `adopt: true`", async () => {
    const theirs = {
      "ConfigMap/shop/greeting": configMap("greeting", { script: "theirs" }),
      "Secret/shop/api": {
        apiVersion: "v1",
        kind: "Secret",
        metadata: { name: "api" },
        stringData: { token: "theirs" },
      },
      "Widget.example.com/shop/blue": { ...widget, size: "theirs" },
    };
    const objects = Object.values(theirs);
    await cluster.apply(...objects.map((one) => ({ ...one, metadata: { ...one.metadata, namespace: "shop" } })));
    const read = () =>
      Promise.all(
        objects.map(({ apiVersion, kind, metadata }) => cluster.get(apiVersion, kind, `shop/${metadata.name}`)),
      );
    const before = await read();
    await stack
      .configure(config({ shop: shop() }))
      .refused(
        /workloads\.shop: ConfigMap shop\/greeting is already there and is not Slipway's/,
        /workloads\.shop: Widget shop\/blue is already there and is not Slipway's/,
        /secrets\.api: Secret shop\/api is already there and is not Slipway's/,
      );
    assert.deepEqual(await read(), before);
    assert.equal(await cluster.get("apps/v1", "Deployment", "shop/web"), undefined);

    const adopting = { ...secrets, api: { ...secrets.api, adopt: true } };
    await stack.configure(config({ shop: shop({ adopt: true }) }, { secrets: adopting })).up();
    uids = await stack.assertNothingPruned();
    assert.deepEqual(
      Object.keys(theirs).map((id) => uids[id]),
      before.map(({ metadata }) => metadata.uid),
    );
    assert.deepEqual(await cluster.secret("shop/api"), { token: MARKER });
  });

  it("gives a service account's token as a secret output", async () => {
    const { token } = await cluster.secret("shop/robot");
    assert.match(token, /^ey/);
    assert.equal((await stack.outputs()).token, token);
    await stack.assertHidden(MARKER, token);
  });

  it("refuses to treat its own Secret as someone else's, which would delete it", async () => {
    stack.configure(config({ shop: shop() }, { secrets: { ...secrets, api: { from: { type: "existing" } } } }));
    await stack.refused(/Secret shop\/api is this stack's own, and would be deleted/);
  });

  it("changes nothing for `renamedFrom`, or for keys and documents in another order", async () => {
    const store = shop({ renamedFrom: "shop", yaml: yaml(...OBJECTS.toReversed().map(reversed)) });
    assert.deepEqual(await stack.configure(reversed(config({ store }))).up(), {});
    assert.deepEqual(await stack.assertNothingPruned(), uids);
  });

  it("keeps an object that moves to another component or API version (Pulumi traps 7 and 8)", async () => {
    const moved = { apiVersion: "v1", kind: "Secret", metadata: { name: "api" }, stringData: { token: "other" } };
    const workloads = {
      shop: shop({ yaml: yaml(moved, autoscaler("v2"), configMap("greeting", { script: "echo ${HOME}" })) }),
    };
    await stack.configure(config(workloads, { secrets: { robot: secrets.robot } })).up();
    assert.equal(await uidOf("v1", "Secret", "shop/api"), uids["Secret/shop/api"]);
    assert.equal(
      await uidOf("autoscaling/v2", "HorizontalPodAutoscaler", "shop/web"),
      uids["HorizontalPodAutoscaler.autoscaling/shop/web"],
    );
    assert.deepEqual(await stack.up(), {});
  });

  it("shares a namespace with a second stack, which can take nothing and leaves the rest whole", async () => {
    const second = new TestStack(cluster, "second");
    const own = (name) => ({ workloads: { shop: { type: "manifests", yaml: yaml(configMap(name, {})) } } });
    await second.configure(own("greeting")).refused(/belongs to the stack test\.first/);
    await second.configure(own("farewell")).up();
    await second.destroy();
    assert.equal(await cluster.get("v1", "ConfigMap", "shop/farewell"), undefined);
    await stack.assertNothingPruned();
  });

  it("refuses to remove a protected workload, says how to lift that, and deletes nothing else", async () => {
    await stack.configure(config({ shop: shop({ protect: true }) })).up();
    uids = await stack.assertNothingPruned();
    const { code, output } = await stack.configure({}).try("up", "--yes");
    assert.notEqual(code, 0);
    assert.match(output, /workloads\.shop: `up` would delete .* which are protected; .*`protect: false`/);
    assert.deepEqual(await stack.configure(config({ shop: shop() })).assertNothingPruned(), uids);
  });

  describe("on another cluster", () => {
    const other = new TestCluster();
    const proxy = new FaultProxy(other);
    before(async () => {
      await other.start();
      await Promise.all([other.apply(definitionOf("Widget", "size")), proxy.start()]);
    });
    after(() => {
      proxy.stop();
      return other.sandbox.down();
    });

    it("stops, and moves once it is told to", async () => {
      stack.configure(config({ shop: shop() }, { cluster: { ...SANDBOX, kubeconfig: other.sandbox.kubeconfig } }));
      const output = await stack.refused(/cluster: .* is not the cluster that this stack was deployed to/);
      assert.equal(await other.get("v1", "Namespace", "shop"), undefined);

      // From here the stack's context names the other cluster, as after a cluster is rebuilt.
      stack.configure(config({ shop: shop() }));
      const { env } = cluster;
      cluster.env = { ...env, KUBECONFIG: other.sandbox.kubeconfig };
      await stack.pulumi(
        "state",
        "delete",
        "--yes",
        .../pulumi state delete (\S+) (\S+) '(.+?)'/.exec(output).slice(1),
      );
      await stack.up("--refresh");
      cluster.env = env;
      assert.ok(await other.get("apps/v1", "Deployment", "shop/web"));
      assert.equal(await uidOf("v1", "Secret", "shop/api"), uids["Secret/shop/api"]);
    });

    it("replaces nothing for a new address and context of the same cluster (Pulumi trap 6)", async () => {
      // The provider compares addresses only when it was given a kubeconfig both times.
      await stack
        .configure(config({ shop: shop() }, { cluster: { ...SANDBOX, kubeconfig: other.sandbox.kubeconfig } }))
        .up();
      const kubeconfig = join(stack.folder, "renamed");
      writeFileSync(kubeconfig, readFileSync(proxy.kubeconfig, "utf8").replaceAll("slipway-sandbox", "renamed"));
      stack.configure(
        config({ shop: shop() }, { cluster: { ...SANDBOX, context: "renamed", kubeconfig: "./renamed" } }),
      );
      // The provider and the gate.
      assert.deepEqual(await stack.up(), { update: 2 });
    });
  });
});
