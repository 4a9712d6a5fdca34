import assert from "node:assert/strict";
import { testChart, valuesSeen } from "../support/chart";
import { useCluster } from "../support/cluster";
import { useController } from "../support/controller";
import { SANDBOX, TestStack } from "../support/stack";
import { CERT_MANAGER as API, certManagerRules } from "../support/stand-ins/cert-manager";

const CRDS = ["certificates", "clusterissuers", "issuers"].map(
  (kind) => `cert-manager/crds/cert-manager.io_${kind}.yaml`,
);
const reader = (name, secretName) => ({
  apiVersion: "apps/v1",
  kind: "Deployment",
  metadata: { name },
  spec: {
    selector: { matchLabels: { name } },
    template: {
      metadata: { labels: { name } },
      spec: { containers: [{ name, image: "app" }], volumes: [{ name: "tls", secret: { secretName } }] },
    },
  },
});

describe("issuers and certificates, through the real engine", function () {
  const cluster = useCluster(this);
  const refuses = ({ spec }) => (spec.dnsNames?.includes("forbidden.example.com") ? "not in our zone" : undefined);
  const controller = useController(cluster, certManagerRules({ refuses }));
  const generationOf = async (name) => (await cluster.get("apps/v1", "Deployment", `web/${name}`)).metadata.generation;
  let stack, uids;

  before(async () => {
    const chart = await testChart({ name: "cert-manager", crds: CRDS, crdSwitch: "crds.enabled" });
    stack = new TestStack(cluster, "certificates").configure({
      cluster: { ...SANDBOX, wait: true },
      operators: { "cert-manager": { chart } },
      secrets: {
        "api-tls": { from: { type: "existing" } },
        copy: { namespaces: ["far"], data: { crt: "${secrets.api-tls.tls.crt}" } },
      },
      workloads: {
        pods: {
          type: "manifests",
          namespace: "web",
          wait: false,
          yaml: [reader("api", "api-tls"), reader("site", "site-tls")]
            .map((one) => JSON.stringify(one))
            .join("\n---\n"),
        },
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

  it("changes nothing the second time, though the ACME certificate was first issued meanwhile", async () => {
    const { secretName, ...request } = (await cluster.get(API, "Certificate", "web/site")).spec;
    const metadata = { name: secretName, namespace: "web" };
    await cluster.apply({
      apiVersion: "v1",
      kind: "Secret",
      metadata,
      stringData: { "tls.crt": JSON.stringify(request) },
    });
    await cluster.api("PATCH", `/apis/${API}/namespaces/web/certificates/site/status`, { status: { revision: 1 } });
    assert.deepEqual(await stack.up(), {});
  });

  it("edits a certificate in place, and in that `up` restarts its reader and renews its copy", async () => {
    await stack.pulumi("config", "set", "--path", "slipway:workloads.api.hosts[1]", "api.example.com");
    assert.deepEqual(await stack.up(), { update: 3 });
    assert.deepEqual([await generationOf("api"), await generationOf("site")], [2, 1]);
    assert.match((await cluster.secret("far/copy")).crt, /"api\.example\.com"/);
    assert.deepEqual(await stack.assertNothingPruned(), uids);
  });

  it("fails with the issuer's words, and restarts nothing", async () => {
    await stack.pulumi("config", "set", "--path", "slipway:workloads.api.hosts[1]", "forbidden.example.com");
    await stack.refused(/will be retried: not in our zone/, /cmctl renew api --namespace web/);
    assert.equal(await generationOf("api"), 2);
  });

  it("destroys all, and leaves the CRDs (trap 2)", async () => {
    await stack.destroy();
    assert.deepEqual([...controller.faults], []);
    assert.deepEqual(await cluster.leftovers(), []);
    assert.ok(await cluster.pathOf(API, "Certificate"));
  });
});
