import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parse, stringify } from "yaml";
import { TestCluster, useCluster } from "../support/cluster";
import { deployments, readyStatus, useController } from "../support/controller";
import { ROOT, TestStack } from "../support/stack";

const BROKERS = "b-1.example.com:9096";

// The random password stands for the code that makes a cluster: its output is unknown in the first preview.
const program = (password = 'login.value("password")') => `
const k8s = require("@pulumi/kubernetes");
const pulumi = require("@pulumi/pulumi");
const { RandomPassword } = require("@pulumi/random");
const { Cluster, Kafka, Operator, Platform, Secret, TerraformRun } = require(${JSON.stringify(join(ROOT, "dist/components"))});

const text = require("node:fs").readFileSync("kubeconfig", "utf8");
const made = pulumi.unsecret(new RandomPassword("cluster", { length: 8 }).result);

const cluster = new Cluster("main", { type: "existing", kubeconfig: made.apply(() => text) });
const login = new Secret("login", { cluster, data: { password: { generate: {} } } });
const found = new Secret("found", { cluster, namespaces: ["theirs"], from: { type: "existing" } });
const url = new Secret("url", {
  cluster,
  namespaces: ["shop"],
  data: { url: pulumi.interpolate\`db://\${found.value("user")}:\${${password}}@host\` },
});

new Operator("terraform-operator", { cluster, method: "manifests" });
const run = new TerraformRun("msk", {
  cluster,
  engine: "terraform-operator",
  terraformVersion: "1.5.7",
  module: { source: "acme/msk/aws", version: "1.0.0" },
  backend: { type: "kubernetes" },
  outputs: { brokers: { sensitive: false }, token: "token" },
});
const topics = { orders: {} };
const kafka = new Kafka("events", { cluster, bootstrapServers: run.output("brokers"), topics, protect: false });

// The caller's own provider has nothing but the first cluster's kubeconfig output.
const provider = new k8s.Provider("theirs", { kubeconfig: cluster.kubeconfig });
const metadata = { name: "consumer", namespace: "theirs" };
const stringData = { brokers: run.output("brokers"), token: run.output("token"), topic: kafka.topics.orders };
new k8s.core.v1.Secret("consumer", { metadata, stringData }, { provider });
new Platform("second", {
  cluster: { type: "existing", provider },
  secrets: { copy: { namespaces: ["second"], data: { password: login.value("password") } } },
});

const [brokers, token] = [run.output("brokers"), run.output("token")];
module.exports = { cluster, url, brokers, token, kubeconfig: cluster.kubeconfig, password: login.value("password") };
`;

