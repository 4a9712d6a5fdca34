import assert from "node:assert/strict";
import { X509Certificate } from "node:crypto";
import { startCertManager } from "../support/cert-manager";
import { testChart } from "../support/chart";
import { eventually, NODE, useNode } from "../support/node";
import { readerOf, seenBy } from "../support/readers";
import { TestStack } from "../support/stack";

const namespace = "certificates";
const API = { type: "certificate", namespace, issuer: "internal", hosts: ["api.example.com"], secretName: "api-tls" };
const CHANGED = { ...API, hosts: [...API.hosts, "new.example.com"] };

describe("certificates, with the real cert-manager", function () {
  const node = useNode(this);
  let stack, chart;

  const configure = (workloads = {}) =>
    stack.configure({
      cluster: NODE,
      operators: { "cert-manager": { install: false } },
      secrets: { "api-tls": { from: { type: "existing" } } },
      workloads: {
        internal: { type: "issuer", ca: {} },
        pods: { type: "manifests", namespace, yaml: readerOf("pods", "api-tls", "tls.crt") },
        chart: { type: "helm", namespace, chart, secrets: ["api-tls"] },
        ...workloads,
      },
    });
  const issued = async (name = `${namespace}/api-tls`) => new X509Certificate((await node.secret(name))["tls.crt"]);
  const readers = () => Promise.all(["pods", "chart"].map((name) => seenBy(node, namespace, name)));

  /** Asserts that each pod read, when it started, the certificate that is in the Secret now. Gives that. */
  async function assertReadersCurrent() {
    const certificate = await issued();
    for (const { pod, value } of await readers())
      assert.equal(new X509Certificate(value).serialNumber, certificate.serialNumber, `${pod} has an old certificate`);
    return certificate;
  }

  before(async function () {
    this.timeout(30 * 60_000);
    await startCertManager(node);
    chart = await testChart({
      name: "chart",
      files: { "templates/app.yaml": readerOf("chart", "api-tls", "tls.crt") },
    });
    stack = new TestStack(node, "certificates");
  });

  it("issues one from a private CA, and then changes nothing", async () => {
    await configure({ api: API }).up();
    const certificate = await assertReadersCurrent();
    assert.equal(certificate.subjectAltName, "DNS:api.example.com");
    assert.ok(certificate.verify((await issued("cert-manager/internal-ca")).publicKey));

    const before = await readers();
    assert.deepEqual(await stack.up(), {});
    assert.deepEqual(await readers(), before);
  });

  it("reissues a changed one and restarts its readers in that `up`, as the preview says", async () => {
    const { output } = await configure({ api: CHANGED }).pulumi("preview");
    assert.match(output, /Deployment\/certificates\/pods +update/);
    assert.deepEqual(await stack.up(), { update: 2 });
    assert.equal((await assertReadersCurrent()).subjectAltName, "DNS:api.example.com, DNS:new.example.com");
  });

  it("restarts its readers at the next `up` after a renewal", async () => {
    const { serialNumber } = await issued();
    // As `cmctl renew` does.
    const path = `/apis/cert-manager.io/v1/namespaces/${namespace}/certificates/api/status`;
    const { conditions } = (await node.api("GET", path)).status;
    const issuing = { ...conditions[0], type: "Issuing", reason: "ManuallyTriggered" };
    await node.api("PATCH", path, { status: { conditions: [...conditions, issuing] } });
    await eventually(async () => assert.notEqual((await issued()).serialNumber, serialNumber));

    assert.deepEqual(await stack.up(), { update: 1 });
    await assertReadersCurrent();
  });

  it("refuses a new kind of key for a CA, and a renamed certificate, before anything changes", async () => {
    const internal = { type: "issuer", ca: { privateKey: { algorithm: "ECDSA" } } };
    await configure({ internal, web: CHANGED }).refused(
      /internal.ca.privateKey: asks for an ECDSA 256 key, but .* has an RSA 2048 key.*add a second issuer/,
      /workloads.web: would never be issued.*set `renamedFrom: api`/,
    );
    const ca = await node.get("cert-manager.io/v1", "Certificate", "cert-manager/internal-ca");
    assert.equal(ca.metadata.generation, 1);
  });

  it("gets both done in the ways that it names", async () => {
    const second = { type: "issuer", ca: { privateKey: { algorithm: "ECDSA" } } };
    await configure({ second, web: { ...CHANGED, issuer: "second", renamedFrom: "api" } }).up();
    const { publicKey } = await issued("cert-manager/second-ca");
    assert.equal(publicKey.asymmetricKeyType, "ec");
    assert.ok((await assertReadersCurrent()).verify(publicKey));
  });

  it("fails with cert-manager's words for an issuer that cannot sign, and `status` agrees", async () => {
    // The leaf is a key pair, but no CA.
    const wrong = { type: "issuer", scope: "namespace", namespace, ca: { secret: "api-tls" } };
    const second = { type: "issuer", ca: { privateKey: { algorithm: "ECDSA" } } };
    const web = { ...CHANGED, issuer: "second", renamedFrom: "api" };
    await configure({ second, web, wrong }).refused(/certificate is not a CA/);
    const { state, cause } = (await stack.status()).wrong;
    assert.equal(state, "failed");
    assert.match(cause, /certificate is not a CA/);
    await stack.destroy();
  });
});
