import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fc from "fast-check";
import { objectName } from "../../components/core/config/fields";
import { topicObjectName } from "../../components/workloads/kafka/topics";
import { checksOf } from "../support/hooks";
import { assertRefused, objectOf, planOf, precedes, stepOf, stepsOf, warningsOf } from "../support/plan";
import { assertAsUpstream, upstreamYaml } from "../support/upstream";

const CRD = "CustomResourceDefinition/kafkatopics.kafka.strimzi.io";
const [OPERATOR, ORDERS] = ["Deployment/streaming/events", "KafkaTopic/streaming/orders"];
const PEM = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n";
const SASL = { mechanism: "scram-sha-512", username: "${secrets.msk.username}", password: "${secrets.msk.password}" };
const MUTUAL = { ca: "${secrets.ca.ca.crt}", certificate: "${secrets.id.tls.crt}", key: "${secrets.id.tls.key}" };

const events = (settings = {}) => ({
  type: "kafka",
  namespace: "streaming",
  bootstrapServers: "kafka:9092",
  topics: { orders: {} },
  ...settings,
});
const config = (settings = {}, { workloads = {}, ...rest } = {}) => ({
  secrets: {
    msk: { data: { username: "app", password: "marker" } },
    ca: { from: { type: "existing" } },
    id: { from: { type: "existing" } },
  },
  workloads: { events: events(settings), ...workloads },
  ...rest,
});
const plan = (...args) => planOf(config(...args));
const at = (version, more = {}) => ({ operators: { strimzi: { version, ...more } } });
const podOf = (planned) => objectOf(planned, OPERATOR).spec.template.spec;
const envOf = (planned) =>
  Object.fromEntries(
    podOf(planned).containers[0].env.map(({ name, value, valueFrom }) => [
      name.replace(/^STRIMZI_/, ""),
      value ?? valueFrom.secretKeyRef,
    ]),
  );

/** What the look at the cluster says, if it finds `live` and `others` for this kind. */
const faultOf = (planned, kind, live, others = []) =>
  checksOf(planned)
    .filter(({ object }) => object.kind === kind)
    .map(({ fault }) => fault(live, others) ?? "")
    .join("");

