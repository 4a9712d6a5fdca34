import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import fc from "fast-check";
import { parse } from "yaml";
import { evaluate } from "../../components/core/config/derive";
import { isMap, merge, replaceDeferred } from "../../components/core/config/values";
import { assertRefused, objectOf, planOf, precedes, stepOf, stepsOf, warningsOf } from "../support/plan";
import { upstreamYaml } from "../support/upstream";

const [RELEASE, SECRET] = ["Release/akhq/console", "Secret/akhq/console-configuration"];
const SASL = { mechanism: "scram-sha-512", username: "app", password: "${secrets.s.password}" };
const INGRESS = { host: "akhq.example.com", alb: { certificateArn: "arn:aws:acm:eu-central-1:1:certificate/0" } };
const OIDC = {
  type: "oidc",
  discoveryUrl: "https://login.example.com/realms/a/.well-known/openid-configuration",
  clientId: "akhq",
  clientSecret: "${secrets.s.password}",
};

const config = (settings = {}, connection = {}, rest = {}) => ({
  secrets: { s: { data: { password: "unused", pem: "unused" } }, theirs: { from: { type: "existing" } } },
  workloads: {
    events: { type: "kafka", bootstrapServers: "kafka:9096", ...connection },
    console: { type: "akhq", namespace: "akhq", clusters: ["events"], ...settings },
  },
  ...rest,
});
const plan = (...args) => planOf(config(...args));
const sha256 = (text) => createHash("sha256").update(text).digest("hex");

/** The Secret's file, where every declared secret is `secret` and a generated one is `generated-KEY`. */
function sealedOf(planned, secret = "marker") {
  const fill = (value) =>
    replaceDeferred(value, ({ source }) =>
      source.type === "derived"
        ? evaluate(source, fill(source.from))
        : source.type === "generated"
          ? `generated-${source.key}`
          : secret,
    );
  const file = fill(stepOf(planned, SECRET).manifest.data)["application-secrets.yml"];
  return parse(Buffer.from(file, "base64").toString(), { version: "1.1" });
}
const settingsOf = (planned, secret?) => merge(objectOf(planned, RELEASE).configuration, sealedOf(planned, secret));

