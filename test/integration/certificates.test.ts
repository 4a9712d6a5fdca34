import assert from "node:assert/strict";
import { testChart, valuesSeen } from "../support/chart";
import { useCluster } from "../support/cluster";
import { useController } from "../support/controller";
import { SANDBOX, TestStack } from "../support/stack";

const API = "cert-manager.io/v1";
const CRDS = ["certificates", "clusterissuers", "issuers"].map(
  (kind) => `cert-manager/crds/cert-manager.io_${kind}.yaml`,
);
const OPERATOR = ["v1", "Secret", "cert-manager/cert-manager-values-seen"];
const finalizer = "test.slipway/hold";

describe("issuers and certificates, through the real engine", function () {
  const cluster = useCluster(this);
  const issuerNeeds = ({ metadata: { namespace = "cert-manager" }, spec }) => [
    OPERATOR,
    ...(spec.ca ? [[API, "Certificate", `${namespace}/${spec.ca.secretName}`]] : []),
  ];
  const controller = useController(cluster, [
    { apiVersion: API, kind: "Issuer", finalizer, needs: issuerNeeds },
    { apiVersion: API, kind: "ClusterIssuer", finalizer, needs: issuerNeeds },
    {
      apiVersion: API,
      kind: "Certificate",
      finalizer,
      needs: ({ metadata, spec: { issuerRef } }) => [
        OPERATOR,
        [API, issuerRef.kind, `${metadata.namespace}/${issuerRef.name}`],
      ],
      // As with ACME before DNS works, one of them never becomes ready.
      reconcile: ({ metadata: { name, generation } }) => ({
        conditions: [{ type: "Ready", status: name === "site" ? "False" : "True", observedGeneration: generation }],
      }),
    },
  ]);
  let stack, uids;

  before(async () => {
    const chart = await testChart({ name: "cert-manager", crds: CRDS, crdSwitch: "crds.enabled" });
    stack = new TestStack(cluster, "certificates").configure({
      cluster: { ...SANDBOX, wait: true },
      operators: { "cert-manager": { chart } },
      workloads: {
        internal: { type: "issuer", ca: { privateKey: { algorithm: "ECDSA", size: 384 } } },
        public: { type: "issuer", acme: { email: "ops@example.com", ingressClassName: "nginx" } },
        site: { type: "certificate", namespace: "web", issuer: "public", hosts: ["www.example.com"] },
        api: {
          type: "certificate",
          namespace: "web",
          issuer: "internal",
          hosts: ["*.api.example.com"],
          ipAddresses: ["10.0.0.1"],
          commonName: "api",
          duration: "720h",
          renewBefore: "24h",
          privateKey: { encoding: "PKCS8" },
          usages: ["server auth", "client auth"],
        },
      },
    });
  });

  it("creates all in one `up`, with no field pruned, though an ACME certificate is pending (trap 6)", async () => {
    assert.deepEqual(Object.keys(await stack.up()), ["create"]);
    uids = await stack.assertNothingPruned();
    assert.equal((await valuesSeen(cluster, "cert-manager/cert-manager")).crds.enabled, false);
  });

  it("waits for each link of a private CA before the next", () => {
    const chain = [
      "Issuer cert-manager/internal-root",
      "Certificate cert-manager/internal-ca",
      "ClusterIssuer internal",
      "Certificate web/api",
    ].flatMap((label) => [`seen ${label}`, `ready ${label}`]);
    assert.deepEqual(
      controller.events.filter((event) => chain.includes(event)),
      chain,
    );
  });

  it("changes nothing the second time", async () => {
    assert.deepEqual(await stack.up(), {});
  });

  it("edits a certificate in place", async () => {
    await stack.pulumi("config", "set", "--path", "slipway:workloads.api.hosts[1]", "api.example.com");
    assert.deepEqual(await stack.up(), { update: 1 });
    assert.deepEqual(await stack.assertNothingPruned(), uids);
  });

  it("destroys each before what it needs, and leaves the CRDs (trap 2)", async () => {
    await stack.destroy();
    assert.deepEqual([...controller.faults], []);
    assert.equal(controller.events.filter((event) => event.startsWith("released")).length, 6);
    assert.deepEqual(await cluster.leftovers(), []);
    assert.ok(await cluster.pathOf(API, "Certificate"));
  });
});
