import assert from "node:assert/strict";
import { judge } from "../support/hooks";
import { Snapshot } from "../../components/kube/readiness/snapshot";

const condition = (type, holds, reason = "", message = "", observedGeneration = 2) => ({
  type,
  status: holds ? "True" : "False",
  reason,
  message,
  observedGeneration,
});
const objectOf = (kind, conditions, { name = "a", spec = {}, status = {} } = {}) => ({
  kind,
  metadata: { name, generation: 2 },
  spec,
  status: { conditions, ...status },
});

function verdictOf(live, ...others) {
  const ofKind = ({ kind }) => others.filter((one) => one.kind === kind);
  const api = { listWhole: async (ref) => ofKind(ref), get: async (ref) => ofKind(ref)[0] };
  const apiVersion = live.kind.startsWith("Vault") ? "secrets.hashicorp.com/v1beta1" : "cert-manager.io/v1";
  const ref = { apiVersion, kind: live.kind, namespace: "shop", name: live.metadata.name };
  return judge({ ref, live, cluster: new Snapshot(api), command: () => "" });
}

async function assertVerdict(verdict, state, words = /^/) {
  const { state: got, cause, next } = await verdict;
  assert.equal(got, state);
  assert.match(`${cause}; ${next}`, words);
}

describe("the readiness of a certificate", () => {
  const issuer = objectOf("ClusterIssuer", [condition("Ready", true)]);
  const spec = { secretName: "tls", issuerRef: { kind: "ClusterIssuer", name: "main" } };
  const certificate = (conditions, more = {}) => objectOf("Certificate", conditions, { spec: { ...spec, ...more } });
  const unready = (reason, message = "") => [condition("Ready", false, reason, message), condition("Issuing", true)];

  it("waits while its `Ready` is of an earlier spec, and while it is issued", async () => {
    await assertVerdict(verdictOf(certificate([condition("Ready", true, "", "", 1)]), issuer), "waiting");
    for (const reason of ["DoesNotExist", "RequestChanged", "InvalidKeyPair", "IncorrectCertificate"])
      await assertVerdict(verdictOf(certificate(unready(reason)), issuer), "waiting");
  });

  it("is ready during a renewal", () =>
    assertVerdict(verdictOf(certificate([condition("Ready", true), condition("Issuing", true)])), "ready"));

  it("fails at once on a failed request, but gives an edit the time to start another", async () => {
    const failed = (generation) =>
      verdictOf(certificate([condition("Ready", false), condition("Issuing", false, "Failed", "no", generation)]));
    await assertVerdict(failed(2), "failed", /Failed: no; .*cmctl renew a --namespace shop/);
    assert.equal((await failed(2)).grace, undefined);
    assert.ok((await failed(1)).grace > 0);
  });

  it("fails with the words of an issuer that is not ready, or is missing", async () => {
    const pending = certificate(unready("DoesNotExist"));
    const broken = objectOf("ClusterIssuer", [condition("Ready", false, "ErrGetKeyPair", "not found")]);
    await assertVerdict(verdictOf(pending, broken), "failed", /ClusterIssuer main: ErrGetKeyPair: not found/);
    await assertVerdict(verdictOf(pending), "failed", /there is no ClusterIssuer main/);
    const external = certificate(unready("DoesNotExist"), { issuerRef: { group: "example.com", name: "main" } });
    await assertVerdict(verdictOf(external), "waiting");
  });

  it("fails on a key that may not be replaced, and on another writer of its Secret", async () => {
    const mismatch = unready(
      "SecretMismatch",
      "Existing private key is not up to date for spec: [spec.privateKey.size]",
    );
    const kept = certificate(mismatch, { privateKey: { rotationPolicy: "Never" } });
    await assertVerdict(verdictOf(kept, issuer), "failed", /rotationPolicy: Always/);
    await assertVerdict(verdictOf(certificate(mismatch), issuer), "waiting");
    const rival = objectOf("Certificate", [], { name: "b", spec });
    await assertVerdict(
      verdictOf(certificate(unready("IncorrectCertificate")), issuer, rival),
      "failed",
      /Certificate b/,
    );
  });
});

describe("the readiness of Vault's objects", () => {
  const unready = condition("Ready", false, "Ready");

  it("fails with the cause, which is never in `Ready`", async () => {
    const connection = objectOf("VaultConnection", [condition("VaultPing", false, "", "no such host"), unready]);
    await assertVerdict(verdictOf(connection), "failed", /no such host/);
    const auth = objectOf("VaultAuth", [unready], { status: { error: "not found" } });
    await assertVerdict(verdictOf(auth), "failed", /not found/);
    const secret = objectOf("VaultStaticSecret", [condition("SecretSynced", false, "", "403.\n\n* denied"), unready]);
    await assertVerdict(verdictOf(secret), "failed", /403\. \* denied/);
  });

  it("is ready despite an earlier failure that the operator leaves in the status", () => {
    const secret = objectOf("VaultStaticSecret", [condition("SecretSynced", false), condition("Ready", true)]);
    return assertVerdict(verdictOf(secret), "ready");
  });

  it("reads a Secret that cannot be written from events that are newer than the status", async () => {
    const stale = { ...condition("Ready", true, "", "", 1), lastTransitionTime: "2026-01-02T00:00:00Z" };
    const withEventOn = (day) =>
      verdictOf(objectOf("VaultStaticSecret", [stale]), {
        kind: "Event",
        message: "data[tls.crt]: Required value",
        lastTimestamp: `2026-01-0${day}T00:00:00Z`,
      });
    await assertVerdict(withEventOn(3), "failed", /Required value/);
    await assertVerdict(withEventOn(1), "waiting");
  });
});
