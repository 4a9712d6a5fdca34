import assert from "node:assert/strict";
import fc from "fast-check";
import { propertiesFile } from "../../components/workloads/nifi/secrets";
import { assertRefused, errorsOf, objectOf, planOf, precedes, stepOf, stepsOf, warningsOf } from "../support/plan";

const V1 = { version: "1.28.1", zookeeper: "zookeeper.data:2181" };
const OIDC = {
  type: "oidc",
  discoveryUrl: "https://login.example.com/.well-known/openid-configuration",
  clientId: "nifi",
  clientSecret: "${secrets.app.client}",
  admins: ["Admin+1@example.com"],
};
const REGISTRIES = { main: { url: "http://registry.data:18080" } };
const FLOW = { registry: "main", bucketId: "b", flowId: "f", version: 3 };
const CLUSTER = "NifiCluster/data/ingest";

const config = (settings = {}, { workloads = {}, ...rest } = {}) => ({
  secrets: { app: { data: { client: "marker-client", db: "marker-db" }, namespaces: ["other"] } },
  workloads: { ingest: { type: "nifi", namespace: "data", version: "2.6.0", ...settings }, ...workloads },
  ...rest,
});
const plan = (settings?, rest?) => planOf(config(settings, rest));
const clusterOf = (settings?, rest?) => objectOf(plan(settings, rest), CLUSTER).spec;
const decode = (text) => Buffer.from(text, "base64").toString();
const patched = (spec, settings = {}) => config({ patches: { NifiCluster: { spec } }, ...settings });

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

describe("the operator nifikop", () => {
  const RELEASE = "Release/nifikop/nifikop";
  const withOperator = (nifikop, settings = {}) => config(settings, { operators: { nifikop } });

  it("watches its own namespace, each NiFi's and those listed, all made before it (trap 1)", () => {
    const made = planOf(withOperator({ watchNamespaces: ["team", "data"] }));
    assert.deepEqual(objectOf(made, RELEASE).namespaces, ["data", "nifikop", "team"]);
    for (const name of ["data", "nifikop", "team"]) assert.ok(precedes(made, `Namespace/${name}`, RELEASE), name);
    assertRefused(withOperator({ values: { namespaces: [] } }), /values.namespaces: .*watchNamespaces/);
  });

  it("can be installed alone, after cert-manager", () => {
    const made = planOf({ operators: { nifikop: { install: true, watchNamespaces: ["team"] } } });
    assert.deepEqual(objectOf(made, RELEASE).namespaces, ["nifikop", "team"]);
    assert.ok(precedes(made, "Release/cert-manager/cert-manager", RELEASE));
  });

  it("runs without the webhook (trap 2)", () => {
    const { webhook, certManager } = objectOf(plan(), RELEASE);
    assert.deepEqual([webhook, certManager], [{ enabled: false }, { enabled: true }]);
    assertRefused(withOperator({ values: { webhook: { enabled: true }, certManager: { enabled: false } } }), [
      /values.webhook.enabled: /,
      /values.certManager.enabled: /,
    ]);
  });

  it("keeps the account that the chart binds (trap 3)", () => {
    assert.equal(objectOf(plan(), RELEASE).serviceAccount, undefined);
    assertRefused(withOperator({ values: { serviceAccount: { name: "mine" } } }), /serviceAccount.name: .*no rights/);
  });

  it("refuses a version whose CRDs would drop fields", () => {
    assertRefused(withOperator({ version: "1.16.0" }), /version: .*1.17.0 or later/);
    assert.equal(stepOf(planOf(withOperator({ version: "1.18.0" })), RELEASE).chart.version, "1.18.0");
  });

  it("when borrowed, installs nothing and must watch the namespace", () => {
    const expected = (made) =>
      made.units.find(({ id }) => id === "workload ingest").expectations.map(({ object, soft }) => [object.name, soft]);
    const made = planOf(withOperator({ install: false }));
    assert.deepEqual(
      stepsOf(made).filter(({ type }) => type === "release"),
      [],
    );
    assert.deepEqual(expected(made), [
      ["nifikop", false],
      ["certificates.cert-manager.io", false],
    ]);
    const vouched = withOperator({ install: false, watchNamespaces: ["data"] }, { tls: false });
    assert.deepEqual(expected(planOf(vouched)), [["nifikop", true]]);
  });

  it("takes its image and NiFi's from the mirror", () => {
    const made = plan({}, { mirror: { images: "mirror.example.com" } });
    assert.equal(objectOf(made, RELEASE).image.repository, "mirror.example.com/konpyutaika/docker-images/nifikop");
    assert.equal(objectOf(made, CLUSTER).spec.clusterImage, "mirror.example.com/apache/nifi:2.6.0");
  });
});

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

