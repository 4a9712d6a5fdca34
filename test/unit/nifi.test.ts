import assert from "node:assert/strict";
import fc from "fast-check";
import { propertiesFile } from "../../components/workloads/nifi/secrets";
import { V1, OIDC, REGISTRIES, FLOW, CLUSTER, config, plan, clusterOf, decode, patched } from "../support/nifi";
import { assertRefused, objectOf, planOf, precedes, stepOf, stepsOf, warningsOf } from "../support/plan";

/** Reads the text as the operator does, and then as Java does. */
function readProperties(text: string) {
  const lines = text.split("\n").filter((line) => line.includes("="));
  const unescape = (value) =>
    value.replace(/\\(?:u(.{4})|(.?))/g, (_, code, other) => (code ? String.fromCharCode(parseInt(code, 16)) : other));
  return Object.fromEntries(
    lines.map((line) => [line.slice(0, line.indexOf("=")), unescape(line.slice(line.indexOf("=") + 1).trim())]),
  );
}
const propertiesOf = (settings?) =>
  readProperties(decode(objectOf(plan(settings), "Secret/data/ingest-properties").data["nifi.properties"]));

describe("a NiFi cluster", () => {
  it("is secured, protected and awaited by default", () => {
    const made = plan();
    const { listenersConfig, singleUserConfiguration } = objectOf(made, CLUSTER).spec;
    assert.deepEqual(
      listenersConfig.internalListeners.map(({ type }) => type),
      ["https", "cluster", "s2s", "load-balance"],
    );
    assert.deepEqual(singleUserConfiguration.secretRef, { name: "ingest-login", namespace: "data" });
    const { protect, ready, timeoutSeconds } = stepOf(made, CLUSTER);
    assert.deepEqual([protect, ready, timeoutSeconds], [true, "jsonpath={.status.state}=ClusterRunning", 1200]);
    assert.equal(made.workloads.ingest.address, "https://ingest.data.svc:8443/nifi");
    assert.equal(warningsOf(made), "");
  });

  it("needs ZooKeeper on NiFi 1, under a path of its own", () => {
    assertRefused(config({ version: "1.28.1" }), /zookeeper: is required for NiFi 1/);
    assertRefused(config({ ...V1, zookeeper: "$(id):2181" }), /zookeeper: .*HOST:PORT/);
    assertRefused(config({ zookeeperPath: "/a" }), /zookeeperPath: has no effect/);
    const twins = (more) => config({ ...V1, ...more }, { workloads: { twin: { type: "nifi", ...V1, ...more } } });
    const made = planOf(twins({}));
    const { clusterManager, zkAddress, zkPath } = objectOf(made, CLUSTER).spec;
    assert.deepEqual([clusterManager, zkAddress], ["zookeeper", V1.zookeeper]);
    assert.match(zkPath, /^\/nifi\.data\.ingest-[0-9a-f]{8}$/);
    assert.ok(!stepsOf(made).some(({ id }) => id.startsWith("Role.")));
    assertRefused(twins({ zookeeperPath: "/nifi" }), /twin.zookeeperPath: .*would join the two/);
  });

  it("gives NiFi 2 its Leases and ConfigMaps instead", () => {
    const made = plan();
    const { clusterManager, zkAddress, nodeConfigGroups } = objectOf(made, CLUSTER).spec;
    assert.deepEqual([clusterManager, zkAddress], ["kubernetes", undefined]);
    const { roleRef, subjects } = objectOf(made, "RoleBinding/data/ingest-nifi");
    assert.equal(subjects[0].name, nodeConfigGroups.default.serviceAccountName);
    const { rules } = objectOf(made, `${roleRef.kind}/data/${roleRef.name}`);
    assert.deepEqual(
      rules.flatMap(({ resources }) => resources),
      ["leases", "configmaps"],
    );
    assert.ok(precedes(made, "RoleBinding/data/ingest-nifi", CLUSTER));
  });

  it("retains every volume, and keeps heap and provenance within bounds", () => {
    const spec = clusterOf({ memory: "3Gi", storage: { size: "50Gi", provenance: "4Gi", className: "fast" } });
    const { storageConfigs, provenanceStorage } = spec.nodeConfigGroups.default;
    assert.deepEqual(
      storageConfigs.map(
        ({ name, reclaimPolicy, pvcSpec }) => `${name} ${reclaimPolicy} ${pvcSpec.resources.requests.storage}`,
      ),
      ["data Retain 2Gi", "flowfiles Retain 50Gi", "content Retain 50Gi", "provenance Retain 4Gi"],
    );
    assert.deepEqual([provenanceStorage, spec.readOnlyConfig.bootstrapProperties.nifiJvmMemory], ["3072 MB", "1536m"]);
    assertRefused(config({ heap: "2048Mi" }), /heap: leaves nothing/);
    assertRefused(config({ memory: "512Mi" }), /memory: is too little/);
    assertRefused(
      patched({ nodeConfigGroups: { default: { storageConfigs: [] } } }),
      /storageConfigs: decides which claims/,
    );
  });

  it("keeps its object when its key changes (trap 6)", () => {
    const renamed = planOf({ workloads: { intake: { ...config(V1).workloads.ingest, renamedFrom: "ingest" } } });
    assert.deepEqual(objectOf(renamed, CLUSTER), objectOf(plan(V1), CLUSTER));
  });

  it("leaves out nothing that the operator dereferences (trap 7)", () => {
    const { nodes, nodeConfigGroups } = clusterOf({ nodes: 2 });
    assert.ok(nodes.every(({ nodeConfigGroup }) => nodeConfigGroups[nodeConfigGroup]));
    assertRefused(patched({ listenersConfig: null, nodeConfigGroups: null }), [
      /listenersConfig: /,
      /nodeConfigGroups: /,
    ]);
    assertRefused(config({ flows: { a: { ...FLOW, registry: undefined } } }), /flows.a.registry: is required/);
    assertRefused(
      config({ registries: REGISTRIES, flows: { a: { ...FLOW, registry: "mian" } } }),
      /did you mean "?main/,
    );
  });

  it("follows the Secret with its sensitive key, which is made once and protected (trap 8)", () => {
    const made = plan();
    const { name, data } = objectOf(made, CLUSTER).spec.readOnlyConfig.nifiProperties.overrideSecretConfig;
    assert.ok(precedes(made, `Secret/data/${name}`, CLUSTER) && stepOf(made, `Secret/data/${name}`).protect);
    assert.match(
      decode(objectOf(made, `Secret/data/${name}`).data[data]),
      /^nifi.sensitive.props.key=.*sensitive-key$/m,
    );
    const generated = (from) => from.units.find(({ id }) => id === "workload ingest").secretValues["sensitive-key"];
    assert.deepEqual(generated(made), { generate: { length: 32, special: false }, protect: true });
    assert.equal(generated(plan({ protect: false })).protect, false);
    assert.equal(propertiesOf({ sensitiveKey: "${secrets.app.db}" })["nifi.sensitive.props.key"], "unknown-app-db");
    assertRefused(config({ properties: { "nifi.sensitive.props.key": "x" } }), /use `sensitiveKey`/);
  });

  it("maps a certificate's subject to its bare name under OIDC (trap 9)", () => {
    const properties = propertiesOf({ login: OIDC });
    const mapping = (part) => properties[`nifi.security.identity.mapping.${part}.dn`];
    const map = (subject) => subject.replace(new RegExp(mapping("pattern")), mapping("value"));
    assert.deepEqual(["CN=ingest-node-0", "CN=ingest-controller, O=x", "a@b.c"].map(map), [
      "ingest-node-0",
      "ingest-controller",
      "a@b.c",
    ]);
    assert.equal(mapping("transform"), "NONE");
    assertRefused(
      config({ login: OIDC, properties: { "nifi.security.identity.mapping.value.dn": "x" } }),
      /knows its nodes/,
    );
  });

  it("refuses users and groups under single-user login (trap 10)", () => {
    assertRefused(config({ users: { ann: { identity: "ann" } }, groups: { ops: {} } }), [
      /users: .*oidc/,
      /groups: .*oidc/,
    ]);
  });

  it("refuses anonymous users under single-user login, whose authorizer allows everything", () => {
    const anonymous = (value) => ({ properties: { "nifi.security.allow.anonymous.authentication": value } });
    assertRefused(config(anonymous(true)), /anonymous.authentication.*: would let anyone run code/);
    assert.equal(warningsOf(plan(anonymous(false))) + warningsOf(plan({ ...anonymous(true), login: OIDC })), "");
  });

  it("names users by their email, or by another claim, and asks for more scopes", () => {
    const oidc = (more, key) => propertiesOf({ login: { ...OIDC, ...more } })[`nifi.security.user.oidc.${key}`];
    assert.equal(oidc({}, "claim.identifying.user"), "email");
    assert.equal(oidc({ usernameClaim: "upn" }, "claim.identifying.user"), "upn");
    assert.equal(oidc({ scopes: ["profile", "groups"] }, "additional.scopes"), "profile,groups");
    assertRefused(config({ login: { ...OIDC, clientSecret: "clear" } }), /clientSecret: would be stored in clear/);
  });

  it("warns of several nodes without ZooKeeper (trap 11)", () => {
    assert.match(warningsOf(plan({ nodes: 2 })), /nodes: may stall in ClusterInitialized/);
    assert.equal(warningsOf(plan({ nodes: 2, zookeeper: V1.zookeeper })), "");
  });

  it("has a prometheus listener on NiFi 1 only (trap 12)", () => {
    assert.equal(clusterOf({ ...V1, metrics: true }).listenersConfig.internalListeners.at(-1).type, "prometheus");
    assertRefused(config({ metrics: true }), /metrics: .*scrape \/nifi-api/);
    assertRefused(patched({ listenersConfig: { internalListeners: [{ type: "prometheus" }] } }), /never turns ready/);
  });

  it("never asks the operator for a ClusterIssuer, but can use one that is a CA (trap 13)", () => {
    assert.deepEqual(clusterOf().listenersConfig.sslSecrets, { create: true });
    assertRefused(patched({ listenersConfig: { sslSecrets: { clusterScoped: true } } }), /clusterScoped: needs rights/);
    const signedBy = (how) => config({ tls: { issuer: "root" } }, { workloads: { root: { type: "issuer", ...how } } });
    const made = planOf(signedBy({ ca: {} }));
    const issuerRef = { name: "root", kind: "ClusterIssuer" };
    assert.deepEqual(objectOf(made, CLUSTER).spec.listenersConfig.sslSecrets, { create: true, issuerRef });
    assert.ok(precedes(made, "ClusterIssuer/root", CLUSTER));
    assertRefused(signedBy({ acme: { ingressClassName: "nginx" } }), /tls.issuer: is an ACME issuer/);
    assertRefused(signedBy({ selfSigned: {} }), /tls.issuer: is a self-signed issuer/);
  });

  it("reloads renewed certificates, and keeps the operator's identity (trap 14)", () => {
    assert.deepEqual(clusterOf().readOnlyConfig.nifiProperties.tlsAutoReload, { enabled: true });
    assertRefused(patched({ controllerUserIdentity: "a", nifiControllerTemplate: "%s" }), [
      /Identity: would lock/,
      /Template: would lock/,
    ]);
  });

  it("gives the single user only letters and digits (trap 15)", () => {
    const { secretValues } = plan().units.find(({ id }) => id === "workload ingest");
    assert.deepEqual(secretValues.password.generate, { length: 32, special: false });
    assertRefused(config({ login: { type: "single-user", username: "ann lee" } }), /username: .*letters and digits/);
  });

  it("scales at the highest ids only (trap 16)", () => {
    const ids = (nodes) => clusterOf({ nodes }).nodes.map(({ id }) => id);
    assert.deepEqual(
      [ids(2), ids(4)],
      [
        [0, 1],
        [0, 1, 2, 3],
      ],
    );
    assertRefused(patched({ nodes: [{ id: 7 }] }), /spec.nodes: decides which claims/);
  });

  it("sets no initContainerImage (trap 17)", () => {
    assert.equal(clusterOf().initContainerImage, undefined);
    assertRefused(patched({ initContainerImage: "bash" }), /initContainerImage: has no effect/);
  });

  it("takes a patch for what no setting covers", () => {
    const { nodeSelector, storageConfigs } = objectOf(
      planOf(patched({ nodeConfigGroups: { default: { nodeSelector: { a: "b" } } } })),
      CLUSTER,
    ).spec.nodeConfigGroups.default;
    assert.deepEqual([nodeSelector, storageConfigs.length], [{ a: "b" }, 4]);
  });

  it("accepts names up to each of NiFiKop's limits, and no further", () => {
    const sized = (key, namespace, more = {}) => ({
      workloads: { ["a".repeat(key)]: { type: "nifi", version: "2.6.0", namespace: "n".repeat(namespace), ...more } },
    });
    const tls = { issuer: { name: "root", kind: "ClusterIssuer" } };
    for (const [key, namespace, more, error] of [
      [40, 6, {}, /-ca\.n+\.cluster\.local, which may have only 64/],
      [40, 22, { tls }, /a\.n+, which may have only 63/],
      [52, 1, { tls }, /-controller, which may have only 63/],
    ]) {
      const { spec } = objectOf(
        planOf(sized(key, namespace, more)),
        `NifiCluster/${"n".repeat(namespace)}/${"a".repeat(key)}`,
      );
      assert.ok(spec.nodeUserIdentityTemplate.replace("%d", "99").length <= 64);
      assert.ok(spec.nodeUserIdentityTemplate.startsWith("a".repeat(key)));
      assertRefused(sized(key + 1, namespace, more), error);
    }
    assertRefused({ workloads: { "1st": { type: "nifi", version: "2.6.0" } } }, /start it with a letter/);
  });

  it("keeps users' text as text in nifi.properties", () => {
    const unit = fc.oneof(
      fc.constantFrom("\\", "\n", "\r", " ", "=", "u", "\t", "\u00a0"),
      fc.string({ unit: "binary", maxLength: 1 }),
    );
    const roundTrip = fc.property(fc.string({ unit }), (value) => {
      const text = propertiesFile({ a: value, b: "next" });
      assert.match(text, /^[ -~\n]*$/);
      assert.deepEqual(readProperties(text), { a: value, b: "next" });
    });
    fc.assert(roundTrip, { seed: 17, numRuns: 500 });
    assert.equal(
      propertiesOf({ properties: { "nifi.ui.banner.text": "C:\\é\nx=1" } })["nifi.ui.banner.text"],
      "C:\\é\nx=1",
    );
    assertRefused(config({ properties: { "nifi.python.command": "" } }), /is empty, and NiFiKop would use its default/);
  });

  it("restarts its nodes when their properties change, but not for a flow", () => {
    const revision = (settings) => clusterOf(settings).pod.annotations["slipway/revision"];
    assert.notEqual(revision({ properties: { a: 1 } }), revision({}));
    assert.equal(
      revision({ registries: REGISTRIES, flows: { a: { ...FLOW, parameters: { p: "${secrets.app.db}" } } } }),
      revision({}),
    );
  });

  it("is reached through a sticky HTTPS ingress, whose host it trusts", () => {
    const made = plan({ ingress: { host: "nifi.example.com", tls: true } });
    const { metadata, spec } = objectOf(made, "Ingress/data/ingest");
    const { externalServices, readOnlyConfig } = objectOf(made, CLUSTER).spec;
    const [{ name, spec: service }] = externalServices;
    assert.deepEqual(spec.rules[0].http.paths[0].backend.service, {
      name,
      port: { number: service.portConfigs[0].port },
    });
    assert.equal(metadata.annotations["nginx.ingress.kubernetes.io/backend-protocol"], "HTTPS");
    assert.equal(metadata.annotations["nginx.ingress.kubernetes.io/affinity"], "cookie");
    assert.ok(readOnlyConfig.nifiProperties.webProxyHosts.includes("nifi.example.com"));
    assert.ok(precedes(made, CLUSTER, "Ingress/data/ingest"));
    assert.equal(made.workloads.ingest.address, "https://nifi.example.com/nifi");
    assert.equal(warningsOf(made), "");
    assert.match(warningsOf(plan({ ingress: { host: "nifi.example.com" } })), /ingress: names no certificate/);
    const alb = { host: "nifi.example.com", alb: { targetType: "instance" } };
    assert.equal(clusterOf({ ingress: alb }).externalServices[0].spec.type, "NodePort");
  });

  it("without TLS has no login, says so, and stays inside the cluster", () => {
    const made = plan({ tls: false });
    const { listenersConfig, singleUserConfiguration } = objectOf(made, CLUSTER).spec;
    assert.deepEqual(
      [listenersConfig.internalListeners[0].type, listenersConfig.sslSecrets, singleUserConfiguration],
      ["http", undefined, undefined],
    );
    assert.match(warningsOf(made), /tls: is off/);
    assertRefused(config({ tls: false, login: OIDC, ingress: { host: "a.example.com" } }), [
      /login: /,
      /ingress: would let anyone/,
    ]);
  });
});
