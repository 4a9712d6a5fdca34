import assert from "node:assert/strict";
import { generateKeyPairSync } from "node:crypto";
import fc from "fast-check";
import { parse } from "yaml";
import { evaluate } from "../../components/core/config/derive";
import { PlainError } from "../../components/core/config/problems";
import { replaceDeferred } from "../../components/core/config/values";
import { checksOf, judge } from "../support/hooks";
import { objectOf, planOf, stepOf, stepsOf, warningsOf } from "../support/plan";

const [OPERATOR, ORDERS] = ["Deployment/events/events", "KafkaTopic/events/orders"];
const plan = (settings = {}, { workloads = {}, ...rest } = {}) =>
  planOf({
    workloads: {
      events: { type: "kafka", bootstrapServers: "a:1,b:1", topics: { orders: {} }, ...settings },
      ...workloads,
    },
    ...rest,
  });
const containersOf = (planned) => objectOf(planned, OPERATOR).spec.template.spec.containers;
const envOf = (planned, index = 0) =>
  Object.fromEntries(containersOf(planned)[index].env.map(({ name, value }) => [name, value]));

describe("kafka's guard", () => {
  it("alone can give a topic the label that the operator selects, and looks again for other brokers", () => {
    const { GUARD_LABEL, GUARD_LABEL_VALUE, STRIMZI_RESOURCE_LABELS } = envOf(plan(), 1);
    assert.equal(STRIMZI_RESOURCE_LABELS, `strimzi.io/cluster=events,${GUARD_LABEL}=${GUARD_LABEL_VALUE}`);
    assert.equal(objectOf(plan(), ORDERS).metadata.labels[GUARD_LABEL], undefined);
    assert.throws(() => plan({ labels: { [GUARD_LABEL]: GUARD_LABEL_VALUE } }), /labels.*slipway\/admitted/);
    const valueFor = (bootstrapServers) => envOf(plan({ bootstrapServers }), 1).GUARD_LABEL_VALUE;
    assert.equal(valueFor(["b:1", "a:1"]), GUARD_LABEL_VALUE);
    assert.notEqual(valueFor("c:1"), GUARD_LABEL_VALUE);
  });

  it("is told of `adopt`, from the topic or else the workload", () => {
    const told = (adopt, orders) => objectOf(plan({ adopt, topics: { orders } }), ORDERS).metadata.annotations;
    const yes = { "slipway/adopt": "true" };
    assert.deepEqual(
      [told(false, {}), told(true, {}), told(false, { adopt: true }), told(true, { adopt: false })],
      [undefined, yes, yes, undefined],
    );
  });

  it("is left out, with a warning, where a patch replaces what it needs", () => {
    const planned = plan({ patches: { Deployment: { spec: { template: { spec: { volumes: [{ name: "tmp" }] } } } } } });
    assert.equal(containersOf(planned).length, 1);
    assert.equal(envOf(planned).STRIMZI_RESOURCE_LABELS, "strimzi.io/cluster=events");
    assert.match(warningsOf(planned), /spec\.volumes: leaves out the guard/);
  });
});

describe("kafka's settings", () => {
  it("give the operator a queue for all topics, and change it seldom", () => {
    const sizeFor = (count) => {
      const topics = Object.fromEntries(Array.from({ length: count }, (_, index) => [`t${index}`, {}]));
      return envOf(plan({ topics })).STRIMZI_MAX_QUEUE_SIZE;
    };
    assert.deepEqual([1, 1200, 1201].map(sizeFor), [undefined, "8192", "8192"]);
  });

  it("suggest the key of a near miss, and let a vendor's or an older key be", () => {
    const warned = (key) => warningsOf(plan({ topics: { orders: { config: { [key]: 1 } } } }));
    for (const key of ["retension.ms", "retention_ms", "log.retention.ms"])
      assert.match(warned(key), /orders\.config.*did you mean "retention\.ms"\?/);
    for (const key of ["retention.ms", "confluent.placement.constraints", "message.format.version"])
      assert.equal(warned(key), "");
  });

  it("have a timeout for the operator and each topic", () => {
    const planned = plan({ timeout: "90s" });
    assert.deepEqual([stepOf(planned, OPERATOR).timeoutSeconds, stepOf(planned, ORDERS).timeoutSeconds], [90, 90]);
  });
});

