import assert from "node:assert/strict";
import { assertRefused, objectOf, planOf, precedes, stepOf, stepsOf, warningsOf } from "../support/plan";
import { assertChartTakes } from "../support/chart-values";

const RELEASE = "Release/cert-manager/cert-manager";
const CA = { type: "issuer", ca: {} };
const ACME = { type: "issuer", acme: { ingressClassName: "nginx" } };
const web = (more = {}) => ({ type: "certificate", issuer: "main", hosts: ["web.example.com"], ...more });
const withOperator = (settings) => ({ operators: { "cert-manager": settings }, workloads: { main: CA } });

describe("cert-manager", () => {
  it("is a release with its start-up check, and comes before every issuer (trap 1)", () => {
    const plan = planOf({ workloads: { main: CA } });
    assert.equal(objectOf(plan, RELEASE).startupapicheck.enabled, true);
    assert.ok(precedes(plan, RELEASE, "Issuer/cert-manager/main-root"));
    assertRefused(withOperator({ method: "manifests" }), /method: cert-manager has only a chart/);
    assertRefused(withOperator({ values: { startupapicheck: { enabled: false } } }), /before the webhook answers/);
  });

  it("keeps its CRDs out of the release, and may be there already (trap 2)", () => {
    const { values, crdValues } = stepOf(planOf({ workloads: { main: CA } }), RELEASE);
    assert.deepEqual([values.crds, crdValues], [{ enabled: false }, { crds: { enabled: true } }]);
    assertRefused(withOperator({ values: { installCRDs: true, crds: { enabled: true } } }), [
      /values.installCRDs: is set by Slipway/,
      /values.crds.enabled: is set by Slipway/,
    ]);
    assert.ok(stepsOf(planOf(withOperator({ install: false }))).every(({ type }) => type !== "release"));
  });

  it("elects its leader in its own namespace (trap 3)", () => {
    const values = objectOf(planOf(withOperator({ namespace: "pki" })), "Release/pki/cert-manager");
    assert.equal(values.global.leaderElection.namespace, "pki");
  });

  it("keeps a webhook on the host's network off the kubelet's port (trap 8)", () => {
    const { webhook } = objectOf(planOf(withOperator({ hostNetwork: true })), RELEASE);
    assert.deepEqual([webhook.hostNetwork, webhook.securePort], [true, 10260]);
    assertRefused(withOperator({ values: { webhook: { hostNetwork: true } } }), /kubelet's port/);
  });

  it("sets only values that the chart has, and takes every image from the mirror", async () => {
    const values = objectOf(planOf({ ...withOperator({ hostNetwork: true }), mirror: { images: "m.io" } }), RELEASE);
    await assertChartTakes("cert-manager", values);
    assert.equal(JSON.stringify(values).match(/"m\.io\/jetstack\/cert-manager-/g).length, 5);
  });
});

describe("issuer", () => {
  it("makes a private CA of three objects in order, each waited for", () => {
    const plan = planOf({ workloads: { main: CA } });
    const ids = ["Issuer/cert-manager/main-root", "Certificate/cert-manager/main-ca", "ClusterIssuer/main"];
    assert.ok(precedes(plan, ids[0], ids[1]) && precedes(plan, ids[1], ids[2]));
    for (const id of ids) assert.deepEqual([stepOf(plan, id).wait, stepOf(plan, id).ready], [true, "condition=Ready"]);
    assert.deepEqual(objectOf(plan, ids[2]).spec, { ca: { secretName: objectOf(plan, ids[1]).spec.secretName } });
  });

  it("puts a cluster-wide issuer's Secrets where cert-manager reads them (trap 4)", () => {
    const plan = planOf({
      operators: { "cert-manager": { clusterResourceNamespace: "pki" } },
      secrets: { root: { data: { "tls.crt": "c", "tls.key": "k" } }, dns: { data: { token: "t" } } },
      workloads: {
        main: CA,
        own: { type: "issuer", ca: { secret: "root" } },
        public: { type: "issuer", acme: { solvers: [{ dns01: {} }], secrets: ["dns"] } },
      },
    });
    assert.equal(objectOf(plan, RELEASE).clusterResourceNamespace, "pki");
    assert.ok(precedes(plan, "Certificate/pki/main-ca", "ClusterIssuer/main"));
    assert.ok(precedes(plan, "Secret/pki/root", "ClusterIssuer/own"));
    assert.ok(precedes(plan, "Secret/pki/dns", "ClusterIssuer/public"));
    assertRefused(withOperator({ values: { clusterResourceNamespace: "pki" } }), /set it beside `values`/);
  });

  it("gives a CA ten years and a key that renewal keeps (trap 7)", () => {
    const plan = planOf({ workloads: { main: { ...CA, ca: { privateKey: { algorithm: "ECDSA" } } } } });
    const { duration, privateKey, isCA } = objectOf(plan, "Certificate/cert-manager/main-ca").spec;
    assert.deepEqual([isCA, duration, privateKey], [true, "87600h", { rotationPolicy: "Never", algorithm: "ECDSA" }]);
  });

  it("takes a bare `selfSigned:`", () => {
    for (const selfSigned of [null, "", {}]) {
      const plan = planOf({ workloads: { main: { type: "issuer", selfSigned } } });
      assert.deepEqual(objectOf(plan, "ClusterIssuer/main").spec, { selfSigned: {} });
    }
  });

  it("refuses what cannot sign, or contradicts itself", () => {
    const refused = (main, pattern) => assertRefused({ workloads: { main: { type: "issuer", ...main } } }, pattern);
    refused({}, /main: does not say how to sign/);
    refused({ ca: {}, selfSigned: {} }, /main.ca: excludes `selfSigned`/);
    refused({ acme: {} }, /acme: has no way to answer a challenge/);
    refused({ ca: {}, namespace: "pki" }, /namespace: has no effect/);
    refused({ ca: { secret: "root", duration: "2h" } }, /ca.duration: has no effect/);
  });
});

describe("certificate", () => {
  it("follows its issuer, and always writes its kind (trap 4)", () => {
    const plan = planOf({
      workloads: {
        main: CA,
        local: { ...CA, scope: "namespace", namespace: "app", renamedFrom: "first" },
        web: web(),
        app: web({ issuer: "local" }),
      },
    });
    const ref = (id) => objectOf(plan, id).spec.issuerRef;
    assert.deepEqual(ref("Certificate/web/web"), { group: "cert-manager.io", kind: "ClusterIssuer", name: "main" });
    assert.deepEqual(ref("Certificate/app/app"), { group: "cert-manager.io", kind: "Issuer", name: "first" });
    assert.ok(precedes(plan, "ClusterIssuer/main", "Certificate/web/web"));
  });

  it("expects an issuer that someone else keeps", () => {
    const plan = planOf({ workloads: { web: web({ issuer: { name: "corp", kind: "Issuer" } }) } });
    const [{ object }] = plan.units.find(({ id }) => id === "workload web").expectations;
    assert.deepEqual(object, { apiVersion: "cert-manager.io/v1", kind: "Issuer", name: "corp", namespace: "web" });
    assert.ok(precedes(plan, RELEASE, "Certificate/web/web"));
  });

  it("refuses an issuer that cannot serve it", () => {
    assertRefused({ workloads: { main: CA, web: web({ issuer: "mian" }) } }, /did you mean "main"/);
    assertRefused({ workloads: { main: { ...CA, scope: "namespace" }, web: web() } }, /serves only the namespace main/);
    assertRefused({ workloads: { main: CA, a: web(), b: web({ issuer: "a" }) } }, /"a" is a certificate workload/);
  });

  it("takes a host that is too long for a common name (trap 5)", () => {
    const host = `${"a".repeat(60)}.example.com`;
    const { spec } = objectOf(planOf({ workloads: { main: CA, web: web({ hosts: [host] }) } }), "Certificate/web/web");
    assert.deepEqual([spec.dnsNames, spec.commonName], [[host], undefined]);
    assertRefused({ workloads: { main: CA, web: web({ commonName: "é".repeat(33) }) } }, /longer than the 64 bytes/);
  });

  it("refuses a second writer of its Secret (trap 5)", () => {
    const same = web({ namespace: "app", secretName: "tls" });
    assertRefused({ workloads: { main: CA, a: same, b: same } }, /workloads.b: makes Secret app\/tls as workload a/);
    const secrets = { tls: { namespaces: ["app"], data: { a: "b" } } };
    assertRefused({ secrets, workloads: { main: CA, a: same } }, /secrets.tls: makes Secret app\/tls as workload a/);
  });

  it("comes before what reads its Secret", () => {
    const plan = planOf({
      secrets: { "web-tls": { from: { type: "existing" } } },
      workloads: {
        main: CA,
        web: web(),
        app: { type: "helm", namespace: "web", chart: "oci://example.com/app", version: "1.0.0", secrets: ["web-tls"] },
      },
    });
    assert.ok(precedes(plan, "Certificate/web/web", "Release/web/app"));
  });

  it("restarts pods that mount its Secret undeclared, unless it follows them", () => {
    const template = { spec: { volumes: [{ secret: { secretName: "web-tls" } }] } };
    const object = { apiVersion: "apps/v1", kind: "Deployment", metadata: { name: "app" }, spec: { template } };
    const app = { type: "manifests", namespace: "web", yaml: JSON.stringify(object) };
    const annotationsIn = (plan) => stepOf(plan, "Deployment/web/app").manifest.spec.template.metadata?.annotations;
    const plan = planOf({ workloads: { app, main: CA, web: web() } });
    assert.deepEqual(annotationsIn(plan)?.["slipway/revision"].source.steps, ["Secret/web/web-tls"]);
    assert.ok(precedes(plan, "Certificate/web/web", "Deployment/web/app"));
    assert.equal(
      annotationsIn(planOf({ workloads: { app, main: { ...CA, dependsOn: ["app"] }, web: web() } })),
      undefined,
    );
  });

  it("refuses a wildcard that no DNS-01 solver of its issuer would prove", () => {
    const wild = web({ hosts: ["example.com", "*.example.com"] });
    const using = (...solvers) => ({ workloads: { main: { ...ACME, acme: { ...ACME.acme, solvers } }, web: wild } });
    const pattern = /workloads.web.hosts\[1\]: \*.example.com is a wildcard.*add a `dns01` solver/;
    assertRefused({ workloads: { main: ACME, web: wild } }, pattern);
    assertRefused(using({ http01: {} }), pattern);
    assertRefused(using({ dns01: {}, selector: { dnsZones: ["ample.com"] } }), pattern);
    assertRefused(using({ dns01: {}, selector: { dnsNames: ["example.com"] } }), pattern);
    for (const selector of [undefined, { dnsZones: ["example.com"] }, { dnsNames: ["*.example.com"] }])
      assert.ok(planOf(using({ dns01: {}, selector })));
    assert.ok(planOf({ workloads: { main: CA, web: wild } }));
    const patched = web({ patches: { Certificate: { spec: { dnsNames: wild.hosts } } } });
    assertRefused({ workloads: { main: ACME, web: patched } }, /is a wildcard/);
  });

  it("warns of one that signs itself without a subject, and leaves it as it was issued", () => {
    const planned = (main, more?) => planOf({ workloads: { main, web: web(more) } });
    const selfSigned = { type: "issuer", selfSigned: {} };
    assert.match(warningsOf(planned(selfSigned)), /workloads.web: .* which Java refuses; set `commonName`/);
    assert.equal(objectOf(planned(selfSigned), "Certificate/web/web").spec.commonName, undefined);
    const patches = { Certificate: { spec: { subject: { organizations: ["Shop"] } } } };
    for (const plan of [planned(selfSigned, { commonName: "web" }), planned(selfSigned, { patches }), planned(CA)])
      assert.equal(warningsOf(plan), "");
  });

  it("is not waited for with ACME, unless it says so (trap 6)", () => {
    const waits = (main, more?) => stepOf(planOf({ workloads: { main, web: web(more) } }), "Certificate/web/web").wait;
    const foreign = { issuer: { name: "le", kind: "ClusterIssuer", acme: true } };
    assert.deepEqual(
      [waits(CA), waits(ACME), waits(ACME, { wait: true }), waits(CA, foreign)],
      [true, false, true, false],
    );
  });

  it("refuses what only cert-manager's webhook would", () => {
    const refused = (more, pattern) => assertRefused({ workloads: { main: CA, web: web(more) } }, pattern);
    refused({ duration: "59m" }, /duration: is too short/);
    refused({ duration: "90d" }, /a day is 24h/);
    refused({ renewBefore: "4m" }, /renewBefore: is too short/);
    refused({ renewBefore: "2160h" }, /renewBefore: is not less than the duration/);
    refused({ hosts: [] }, /hosts: is required/);
    refused({ hosts: ["https://a.example.com"] }, /hosts\[0\]: .* is not valid/);
    refused({ ipAddresses: ["a.example.com"] }, /is no IP address/);
    refused({ privateKey: { algorithm: "ECDSA", size: 2048 } }, /size: is no size of an ECDSA key/);
  });
});