describe("akhq", () => {
  it("connects as the `kafka` workload says, with credentials in the Secret alone", () => {
    const tls = { ca: "${secrets.s.pem}", certificate: "${secrets.s.pem}", key: "${secrets.s.pem}" };
    const planned = plan({}, { sasl: SASL, tls });
    assert.deepEqual(objectOf(planned, RELEASE).configuration.akhq.connections.events.properties, {
      "bootstrap.servers": "kafka:9096",
      "security.protocol": "SASL_SSL",
      "sasl.mechanism": "SCRAM-SHA-512",
      "ssl.truststore.type": "PEM",
      "ssl.keystore.type": "PEM",
    });
    assert.deepEqual(sealedOf(planned).akhq.connections.events.properties, {
      "sasl.jaas.config":
        'org.apache.kafka.common.security.scram.ScramLoginModule required username="app" password="marker";',
      "ssl.truststore.certificates": "marker",
      "ssl.keystore.certificate.chain": "marker",
      "ssl.keystore.key": "marker",
    });
    assert.doesNotMatch(JSON.stringify(objectOf(planned, RELEASE)), /unknown-/);
    assert.ok(precedes(planned, SECRET, RELEASE));
  });

  it("shows any number of `kafka` workloads, and nothing else", () => {
    const many = config({ clusters: ["events", "logs"] });
    many.workloads.logs = { type: "kafka", bootstrapServers: "logs:9092", tls: false };
    assert.deepEqual(Object.keys(settingsOf(planOf(many)).akhq.connections), ["events", "logs"]);
    many.workloads.logs = { type: "akhq", clusters: ["events"] };
    assertRefused(many, /clusters\[1\]: "logs" is .*name a `kafka` one/);
    assertRefused(config({ clusters: ["event", "events", "events"] }), [/did you mean "events"/, /listed twice/]);
  });

  it("reads someone else's Secret where the connection lives, or else beside itself", () => {
    const home = (connection) =>
      plan({}, { sasl: { ...SASL, password: "${secrets.theirs.password}" }, ...connection })
        .units.find(({ key }) => key === "console")
        .expectations.find(({ object }) => object.name === "theirs").object.namespace;
    assert.deepEqual([{ topics: { a: {} } }, { namespace: "streaming" }, {}].map(home), [
      "events",
      "streaming",
      "akhq",
    ]);
  });

  it("keeps any password as text in JAAS and from Micronaut (trap 11)", () => {
    const planned = plan({ login: { ...OIDC, admins: ["a"] } }, { sasl: { ...SASL, mechanism: "plain" } });
    const unescape = (_, code) =>
      ({ n: "\n", r: "\r" })[code] ?? (code.length > 1 ? String.fromCharCode(parseInt(code, 8)) : code);
    fc.assert(
      fc.property(fc.string({ unit: fc.constantFrom(..."\"\\'${}:# n1é\n\r", "${") }), (password) => {
        const { akhq, micronaut } = sealedOf(planned, password);
        const line = akhq.connections.events.properties["sasl.jaas.config"];
        const [, quoted] = /PlainLoginModule required username="app" password="((?:[^"\\$\n\r]|\\.)*)";$/.exec(line);
        assert.equal(quoted.replace(/\\([0-3][0-7]{2}|.)/g, unescape), password);
        const secret = micronaut.security.oauth2.clients.oidc["client-secret"];
        assert.equal(
          secret.replace(/\$\{([^}]*)\}/g, (_, inner) => (inner === ":$" ? "$" : "expanded")),
          password,
        );
      }),
      { seed: 1, numRuns: 200 },
    );
  });

  it("keeps a secret in `configuration` from Micronaut too (trap 11)", () => {
    const planned = plan({ configuration: { token: "${secrets.s.password}" } });
    assert.equal(sealedOf(planned, "a${b}").token, "a${:$}{b}");
  });

  it("restarts when its Secret changes (trap 14)", () => {
    const { podAnnotations, existingSecrets } = stepOf(plan(), RELEASE).values;
    assert.deepEqual(podAnnotations["slipway/revision"].source.steps, [`Secret/akhq/${existingSecrets}`]);
  });

  it("has the whole set of login settings by default (trap 15)", () => {
    const planned = plan();
    const { micronaut, akhq } = settingsOf(planned);
    assert.deepEqual(micronaut.security, {
      enabled: true,
      token: { jwt: { signatures: { secret: { generator: { secret: "generated-jwt" } } } } },
    });
    assert.deepEqual(akhq.security, {
      "default-group": "no-roles",
      "basic-auth": [{ username: "admin", password: sha256("generated-password"), groups: ["admin"] }],
    });
    assert.ok(
      planned.units.find(({ key }) => key === "console").secretValues.jwt.generate.length * Math.log2(62) >= 256,
    );
    assert.deepEqual(planned.workloads.console.secrets, ["console-configuration", "console-login"]);
  });

  it("takes given passwords, and more users in groups that exist", () => {
    const password = "${secrets.s.password}";
    const login = (groups) => ({ type: "basic", password, users: { ann: { password, groups } } });
    const configuration = { akhq: { security: { groups: { "topic-team": [{ role: "topic-admin" }] } } } };
    assert.deepEqual(sealedOf(plan({ login: login(["topic-team"]), configuration })).akhq.security["basic-auth"], [
      { username: "admin", password: sha256("marker"), groups: ["admin"] },
      { username: "ann", password: sha256("marker"), groups: ["topic-team"] },
    ]);
    assertRefused(config({ login: login(["readr"]) }), /users\.ann\.groups: there is no group "readr"; did you mean/);
  });

  it("logs in through OIDC, with rights only for those named (trap 15)", () => {
    const login = {
      ...OIDC,
      admins: ["ann"],
      readers: ["bob"],
      groups: { staff: ["reader"] },
      groupsClaim: "groups",
      scopes: ["groups", "email"],
    };
    const { micronaut, akhq } = settingsOf(plan({ login }));
    const client = {
      "client-id": "akhq",
      "client-secret": "marker",
      scopes: ["openid", "email", "profile", "groups"],
      openid: { issuer: "https://login.example.com/realms/a" },
    };
    assert.deepEqual(micronaut.security.oauth2, { enabled: true, clients: { oidc: client } });
    const provider = {
      "username-field": "email",
      "groups-field": "groups",
      users: [
        { username: "ann", groups: ["admin"] },
        { username: "bob", groups: ["reader"] },
      ],
      groups: [{ name: "staff", groups: ["reader"] }],
    };
    assert.deepEqual(akhq.security, {
      "default-group": "no-roles",
      oidc: { enabled: true, providers: { oidc: provider } },
    });
    assertRefused(config({ login: OIDC }), /login: gives nobody any rights/);
    assertRefused(config({ login: { ...login, readers: ["ann"] } }), /readers\[0\]: is in `admins` too/);
  });

  it("refuses every way to an ingress without a login (trap 15)", () => {
    assertRefused(config({ login: { type: "none" }, ingress: INGRESS }), /login\.type: would make everyone/);
    assert.match(warningsOf(plan({ login: { type: "none" } })), /login\.type: makes every pod/);
    for (const configuration of [
      { micronaut: { security: { enabled: false } } },
      { "micronaut.security.enabled": false },
      { akhq: { security: { defaultGroup: "admin" } } },
      { akhq: { "security.basic-auth[0].groups": ["admin"] } },
      { akhq: { security: { groups: { "no-roles": [{ role: "reader" }] } } } },
      { micronaut: { security: { "intercept-url-map": [] } } },
      { micronaut: { security: { filter: { enabled: false } } } },
      { endpoints: { all: { port: 8080 } } },
    ])
      assertRefused(config({ ingress: INGRESS, configuration }), /console\.configuration.*; remove it/);
    assertRefused(config({ values: { ingress: { enabled: true } } }), /values\.ingress: would skip the check/);
    for (const name of [
      "MICRONAUT_SECURITY_ENABLED",
      "AKHQ_SECURITY_DEFAULT_GROUP",
      "MICRONAUT_ENVIRONMENTS",
      "ENDPOINTS_ALL_PORT",
    ])
      assertRefused(config({ values: { extraEnv: [{ name }] } }), /would override/);
  });

  it("serves only the console's port (trap 16)", () => {
    const planned = plan({ ingress: INGRESS, configuration: { micronaut: { server: { "context-path": "/akhq" } } } });
    const { metadata, spec } = objectOf(planned, "Ingress/akhq/console");
    const { service, fullnameOverride, readinessProbe } = objectOf(planned, RELEASE);
    assert.deepEqual(service, { type: "ClusterIP", port: 80 });
    assert.deepEqual(spec.rules[0].http.paths[0].backend.service, { name: fullnameOverride, port: { number: 80 } });
    assert.equal(metadata.annotations["alb.ingress.kubernetes.io/healthcheck-path"], "/akhq/api/me");
    assert.equal(readinessProbe.prefix, "/akhq");
    assert.equal(planned.workloads.console.address, "https://akhq.example.com/akhq");
    assert.ok(precedes(planned, RELEASE, "Ingress/akhq/console"));

    assertRefused(config({ values: { service: { type: "LoadBalancer", loadBalancerIP: "192.0.2.1" } } }), [
      /service\.type: would expose/,
      /service\.loadBalancerIP: would expose/,
    ]);
    assertRefused(config({ ingress: { ...INGRESS, alb: { targetType: "instance" } } }), /targetType: needs node ports/);
    assert.match(warningsOf(plan({ ingress: { host: "akhq.example.com" } })), /ingress: has no TLS/);
  });

  it("closes the management endpoints that stop or change it, unless `configuration` opens one", () => {
    const { endpoints } = settingsOf(plan());
    for (const id of ["stop", "refresh", "loggers"]) assert.deepEqual(endpoints[id], { enabled: false });
    assert.equal(endpoints.health, undefined);
    const opened = settingsOf(plan({ configuration: { "endpoints.loggers.enabled": true } }));
    assert.deepEqual([opened.endpoints.loggers, opened.endpoints.stop], [undefined, { enabled: false }]);
  });

  it("takes the scheme of its OIDC redirect from the load balancer", () => {
    const login = { ...OIDC, admins: ["ann"] };
    assert.deepEqual(settingsOf(plan({ login, ingress: INGRESS })).micronaut.server["host-resolution"], {
      "host-header": "Host",
      "protocol-header": "X-Forwarded-Proto",
    });
    const configuration = { "micronaut.server.hostResolution.host-header": "X-Host" };
    assert.equal(settingsOf(plan({ login, ingress: INGRESS, configuration })).micronaut.server, undefined);
  });

  it("always has a ConfigMap beside its Secret (trap 17)", () => {
    const planned = plan({ login: { type: "none" } }, { bootstrapServers: "${secrets.s.password}" });
    assert.deepEqual(objectOf(planned, RELEASE).configuration.akhq, {
      connections: { events: { properties: { "security.protocol": "SSL" } } },
    });
    assertRefused(config({ values: { extraEnv: [{ name: "AKHQ_CONFIGURATION" }], configuration: null } }), [
      /extraEnv\[0\]\.name: would override/,
      /values\.configuration: /,
    ]);
    assert.ok(!stepsOf(plan({ login: { type: "none" } })).some(({ id }) => id.startsWith("Secret")));
  });

  it("runs as a numbered user, with time to start (trap 18)", () => {
    const { securityContext, livenessProbe } = objectOf(plan(), RELEASE);
    assert.ok(securityContext.runAsNonRoot && securityContext.runAsUser > 0);
    assert.ok(livenessProbe.initialDelaySeconds >= 60);
  });

  it("passes other configuration through, and its secrets to the Secret", () => {
    const registry = { url: "https://${REGISTRY}", "basic-auth-password": "${secrets.s.password}" };
    const server = { "access-log": { enabled: true } };
    const planned = plan({
      configuration: { akhq: { server, connections: { events: { "schema-registry": registry } } } },
    });
    const { akhq } = objectOf(planned, RELEASE).configuration;
    assert.deepEqual(
      [akhq.server, akhq.connections.events["schema-registry"]],
      [server, { url: "https://${REGISTRY}" }],
    );
    assert.deepEqual(sealedOf(planned).akhq.connections.events, {
      "schema-registry": { "basic-auth-password": "marker" },
    });
    assertRefused(
      config({ configuration: { "akhq.connections.events.properties.bootstrap.servers": "x" } }),
      /set from the `kafka`/,
    );
  });

  it("sets only values that the chart has, at the chart's version", async () => {
    const planned = plan({ labels: { team: "a" } }, {}, { mirror: { images: "registry.example.com" } });
    // The templates read this one, though the file leaves it out.
    const known = { ...(await upstreamYaml("akhq/values.yaml")), fullnameOverride: "", configuration: {} };
    const unknown = (ours, theirs) =>
      isMap(theirs) && Object.keys(theirs).length > 0
        ? Object.keys(ours).flatMap((key) => (key in theirs ? unknown(ours[key], theirs[key]) : [key]))
        : [];
    assert.deepEqual(unknown(objectOf(planned, RELEASE), known), []);
    assert.equal(objectOf(planned, RELEASE).image.repository, "registry.example.com/tchiotludo/akhq");
    assert.equal(stepOf(planned, RELEASE).chart.version, (await upstreamYaml("akhq/Chart.yaml")).version);
    assertRefused(config({ version: "0.3.1" }), /version: .*from 0\.25\.0 on/);
  });
});