describe("what lives in a NiFi", () => {
  const FULL = {
    login: OIDC,
    users: { ann: { identity: "ann@example.com", policies: [{ resource: "/flow", action: "read" }] } },
    groups: {
      ops: {
        members: ["ann"],
        policies: [
          { resource: "/data", action: "write" },
          { resource: "/policies", action: "read", component: "processors/1a" },
        ],
      },
    },
    registries: REGISTRIES,
    parameterContexts: { common: {} },
    flows: {
      orders: {
        ...FLOW,
        parameterContext: "common",
        parameters: { "batch size": 500, url: "db://${secrets.app.db}@host" },
      },
    },
  };

  it("is deleted from flows down to cert-manager, and awaited by its id", () => {
    const made = plan(FULL);
    const inside = [
      "User/data/ingest-user-ann",
      "UserGroup/data/ingest-ops",
      "RegistryClient/data/ingest-main",
      "ParameterContext/data/ingest-orders",
    ].map((id) => `Nifi${id}`);
    const flow = "NifiDataflow/data/ingest-orders";
    const order = [
      "Release/cert-manager/cert-manager",
      "Release/nifikop/nifikop",
      "Secret/data/ingest-orders-parameters",
      CLUSTER,
      ...inside,
      flow,
    ];
    order.slice(1).forEach((id, index) => assert.ok(precedes(made, order[index], id), id));
    assert.ok(precedes(made, "NifiParameterContext/data/ingest-common", inside.at(-1)));
    for (const id of inside) assert.equal(stepOf(made, id).ready, "jsonpath={.status.id}");
    assert.equal(stepOf(made, flow).ready, "jsonpath={.status.processGroupID}");
  });

  it("writes registries as v2alpha1 (trap 4)", () => {
    const { apiVersion, spec } = objectOf(plan(FULL), "NifiRegistryClient/data/ingest-main");
    assert.deepEqual(
      [apiVersion, spec.registryClientConfig],
      ["nifi.konpyutaika.com/v2alpha1", { uri: REGISTRIES.main.url }],
    );
  });

  it("reads Git with a token by reference, on NiFi 2 and at a commit", () => {
    const registries = { main: { type: "gitlab", repository: "acme/data/flows", token: "${secrets.app.db}" } };
    const made = plan({ registries });
    const { repositoryNamespace, accessTokenSecretRef } = objectOf(made, "NifiRegistryClient/data/ingest-main").spec
      .gitlabConfig;
    assert.deepEqual(
      [repositoryNamespace, accessTokenSecretRef],
      ["acme/data", { name: "app", namespace: "data", data: "db" }],
    );
    assert.ok(precedes(made, "Secret/data/app", "NifiRegistryClient/data/ingest-main"));
    assertRefused(config({ ...V1, registries, flows: { a: FLOW } }), [
      /type: needs NiFi 2/,
      /version: must be a commit/,
    ]);
    assertRefused(
      config({ registries: REGISTRIES, flows: { a: { ...FLOW, version: "3" } } }),
      /version: must be a number/,
    );
  });

  it("puts just the secret parameters in a Secret, and takes over no context", () => {
    const made = plan(FULL);
    const ref = (name) => ({ name, namespace: "data" });
    assert.deepEqual(objectOf(made, "NifiParameterContext/data/ingest-orders").spec, {
      clusterRef: ref("ingest"),
      parameters: [{ name: "batch size", value: "500" }],
      secretRefs: [ref("ingest-orders-parameters")],
      inheritedParameterContexts: [ref("ingest-common")],
      disableTakeOver: true,
    });
    const { url, ...others } = objectOf(made, "Secret/data/ingest-orders-parameters").data;
    assert.deepEqual([decode(url), others], ["db://unknown-app-db@host", {}]);
    assert.deepEqual(objectOf(made, "NifiDataflow/data/ingest-orders").spec.parameterContextRef, ref("ingest-orders"));
    assert.deepEqual(objectOf(made, "NifiParameterContext/data/ingest-common").spec.parameters, []);
    assertRefused(
      config({ parameterContexts: { a: { parameters: { "a b": "${secrets.app.db}" } } } }),
      /is sensitive, so its name/,
    );
  });

  it("gives a flow without parameters the shared context, or none", () => {
    const contextOf = (more) =>
      objectOf(plan({ ...FULL, flows: { a: { ...FLOW, ...more } } }), "NifiDataflow/data/ingest-a").spec
        .parameterContextRef?.name;
    assert.deepEqual([contextOf({ parameterContext: "common" }), contextOf({})], ["ingest-common", undefined]);
    assert.match(
      errorsOf(() => contextOf({ parameterContext: "comon" })).join(),
      /no parameter context "comon"; did you mean/,
    );
  });

  it("makes people without certificates, with policies of the right type", () => {
    const made = plan(FULL);
    const { createCert, accessPolicies } = objectOf(made, "NifiUser/data/ingest-user-ann").spec;
    assert.deepEqual([createCert, accessPolicies], [false, [{ type: "global", resource: "/flow", action: "read" }]]);
    const group = objectOf(made, "NifiUserGroup/data/ingest-ops").spec;
    assert.deepEqual([group.identity, group.usersRef[0].name], ["ops", "ingest-user-ann"]);
    assert.deepEqual(group.accessPolicies, [
      { type: "component", resource: "/data", action: "write", componentType: "process-groups" },
      { type: "component", resource: "/policies", action: "read", componentType: "processors", componentId: "1a" },
    ]);
    const [admin] = objectOf(made, CLUSTER).spec.managedAdminUsers;
    assert.equal(admin.identity, OIDC.admins[0]);
    assert.match(admin.name, /^[a-z0-9-]+$/);
  });

  it("refuses a user named twice, an unknown member and a policy that cannot apply", () => {
    const policies = [
      { resource: "/flow", action: "read", component: "processors/1" },
      { resource: "/data-transfer", action: "read" },
    ];
    assertRefused(
      config({
        login: OIDC,
        users: { ann: { identity: OIDC.admins[0], policies } },
        groups: { ops: { members: ["anne"] } },
      }),
      [
        /ann.identity: .*a second time/,
        /no user "anne"; did you mean/,
        /component: has no effect/,
        /component: must be a port/,
      ],
    );
  });
});
