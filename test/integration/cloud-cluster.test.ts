import assert from "node:assert/strict";
import { once } from "node:events";
import { chmodSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { delimiter, join } from "node:path";
import { pipeline } from "node:stream";
import { parse, stringify } from "yaml";
import { testChart, valuesSeen } from "../support/chart";
import { TestCluster, useCluster } from "../support/cluster";
import { folderOf } from "../support/plan";
import { ROOT, TestStack } from "../support/stack";
import { CRDS } from "../support/upstream";

const PLUGIN = "gke-gcloud-auth-plugin";
const dist = (path) => JSON.stringify(join(ROOT, "dist", path));

// GKE's own kubeconfig, with a random id in place of the cluster: until it is made, the address is unknown.
const PROGRAM = `
const { host, authority } = require("./endpoint.json");
const { defineFunction, derive } = require(${dist("components/extension.js")});
const second = defineFunction("second", ([, value]) => value);
const { accessTo } = require(${dist("components/cluster/gke/access.js")});
require(${dist("components/cluster/gke/index.js")}).gke.plan = ({ spec }, { unit }) => {
  const made = unit.cloud("random:index/randomId:RandomId", "cluster", { byteLength: 4 });
  const later = (value) => derive([made.get("hex"), value], second);
  const project = { common: () => ({ get: () => "acme" }) };
  return { facts: {}, access: accessTo(spec, { host: later(host), authority: later(authority), ready: [made] }, project) };
};
module.exports = require(${dist("stacks/program.js")});`;

const PLUGIN_SCRIPT = `#!/bin/sh
[ "$1" = --version ] && exit 0
echo "$*" >> "$(dirname "$0")/calls"
cat "$(dirname "$0")/credential.json"
`;

describe("a cloud's cluster, through the real engine", function () {
  const cluster = useCluster(this);
  const bin = folderOf({ [PLUGIN]: PLUGIN_SCRIPT });
  const configMap = (name) => ({ apiVersion: "v1", kind: "ConfigMap", metadata: { name, namespace: "shop" } });
  let stack, chart, token;

  const configure = (...names) =>
    stack.configure({
      cluster: { type: "gke", create: false, name: "test", location: "europe-west1", wait: false },
      workloads: {
        shop: { type: "manifests", yaml: names.map((name) => stringify(configMap(name))).join("---\n") },
        web: { type: "helm", chart, values: { size: 3 } },
      },
    });

  const pointAt = ({ sandbox }, port = new URL(sandbox.server).port) => {
    const { clusters, users } = parse(readFileSync(sandbox.kubeconfig, "utf8"));
    const host = `127.0.0.1:${port}`;
    const authority = clusters[0].cluster["certificate-authority-data"];
    token = users[0].user.token;
    const credential = {
      apiVersion: "client.authentication.k8s.io/v1beta1",
      kind: "ExecCredential",
      status: { token },
    };
    writeFileSync(join(stack.folder, "endpoint.json"), JSON.stringify({ host, authority }));
    writeFileSync(join(bin, "credential.json"), JSON.stringify(credential));
  };

  before(async () => {
    chmodSync(join(bin, PLUGIN), 0o755);
    // The only way in is the kubeconfig that the stack makes.
    const env = { ...cluster.env, KUBECONFIG: join(bin, "none"), PATH: bin + delimiter + cluster.env.PATH };
    stack = new TestStack({ env } as TestCluster, "cloud", { "index.js": PROGRAM });
    chart = await testChart({ name: "web", crds: [CRDS.kuptan] });
    pointAt(cluster);
    configure("greeting");
  });

  it("makes nothing while the exec plugin is missing", async () => {
    const access = join(ROOT, "dist/components/cluster/gke/index.js");
    // Another name, since this machine may have the real plugin.
    const absent = `const { gke } = require(${JSON.stringify(access)}), { plan } = gke;
gke.plan = (...args) => { const planned = plan(...args); planned.access.plugin.command = "no-such-plugin"; return planned; };`;
    writeFileSync(join(stack.folder, "index.js"), PROGRAM.replace("module.exports", `${absent}\nmodule.exports`));
    await stack.refused(/cluster: is reached through no-such-plugin, which is not on the PATH; run `gcloud components/);
    writeFileSync(join(stack.folder, "index.js"), PROGRAM);
    assert.deepEqual(
      (await stack.state()).map(({ type }) => type),
      ["pulumi:pulumi:Stack"],
    );
  });

  it("previews every object of a cluster that is not made yet, without reaching for it", async () => {
    const { output } = await stack.pulumi("preview");
    assert.match(output, /ConfigMap\/shop\/greeting +create/);
    assert.match(output, /Release\/web\/web +create/);
    assert.equal(existsSync(join(bin, "calls")), false);
  });

  it("deploys in one run through the exec plugin, and stores no token", async () => {
    await stack.up();
    assert.ok(await cluster.get("v1", "ConfigMap", "shop/greeting"));
    assert.deepEqual(await valuesSeen(cluster, "web/web"), { size: 3 });
    assert.ok(await cluster.pathOf("run.terraform-operator.io/v1alpha1", "Terraform"));
    assert.match(readFileSync(join(bin, "calls"), "utf8"), /^--use_application_default_credentials$/m);
    await stack.assertHidden(token);
    assert.deepEqual(await stack.up(), {});
  });

  it("surveys the cluster, and refuses another's object", async () => {
    await cluster.apply(configMap("theirs"));
    configure("greeting", "theirs", "new");
    await stack.refused(/ConfigMap shop\/theirs is already there/);
    assert.equal(await cluster.get("v1", "ConfigMap", "shop/new"), undefined);
    configure("greeting");
  });

  it("replaces nothing when the cluster's address changes", async () => {
    const relay = createServer((client) => {
      const server = connect(Number(new URL(cluster.sandbox.server).port), "127.0.0.1");
      pipeline(client, server, client, () => {});
    });
    await once(relay.listen(0, "127.0.0.1"), "listening");
    cluster.beforeDown.push(() => void relay.close());
    pointAt(cluster, relay.address().port);
    const changes = await stack.up();
    assert.deepEqual(Object.keys(changes), ["update"], changes.output);
  });

  describe("that is another than last time", () => {
    const other = new TestCluster();
    before(() => other.start());
    after(() => other.sandbox.down());

    it("stops, and can still be destroyed where it was", async () => {
      pointAt(other);
      await stack.refused(/cluster: .* is not the cluster that this stack was deployed to/);
      assert.equal(await other.get("v1", "Namespace", "shop"), undefined);

      pointAt(cluster);
      await stack.destroy();
      assert.deepEqual(await cluster.leftovers(), []);
      assert.equal(await valuesSeen(cluster, "web/web"), undefined);
    });
  });
});