describe("a Kafka client's key", () => {
  const tls = { certificate: "${secrets.client-tls.tls.crt}", key: "${secrets.client-tls.tls.key}" };
  const secrets = { "client-tls": { from: { type: "existing" } } };
  const issued = (privateKey?) =>
    plan(
      { tls },
      {
        secrets,
        workloads: {
          internal: { type: "issuer", ca: {} },
          client: { type: "certificate", namespace: "events", issuer: "internal", commonName: "client", privateKey },
          console: { type: "akhq", clusters: ["events"] },
        },
      },
    );
  /** A key of a planned Secret, where each secret that it reads is `pem`. */
  const written = (planned, id, key, pem) => {
    const fill = (value) =>
      replaceDeferred(value, ({ source }) => (source.type === "derived" ? evaluate(source, fill(source.from)) : pem));
    return Buffer.from(fill(stepOf(planned, id).manifest.data)[key], "base64").toString();
  };
  const pairs = [
    [generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey, "pkcs1"],
    [generateKeyPairSync("ec", { namedCurve: "P-256" }).privateKey, "sec1"],
  ].map(([key, type]) => [type, "pkcs8"].map((type) => key.export({ type, format: "pem" })));

  it("reaches the operator and the console as PKCS #8, while its certificate stays as it is", () => {
    const planned = issued();
    for (const [given, wanted] of [...pairs, [pairs[0][1], pairs[0][1]]]) {
      assert.equal(written(planned, "Secret/events/events-topic-operator", "client.key", given), wanted);
      const { akhq } = parse(
        written(planned, "Secret/console/console-configuration", "application-secrets.yml", given),
      );
      assert.equal(akhq.connections.events.properties["ssl.keystore.key"], wanted);
    }
    assert.equal(objectOf(planned, "Certificate/events/client").spec.privateKey, undefined);
  });

  it("is refused as the user's fault, and not as a crash, if it is damaged", () => {
    assert.throws(
      () => written(issued(), "Secret/events/events-topic-operator", "client.key", pairs[0][0].slice(0, 100)),
      (error) => error instanceof PlainError && /`tls.key` .* is damaged or encrypted/.test(error.message),
    );
  });

  it("stays a reference where it is issued as PKCS #8 or is another's, and is refused if it is PKCS #1", () => {
    for (const planned of [issued({ encoding: "PKCS8" }), plan({ tls }, { secrets })]) {
      assert.ok(!stepsOf(planned).some(({ id }) => id === "Secret/events/events-topic-operator"));
      const { fault } = checksOf(planned).find(({ object }) => object.name === "client-tls");
      const [old, good] = pairs[0].map((pem) => {
        const secret = { metadata: { name: "client-tls" }, data: { "tls.key": Buffer.from(pem).toString("base64") } };
        return fault(secret, [secret]);
      });
      assert.match(old, /is PKCS #1/);
      assert.equal(good, undefined);
    }
  });
});

describe("a KafkaTopic's readiness", () => {
  const ref = { apiVersion: "kafka.strimzi.io/v1", kind: "KafkaTopic", namespace: "events", name: "orders" };
  const verdict = (condition, { observedGeneration = 2, annotations = {} } = {}) => {
    const status = { observedGeneration, conditions: [{ type: "Ready", status: "False", ...condition }] };
    return judge({ ref, live: { metadata: { generation: 2, annotations }, status } });
  };

  it("fails at once with the broker's words, but gives brokers that are away some time", async () => {
    const message = "org.apache.kafka.common.errors.InvalidConfigurationException: Unknown topic config name: x";
    const { state, cause, next, grace } = await verdict({ reason: "KafkaError", message });
    assert.deepEqual([state, cause, grace], ["failed", `KafkaError: ${message}`, undefined]);
    assert.match(next, /`config`/);
    assert.equal((await verdict({ reason: "KafkaError", message: "TimeoutException: x" })).grace, 20);
  });

  it("fails for any reason of this generation, and for none of an earlier one", () =>
    fc.assert(
      fc.asyncProperty(fc.string(), fc.constantFrom("True", "False"), async (reason, status) => {
        assert.equal((await verdict({ reason, status })).state, status === "True" ? "ready" : "failed");
        assert.equal((await verdict({ reason, status }, { observedGeneration: 1 })).state, "waiting");
      }),
      { seed: 1, numRuns: 30 },
    ));

  it("drops the guard's refusal once the topic is adopted or unmanaged", async () => {
    const refused = (annotations) => verdict({ reason: "TopicExists", message: "x" }, { annotations });
    assert.match((await refused({})).next, /`adopt: true`/);
    assert.equal((await refused({ "slipway/adopt": "true" })).state, "waiting");
    assert.equal((await refused({ "strimzi.io/managed": "false" })).state, "ready");
  });
});