describe("components on a cluster from other code, through the real engine", function () {
  const cluster = useCluster(this);
  let stack: TestStack, consumerBeforeTopic;
  const controller = useController(cluster, [
    deployments,
    {
      apiVersion: "run.terraform-operator.io/v1alpha1",
      kind: "Terraform",
      async reconcile({ metadata: { name, namespace, generation } }) {
        const metadata = { name: `${name}-outputs`, namespace };
        const stringData = { brokers: `"${BROKERS}"`, token: '"marker-run-token"' };
        await cluster.apply({ apiVersion: "v1", kind: "Secret", metadata, stringData });
        return { currentRunId: "a", observedGeneration: generation, runStatus: "Completed" };
      },
    },
    {
      apiVersion: "kafka.strimzi.io/v1",
      kind: "KafkaTopic",
      async reconcile(topic) {
        consumerBeforeTopic = await cluster.secret("theirs/consumer");
        return { ...readyStatus(topic), topicName: topic.spec.topicName };
      },
    },
  ]);
  const secretOf = (namespace, name, stringData) => ({
    apiVersion: "v1",
    kind: "Secret",
    metadata: { name, namespace },
    stringData,
  });

  /** Gives the program a kubeconfig for this cluster, with someone else's credentials beside its own. */
  function pointAt({ sandbox }: TestCluster, unrelatedToken = "marker-other-token") {
    const config = parse(readFileSync(sandbox.kubeconfig, "utf8"));
    config.users.push({ name: "other", user: { token: unrelatedToken } });
    config.contexts.push({ name: "other", context: { cluster: config.clusters[0].name, user: "other" } });
    config["current-context"] = "slipway-sandbox";
    writeFileSync(join(stack.folder, "kubeconfig"), stringify(config));
  }

  before(async () => {
    stack = new TestStack(cluster, "components", { "index.js": program() });
    pointAt(cluster);
    await cluster.apply(secretOf("theirs", "found", { user: "marker-user" }), secretOf("second", "copy", { a: "b" }));
  });

  it("previews before the kubeconfig is known", async () => {
    const { output } = await stack.pulumi("preview");
    assert.match(output, /main\/Secret\/shop\/url\s+create/);
    assert.match(output, /second\/Secret\/second\/copy\s+create/);
  });

  it("refuses someone else's object once the kubeconfig is known", async () => {
    await stack.refused(/second\/copy is already there/);
    assert.deepEqual(await cluster.secret("second/copy"), { a: "b" });
    await cluster.api("DELETE", "/api/v1/namespaces/second/secrets/copy");
  });

  it("deploys typed outputs by value, each once what gives it is ready", async () => {
    await stack.up();
    const { password } = await stack.outputs();
    assert.match(password, /^\w{32}$/);
    assert.deepEqual(await cluster.secret("shop/url"), { url: `db://marker-user:${password}@host` });
    assert.deepEqual(await cluster.secret("second/copy"), { password });
    assert.deepEqual(await cluster.secret("theirs/consumer"), {
      brokers: BROKERS,
      token: "marker-run-token",
      topic: "orders",
    });
    assert.ok(controller.events.includes("ready KafkaTopic events/orders"));
    assert.equal(consumerBeforeTopic, undefined);
  });

  it("exports only its own context, and keeps every secret out of the state and the logs", async () => {
    const { password, kubeconfig } = await stack.outputs();
    assert.deepEqual(
      parse(kubeconfig).contexts.map(({ name }) => name),
      ["slipway-sandbox"],
    );
    assert.doesNotMatch(kubeconfig, /marker-other-token/);
    await stack.assertHidden(cluster.access.token, "marker-other-token", "marker-user", "marker-run-token", password);
    const { outputs } = (await stack.state()).find(({ type }) => type === "pulumi:pulumi:Stack");
    assert.equal(outputs.brokers, BROKERS);
  });

  it("changes nothing the second time, in the preview or after it", async () => {
    await stack.pulumi("up", "--yes", "--expect-no-changes");
  });

  it("refuses a `ref()` inside `pulumi.interpolate`, and leaves the password as it was", async () => {
    const before = await cluster.secret("shop/url");
    writeFileSync(join(stack.folder, "index.js"), program('login.ref("password")'));
    await stack.refused(/secrets\.url\.data\.url: holds the text .* use `secret\.value\("password"\)`/);
    assert.deepEqual(await cluster.secret("shop/url"), before);
    writeFileSync(join(stack.folder, "index.js"), program());
  });

  it("stops when the kubeconfig leads to another cluster", async () => {
    const other = await new TestCluster().start();
    try {
      pointAt(other);
      await stack.refused(/cluster: .* is not the cluster that this stack was deployed to/);
      for (const name of ["shop", "second", "msk"]) assert.equal(await other.get("v1", "Namespace", name), undefined);
    } finally {
      await other.sandbox.down();
    }
  });

  it("replaces nothing for a new kubeconfig of the same cluster", async () => {
    pointAt(cluster, "marker-new-token");
    // The provider and the gate change.
    assert.deepEqual(await stack.up(), { update: 2 });
  });

  it("destroys what it made, and nothing else", async () => {
    await stack.destroy();
    assert.deepEqual(await cluster.leftovers(), []);
    assert.deepEqual(await cluster.secret("theirs/found"), { user: "marker-user" });
  });
});
