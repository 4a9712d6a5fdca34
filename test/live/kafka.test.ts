import assert from "node:assert/strict";
import { TOPIC_SETTINGS } from "../../components/workloads/kafka/topic-settings";
import { startCertManager } from "../support/cert-manager";
import { startKafka } from "../support/kafka";
import { eventually, NODE, useNode } from "../support/node";
import { TestStack } from "../support/stack";

const namespace = "streaming";
const PASSWORD = 'marker"4f\\1${x}';
const FOREVER = { "retention.ms": "-1" };
const TOPICS = `/apis/kafka.strimzi.io/v1/namespaces/${namespace}/kafkatopics`;

describe("Kafka topics, on a real broker", function () {
  const node = useNode(this);
  let stack, kafka;

  const configure = (topics, password = PASSWORD) =>
    stack.configure({
      cluster: NODE,
      operators: { "cert-manager": { install: false } },
      namespaces: { [namespace]: { podSecurity: "restricted" } },
      secrets: {
        ca: { data: kafka.ca },
        login: { data: { password } },
        "client-tls": { from: { type: "existing" } },
      },
      workloads: {
        internal: { type: "issuer", scope: "namespace", namespace, ca: { secret: "ca" } },
        client: { type: "certificate", namespace, issuer: "internal", commonName: "client", usages: ["client auth"] },
        events: {
          type: "kafka",
          namespace,
          protect: false,
          timeout: "3m",
          bootstrapServers: kafka.address,
          sasl: { mechanism: "scram-sha-512", username: "app", password: "${secrets.login.password}" },
          tls: {
            ca: "${secrets.client-tls.ca.crt}",
            certificate: "${secrets.client-tls.tls.crt}",
            key: "${secrets.client-tls.tls.key}",
          },
          // The operator then starts whatever its credentials are.
          topicOperator: { image: kafka.image, skipClusterConfigReview: true },
          topics: { orders: { config: { "segment.ms": 600000 } }, ...topics },
        },
      },
    });
  const assertIntact = async (name) => {
    const { config, messages } = (await kafka.topics())[name] ?? {};
    assert.deepEqual({ config, messages }, { config: FOREVER, messages: 3 });
  };

  before(async function () {
    this.timeout(30 * 60_000);
    await startCertManager(node);
    kafka = await startKafka(node, { app: PASSWORD });
    stack = new TestStack(node, "kafka");
  });

  it("knows the same topic settings as the broker", async () => {
    assert.deepEqual((await kafka.topics("legacy", "retention.ms=-1")).legacy.keys, TOPIC_SETTINGS);
  });

  it("refuses a topic that Kafka has already, leaves it as it is, and `status` agrees", async () => {
    await configure({ legacy: {} }).refused(/have a topic legacy already.*`adopt: true`/s);
    await assertIntact("legacy");
    const { state, cause } = (await stack.status()).events;
    assert.equal(state, "failed");
    assert.match(cause, /have a topic legacy already/);
  });

  it("makes a new topic with cert-manager's PKCS #1 key, and does not delete the refused one", async () => {
    assert.equal((await configure({}).up()).delete, 1);
    assert.match((await node.secret(`${namespace}/client-tls`))["tls.key"], /BEGIN RSA PRIVATE KEY/);
    assert.deepEqual((await kafka.topics()).orders.config, { "segment.ms": "600000" });
    await assertIntact("legacy");
  });

  it("adopts a topic only once `config` lists its settings", async () => {
    await configure({ legacy: { adopt: true } }).refused(/adopting it would erase \{"retention\.ms":"-1"\}/);
    await configure({ legacy: { adopt: true, config: FOREVER } }).up();
    await assertIntact("legacy");
  });

  it("goes on managing a topic from before there was a guard", async () => {
    const metadata = { labels: { "slipway/admitted": null }, annotations: { "slipway/kafka-cluster": null } };
    await node.api("PATCH", `${TOPICS}/orders`, { metadata });
    await eventually(async () =>
      assert.ok((await node.api("GET", `${TOPICS}/orders`)).metadata.labels["slipway/admitted"]),
    );
  });

  it("fails with the broker's words for a misspelt setting of a topic that was ready", async () => {
    await configure({ legacy: { config: { ...FOREVER, "retension.bytes": 1 } } }).refused(
      /did you mean "retention\.bytes"/,
      /Unknown topic config name: retension\.bytes/,
    );
  });

  it("waits for the restarted operator, and fails for a wrong password without showing it", async () => {
    const topics = { legacy: { config: FOREVER } };
    await configure(topics, "marker-wrong").refused(/Authentication failed/);
    assert.equal((await stack.status()).events.state, "failed");
    await configure(topics).up();
    assert.equal((await stack.status()).events.state, "ready");
    await stack.assertHidden(
      "marker-wrong",
      'marker"4f',
      (await node.secret(`${namespace}/events-topic-operator`))["client.key"],
    );
  });

  it("deletes its own topics, but not one of the same name on other brokers than it was made on", async () => {
    // As after a change of `bootstrapServers`, which makes the label outdated.
    const metadata = { labels: { "slipway/admitted": "old" }, annotations: { "slipway/kafka-cluster": "other" } };
    await node.api("PATCH", `${TOPICS}/legacy`, { metadata });
    await stack.destroy();
    assert.deepEqual(Object.keys(await kafka.topics()), ["legacy"]);
    await assertIntact("legacy");
  });
});