describe("kafka", () => {
  describe("the CRD", () => {
    const crd = (served, storedVersions) => ({
      spec: { versions: served.map((name) => ({ name, served: true })) },
      status: { storedVersions },
    });
    const crdFault = (live, ...operator) => faultOf(plan({}, at(...operator)), "CustomResourceDefinition", live);

    it("has exactly upstream's names and fields", async () => {
      const shape = ({ spec: { versions, group, scope, names } }) =>
        JSON.parse(
          JSON.stringify({ group, scope, names, versions }, (key, value) =>
            ["description", "additionalPrinterColumns"].includes(key) ? undefined : value,
          ),
        );
      const [path, ours] = ["strimzi/crds/04-Crd-kafkatopic.yaml", shape(objectOf(plan(), CRD))];
      await assertAsUpstream(path, ours, async () => assert.deepEqual(ours, shape(await upstreamYaml(path))));
    });

    it("follows the operator's version (trap 1)", () => {
      for (const [version, stored] of [
        ["0.45.0", "v1beta2"],
        ["0.51.0", "v1beta2"],
        ["v1.0.0", "v1"],
      ]) {
        const planned = plan({}, at(version));
        assert.equal(objectOf(planned, ORDERS).apiVersion, `kafka.strimzi.io/${stored}`);
        assert.equal(objectOf(planned, CRD).spec.versions.find(({ storage }) => storage).name, stored);
        assert.equal(podOf(planned).containers[0].image, `quay.io/strimzi/operator:${version.replace("v", "")}`);
      }
      assertRefused(config({}, at("0.37.0")), /operators\.strimzi\.version: .*use 0\.41\.0 or later/);
    });

    it("refuses a version that the cluster's CRD does not fit (trap 1)", () => {
      const both = crd(["v1", "v1beta2"], ["v1beta2"]);
      assert.match(crdFault(both, "1.2.0"), /stored topics as v1beta2.*0\.49 to 0\.51/);
      assert.equal(crdFault(both, "1.2.0", { install: false }), "");
      assert.equal(crdFault(both, "0.50.0"), "");
      assert.equal(crdFault(crd(["v1", "v1beta2"], ["v1"]), "1.2.0"), "");
      assert.equal(crdFault(undefined, "1.2.0"), "");
      assert.match(crdFault(crd(["v1"], ["v1"]), "0.48.0"), /needs KafkaTopic v1beta2/);
      assert.match(crdFault(crd(["v1beta2"], ["v1beta2"]), "0.49.0", { install: false }), /needs KafkaTopic v1,/);
    });

    it("is there once, belongs to nobody, and may be there already (trap 2)", () => {
      const planned = plan({}, { workloads: { logs: events({ namespace: "logs", bootstrapServers: "logs:9092" }) } });
      const { steps } = planned.units.find(({ id }) => id === "operator strimzi");
      assert.deepEqual(
        steps.map(({ ownership }) => ownership),
        ["fallback"],
      );
      assert.ok(precedes(planned, CRD, OPERATOR));
      assert.ok(!stepsOf(plan({}, at("1.2.0", { install: false }))).some(({ id }) => id.startsWith("Custom")));
    });

    it("refuses settings that only an installed operator has", () => {
      assertRefused(config({}, at("1.2.0", { namespace: "x", values: {}, method: "kustomize" })), [
        /strimzi\.namespace: has no effect/,
        /strimzi\.values: has no effect/,
        /strimzi\.method: has no effect/,
      ]);
    });
  });

  describe("topics", () => {
    const live = (spec, ready = "True", status = {}) => ({
      metadata: { name: "orders", generation: 2 },
      spec,
      status: { observedGeneration: 2, conditions: [{ type: "Ready", status: ready }], ...status },
    });
    const change = (orders, ...found) => faultOf(plan({ topics: { orders } }), "KafkaTopic", ...found);

    it("keep their names, and are protected unless said otherwise (trap 3)", () => {
      const topics = { orders: null, "Legacy_Orders.v1": {}, scratch: { protect: false }, kept: { managed: false } };
      const steps = stepsOf(plan({ topics })).filter(({ id }) => id.startsWith("KafkaTopic"));
      assert.deepEqual(
        steps.map(({ manifest, protect, ready }) => [manifest.spec.topicName, manifest.metadata.name, protect, ready]),
        [
          ["Legacy_Orders.v1", "legacy-orders-v1-06fb62b5", true, "condition=Ready"],
          ["kept", "kept", false, undefined],
          ["orders", "orders", true, "condition=Ready"],
          ["scratch", "scratch", false, "condition=Ready"],
        ],
      );
      assert.deepEqual(steps[1].manifest.metadata.annotations, { "strimzi.io/managed": "false" });
      assert.equal(stepOf(plan({ protect: false }), ORDERS).protect, false);
      const summary = (settings) => plan(settings).units.find(({ key }) => key === "events").summary;
      assert.match(summary({}), /\(protected\)/);
      assert.doesNotMatch(summary({ topics: { orders: { protect: false } } }), /protected/);
    });

    it("take any name that Kafka allows, and no other", () => {
      const names = fc
        .stringMatching(/^[A-Za-z0-9._-]{1,249}$/, { size: "max" })
        .filter((name) => !/^\.\.?$/.test(name));
      const short = fc.stringMatching(/^[aA._-]{3,6}$/);
      fc.assert(
        fc.property(fc.oneof(names, short), (name) => {
          const made = topicObjectName(name);
          assert.ok(objectName.safeParse(made).success, made);
          assert.equal(objectOf(plan({ topics: { [name]: {} } }), `KafkaTopic/streaming/${made}`).spec.topicName, name);
          assert.equal(made === topicObjectName(name.toLowerCase()), name === name.toLowerCase());
        }),
        { seed: 1, numRuns: 100 },
      );
      for (const name of ["a b", "..", "x".repeat(250)])
        assertRefused(config({ topics: { [name]: {} } }), /is not valid; use at most 249/);
    });

    it("follow the operator, its RBAC and its Secrets (trap 4)", () => {
      const planned = plan({ sasl: SASL, tls: { ca: PEM } });
      const own = ["ServiceAccount", "Role", "RoleBinding", "Secret"].map(
        (kind) => `${kind}/streaming/events-topic-operator`,
      );
      for (const id of [...own, "Secret/streaming/msk"]) assert.ok(precedes(planned, id, OPERATOR), id);
      assert.ok(precedes(planned, OPERATOR, ORDERS));
    });

    it("carry the label that their operator selects (trap 6)", () => {
      const planned = planOf({ workloads: { stream: events({ renamedFrom: "events" }) } });
      const { labels, namespace } = objectOf(planned, ORDERS).metadata;
      const { RESOURCE_LABELS, NAMESPACE } = envOf(planned);
      assert.deepEqual(
        [RESOURCE_LABELS.split(",")[0], NAMESPACE],
        [`strimzi.io/cluster=${labels["strimzi.io/cluster"]}`, namespace],
      );
      const other = { labels: { "strimzi.io/cluster": "other" } };
      assertRefused(config(other), /events\.labels.*would hide the topics/);
      assertRefused(config({ patches: { KafkaTopic: { metadata: other } } }), /patches.*would hide the topics/);
    });

    it("refuse what Kafka cannot change, unless the brokers never accepted it (trap 7)", () => {
      const now = { partitions: 12, replicas: 3 };
      assert.match(change({ partitions: 6 }, live(now)), /has 12 partitions.*down to 6/);
      assert.match(change({ replicas: 2 }, live(now)), /has 3 replicas/);
      assert.match(change({}, live({ topicName: "Orders" })), /stands for the topic "Orders"/);
      assert.equal(change({ partitions: 24, replicas: 3 }, live(now)), "");
      assert.equal(change({}, live(now)), "");
      assert.equal(change({ replicas: 2 }, live(now, "False")), "");
      assert.equal(change({ replicas: 2 }, live(now, "True", { observedGeneration: 1 })), "");
      assertRefused(config({ patches: { KafkaTopic: { spec: { topicName: "x" } } } }), /all topics one name/);
    });

    it("are refused twice on the same brokers (trap 7)", () => {
      assertRefused(config({ topics: { "a.b": {}, a_b: {} } }), /topics\.a_b: is a topic of workloads\.events/);
      const second = events({ namespace: "other", bootstrapServers: ["b:1", "a:1"] });
      assertRefused(
        config({ bootstrapServers: "a:1, b:1" }, { workloads: { second } }),
        /second\.topics\.orders: is a/,
      );
      const rival = {
        metadata: { name: "old", labels: { "strimzi.io/cluster": "events" } },
        spec: { topicName: "orders" },
      };
      assert.match(change({}, undefined, [rival]), /topic of KafkaTopic old already/);
      const itself = { ...rival, metadata: { ...rival.metadata, name: "orders" } };
      const elsewhere = { ...rival, metadata: { name: "old", labels: { "strimzi.io/cluster": "logs" } } };
      assert.equal(change({}, undefined, [itself, elsewhere]), "");
    });

    it("have their settings as text (trap 8)", () => {
      const settings = { "retention.bytes": 107374182400, preallocate: true, "cleanup.policy": ["compact", "delete"] };
      assert.deepEqual(objectOf(plan({ topics: { orders: { config: settings } } }), ORDERS).spec.config, {
        "retention.bytes": "107374182400",
        preallocate: "true",
        "cleanup.policy": "compact,delete",
      });
      assertRefused(config({ topics: { orders: { config: { "flush.ms": 2 ** 63 } } } }), /put it in quotes/);
      assertRefused(config({ topics: { orders: { replicas: 1, config: { "min.insync.replicas": 2 } } } }), /lower it/);
    });
  });

  describe("the topic operator", () => {
    it("keeps finalizers on, and is alone in its namespace (trap 5)", () => {
      assert.equal(envOf(plan()).USE_FINALIZERS, "true");
      const { replicas, strategy } = objectOf(plan(), OPERATOR).spec;
      assert.deepEqual([replicas, strategy], [1, { type: "Recreate" }]);
      const logs = events({ topics: { logs: {} } });
      assertRefused(
        config({}, { workloads: { logs } }),
        /logs\.namespace: has the topic operator of workloads\.events/,
      );

      const theirs = (namespace) =>
        objectOf(planOf({ workloads: { logs: events({ namespace }) } }), `Deployment/${namespace}/logs`);
      assert.match(faultOf(plan(), "Deployment", undefined, [theirs("streaming")]), /of Deployment logs already/);
      assert.equal(faultOf(plan(), "Deployment", undefined, [theirs("elsewhere"), { metadata: { name: "web" } }]), "");
      assert.equal(
        faultOf(plan(), "Deployment", undefined, [objectOf(plan(), OPERATOR)]),
        "",
        "it is not its own rival",
      );
    });

    it("is always told the protocol, with TLS by default (traps 9 and 10)", () => {
      const protocols = [{}, { tls: false }, { sasl: SASL }, { sasl: SASL, tls: false }].map(
        (settings) => envOf(plan(settings)).SECURITY_PROTOCOL,
      );
      assert.deepEqual(protocols, ["SSL", "PLAINTEXT", "SASL_SSL", "SASL_PLAINTEXT"]);
      assert.match(warningsOf(plan({ tls: false, sasl: { ...SASL, mechanism: "plain" } })), /password in clear/);
    });

    it("gets credentials by reference, under a name that it masks in its log (traps 10 and 12)", () => {
      assert.deepEqual(envOf(plan({ sasl: SASL, tls: MUTUAL })), {
        NAMESPACE: "streaming",
        RESOURCE_LABELS: "strimzi.io/cluster=events,slipway/admitted=c3c428a2",
        USE_FINALIZERS: "true",
        KAFKA_BOOTSTRAP_SERVERS: "kafka:9092",
        SECURITY_PROTOCOL: "SASL_SSL",
        SASL_ENABLED: "true",
        SASL_MECHANISM: "scram-sha-512",
        SASL_USERNAME: { name: "msk", key: "username" },
        SASL_PASSWORD: { name: "msk", key: "password" },
        CLUSTER_NAMESPACE: "streaming",
        TLS_TRUSTED_CERTS_SECRET_NAME: "ca",
        TLS_SECRET_NAME: "id",
        TLS_CERT_NAME: "tls.crt",
        TLS_KEY_NAME: "tls.key",
      });
      assertRefused(config({ sasl: { ...SASL, password: "clear" } }), /sasl\.password: would be stored in clear/);
      assert.equal(envOf(plan({ sasl: { ...SASL, username: "$(HOME)" } })).SASL_USERNAME, "$$(HOME)");
    });

    it("may read just the Secrets of its CA and identity", () => {
      const secrets = (settings) =>
        objectOf(plan(settings), "Role/streaming/events-topic-operator").rules.filter(
          ({ resources }) => resources[0] === "secrets",
        );
      assert.deepEqual(secrets({ tls: MUTUAL }), [
        { apiGroups: [""], resources: ["secrets"], resourceNames: ["ca", "id"], verbs: ["get"] },
      ]);
      assert.deepEqual(secrets({ sasl: SASL }), []);
    });

    it("gets a Secret of its own for what is in another form", () => {
      const keys = (tls) => Object.keys(objectOf(plan({ tls }), "Secret/streaming/events-topic-operator").data);
      assert.deepEqual(keys({ ca: PEM + PEM }), ["ca-0.crt", "ca-1.crt"]);
      assert.deepEqual(keys({ ...MUTUAL, ca: "${secrets.ca.pem}", certificate: PEM }), [
        "ca-0.crt",
        "client.pem",
        "client.key",
      ]);
      assertRefused(config({ tls: { certificate: PEM } }), /give both/);
      assertRefused(config({ tls: { ca: "ca.pem" } }), /tls\.ca: is no certificate/);
    });

    it("gets its certificates as files before 1.0", () => {
      const { PUBLIC_CA, TLS_AUTH_ENABLED } = envOf(plan({}, at("0.45.0")));
      assert.deepEqual([PUBLIC_CA, TLS_AUTH_ENABLED], ["true", "false"]);
      for (const [version, folder] of [
        ["0.49.1", "/etc/tls-sidecar/cluster-ca-certs"],
        ["0.50.0", "/etc/cluster-ca-certs"],
      ]) {
        const { containers, volumes } = podOf(plan({ tls: MUTUAL }, at(version)));
        const files = containers[0].volumeMounts.flatMap(({ name, mountPath }) => {
          const { secret } = volumes.find((volume) => volume.name === name);
          return (secret?.items ?? []).map(({ key, path }) => `${secret.secretName} ${key} ${mountPath}/${path}`);
        });
        assert.deepEqual(files, [
          `ca ca.crt ${folder}/ca.crt`,
          "id tls.crt /etc/eto-certs/entity-operator.crt",
          "id tls.key /etc/eto-certs/entity-operator.key",
        ]);
      }
    });

    it("starts with its password escaped for JAAS (trap 11)", () => {
      const [shell, ...flags] = podOf(plan({ sasl: SASL })).containers[0].command;
      assert.doesNotMatch(flags.join(), /\$[$(]/, "Kubernetes would rewrite it");
      const passwords = fc.string({ unit: fc.constantFrom(..."\"\\'$&`{}* a\n\r"), minLength: 1 });
      fc.assert(
        fc.property(passwords, (password) => {
          const env = { STRIMZI_SASL_USERNAME: 'a"b', STRIMZI_SASL_PASSWORD: password };
          const seen = execFileSync(shell, [...flags, "/usr/bin/env"], { env, encoding: "utf8" }).split("\n");
          assert.ok(seen.includes(`STRIMZI_SASL_PASSWORD=${JSON.stringify(password).slice(1, -1)}`), seen.join("\n"));
          assert.ok(seen.includes('STRIMZI_SASL_USERNAME=a\\"b'));
        }),
        { seed: 1, numRuns: 40 },
      );
    });

    it("can skip the review of the brokers' settings (trap 13)", () => {
      const topicOperator = { skipClusterConfigReview: true, alterableTopicConfig: [], interval: "5m" };
      const env = envOf(plan({ topicOperator }));
      assert.deepEqual(
        [env.SKIP_CLUSTER_CONFIG_REVIEW, env.ALTERABLE_TOPIC_CONFIG, env.FULL_RECONCILIATION_INTERVAL_MS],
        ["true", "NONE", "300000"],
      );
    });

    it("restarts when a Secret that it reads changes (trap 14)", () => {
      const { annotations } = stepOf(plan({ sasl: SASL, tls: { ca: PEM } }), OPERATOR).manifest.spec.template.metadata;
      assert.deepEqual(annotations["slipway/revision"].source.steps, [
        "Secret/streaming/events-topic-operator",
        "Secret/streaming/msk",
      ]);
    });
  });

  describe("a connection", () => {
    it("installs nothing without topics, but has its references checked", () => {
      assert.deepEqual(stepsOf(plan({ topics: {}, sasl: SASL, tls: MUTUAL })), []);
      assertRefused(
        config({ topics: {}, sasl: { ...SASL, password: "${secrets.msk.pasword}" } }),
        /did you mean "password"/,
      );
    });

    it("refuses what is no list of brokers", () => {
      for (const bootstrapServers of ["kafka", "SSL://kafka:9092", "a:1,", "a:70000", ["a"]])
        assertRefused(config({ bootstrapServers }), /bootstrapServers.*is no list of brokers/);
      assert.equal(plan({ bootstrapServers: ["[::1]:9092", "b:1"] }).workloads.events.address, "[::1]:9092,b:1");
    });

    it("takes its brokers from a run, by reference where it can", () => {
      const withRun = (namespace, output = {}) => {
        const module = { source: "oci://example.com/msk:1.0.0" };
        const run = {
          type: "terraform",
          namespace,
          module,
          backend: { type: "kubernetes" },
          outputs: { brokers: output },
        };
        return plan({ bootstrapServers: "${outputs.run.brokers}" }, { workloads: { run } });
      };
      assert.deepEqual(envOf(withRun("streaming")).KAFKA_BOOTSTRAP_SERVERS, { name: "run-outputs", key: "brokers" });
      assert.equal(envOf(withRun("infra")).KAFKA_BOOTSTRAP_SERVERS, "unknown-run-outputs-brokers");
      assert.equal(envOf(withRun("infra", { sensitive: true })).KAFKA_BOOTSTRAP_SERVERS.name, "events-topic-operator");
      assert.ok(precedes(withRun("infra"), "Terraform/infra/run", OPERATOR));
    });
  });
});
