import assert from "node:assert/strict";
import fc from "fast-check";
import { catalog } from "../../components/catalog";
import { fromInputs, placeholders } from "../../components/core/config/values";
import { makePlan } from "../../components/core/planner";
import { folderOrigin } from "../../components/files";
import { assertChartTakes } from "../support/chart-values";
import {
  assertRefused,
  CLUSTER,
  folderOf,
  objectOf,
  planOf,
  precedes,
  stepOf,
  stepsOf,
  warningsOf,
} from "../support/plan";

const RELEASE = "Release/vault-secrets-operator/vault-secrets-operator";
const SYNC = "VaultStaticSecret/shop/db";
const PEM = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n";
const MAIN = { address: "https://vault.example.com", auth: { type: "kubernetes", role: "apps" } };

function config({ vault = {}, from = {}, secret = {}, secrets = {}, ...rest } = {}) {
  const db = { namespaces: ["shop"], from: { type: "vault", mount: "apps", path: "shop/db", ...from }, ...secret };
  return { vaults: { main: { ...MAIN, ...vault } }, secrets: { db, ...secrets }, ...rest };
}
const syncOf = (options?) => objectOf(planOf(config(options)), SYNC).spec;
const syncsOf = (plan) =>
  stepsOf(plan)
    .filter(({ id }) => /^VaultStaticSecret[^/]*\/shop\//.test(id))
    .map(({ id }) => objectOf(plan, id));

const app = (name, pod, { kind = "Deployment", namespace = "shop" } = {}) => ({
  type: "manifests",
  namespace,
  yaml: JSON.stringify({ apiVersion: "apps/v1", kind, metadata: { name }, spec: { template: { spec: pod } } }),
});
const READS = { containers: [{ env: [{ name: "PASSWORD", value: "${secrets.db.password}" }] }] };

describe("vaults", () => {
  it("gives each namespace its own account, auth and connection (trap 9)", () => {
    const plan = planOf(
      config({ vault: { namespaces: ["ci"] }, workloads: { a: app("a", READS, { namespace: "b" }) } }),
    );
    for (const namespace of ["b", "ci", "shop"]) {
      const auth = `VaultAuth/${namespace}/vault-main`;
      assert.deepEqual(objectOf(plan, auth).spec, {
        vaultConnectionRef: "vault-main",
        method: "kubernetes",
        mount: "kubernetes",
        kubernetes: { role: "apps", serviceAccount: "vault-main" },
      });
      assert.ok(precedes(plan, `ServiceAccount/${namespace}/vault-main`, auth));
      assert.ok(precedes(plan, `VaultConnection/${namespace}/vault-main`, auth));
    }
    assert.ok(precedes(plan, "VaultAuth/b/vault-main", "VaultStaticSecret/b/db"));
    assert.ok(!stepsOf(plan).some(({ id }) => id.endsWith("/ci/db")));
  });

  it("installs nothing for a secret that nothing uses", () => {
    const plan = planOf(config({ secret: { namespaces: [] } }));
    assert.deepEqual(stepsOf(plan), []);
    assert.match(warningsOf(plan), /secrets.db: nothing uses it/);
  });

  it("is installed for a secret that only another operator's values use", () => {
    const operators = { "cert-manager": { install: true, values: { token: "${secrets.db.token}" } } };
    const plan = planOf(config({ secret: { namespaces: [] }, operators }));
    assert.ok(precedes(plan, RELEASE, "Release/cert-manager/cert-manager"));
  });

  it("expects an account that it does not make", () => {
    const auth = { ...MAIN.auth, serviceAccount: "app", createServiceAccount: false };
    const plan = planOf(config({ vault: { auth } }));
    assert.ok(!stepsOf(plan).some(({ id }) => id.startsWith("ServiceAccount")));
    const expected = plan.units.flatMap((unit) => unit.expectations).filter(({ type }) => type === "present");
    assert.deepEqual(
      expected.map(({ object }) => [object.kind, object.name]),
      [["ServiceAccount", "app"]],
    );
  });

  it("hands a CA and a secret id over under the keys that the operator reads", () => {
    const auth = { type: "approle", roleId: "r", secretId: "${secrets.login.secret-id}" };
    const plan = planOf(config({ vault: { auth, caCert: PEM }, secrets: { login: { data: { "secret-id": "s" } } } }));
    assert.equal(objectOf(plan, "VaultConnection/shop/vault-main").spec.caCertSecretRef, "vault-main-ca");
    assert.equal(atob(objectOf(plan, "Secret/shop/vault-main-ca").data["ca.crt"]), PEM);
    assert.deepEqual(objectOf(plan, "VaultAuth/shop/vault-main").spec.appRole, {
      roleId: "r",
      secretRef: "vault-main-approle",
    });
    assert.deepEqual(Object.keys(objectOf(plan, "Secret/shop/vault-main-approle").data), ["id"]);
  });

  it("names a Secret that has the right key, without a copy", () => {
    const secrets = { pki: { data: { "ca.crt": PEM } } };
    const plan = planOf(config({ vault: { caCert: "${secrets.pki.ca.crt}" }, secrets }));
    assert.equal(objectOf(plan, "VaultConnection/shop/vault-main").spec.caCertSecretRef, "pki");
    assert.ok(precedes(plan, "Secret/shop/pki", "VaultConnection/shop/vault-main"));
  });

  it("verifies TLS unless told not to", () => {
    const skips = (vault) => objectOf(planOf(config({ vault })), "VaultConnection/shop/vault-main").spec.skipTLSVerify;
    assert.deepEqual([skips({}), skips({ skipTLSVerify: true })], [false, true]);
  });

  it("refuses what could never log in", () => {
    const refused = (vault, pattern) => assertRefused(config({ vault }), pattern);
    refused({ caCert: PEM, skipTLSVerify: true }, /would ignore `caCert`/);
    refused({ caCert: "./ca.pem" }, /is no certificate in PEM/);
    refused({ address: "http://vault", caCert: PEM }, /caCert: has no effect on http/);
    refused({ auth: { ...MAIN.auth, mount: "auth/k8s" } }, /starts with auth\//);
    refused({ auth: { type: "approle", roleId: "r", secretId: "in-clear" } }, /must be a reference to a secret/);
    refused({ caCert: "${secrets.db.ca}" }, /->/);
    assertRefused(config({ from: { vault: "mian" } }), /from.vault: there is no vault "mian"; did you mean "main"/);
    assertRefused({ ...config(), vaults: { a: MAIN, b: MAIN } }, /from.vault: is required; use one of: a, b/);
    assertRefused(config({ operators: { "vault-secrets-operator": { version: "1.2.0" } } }), /reports no readiness/);
  });
});

describe("a secret from Vault", () => {
  it("is waited for by those that read it, by reference or by value (trap 10)", () => {
    const chart = { type: "helm", namespace: "shop", chart: "oci://example.com/a", version: "1.0.0" };
    const workloads = { a: app("a", READS), b: { ...chart, values: { password: "${secrets.db.password}" } } };
    const plan = planOf(config({ workloads }));
    assert.deepEqual([stepOf(plan, SYNC).wait, stepOf(plan, SYNC).ready], [true, "condition=Ready"]);
    assert.ok(precedes(plan, SYNC, "Deployment/shop/a") && precedes(plan, SYNC, "Release/shop/b"));
    assert.equal(placeholders(stepOf(plan, "Release/shop/b").values)[0].source.after, stepOf(plan, SYNC).id);
    assert.equal(stepOf(planOf(config({ cluster: { ...CLUSTER, wait: false } })), SYNC).wait, false);
  });

  it("is written by the operator alone (trap 11)", () => {
    const plan = planOf(config());
    assert.equal(objectOf(plan, SYNC).spec.destination.create, true);
    assert.ok(!stepsOf(plan).some(({ id }) => id === "Secret/shop/db"));
    const { object, marker } = plan.units
      .flatMap((unit) => unit.expectations)
      .find(({ object }) => object?.kind === "Secret");
    assert.deepEqual([object.name, marker.kind], ["db", "VaultStaticSecret"], "`up` looks for someone else's first");
    const own = { type: "manifests", namespace: "shop", yaml: "{apiVersion: v1, kind: Secret, metadata: {name: db}}" };
    assertRefused(config({ workloads: { own } }), /makes Secret shop\/db as workload own/);
    assert.deepEqual(
      [syncOf().destination.overwrite, syncOf({ secret: { adopt: true } }).destination.overwrite],
      [false, true],
    );
  });

  it("leaves out Vault's raw answer (trap 12)", () => {
    assert.equal(syncOf().destination.transformation.excludeRaw, true);
  });

  it("writes any interval in seconds (trap 13)", () => {
    const property = fc.property(fc.nat(99), fc.integer({ min: 1, max: 99 }), (hours, minutes) => {
      const { refreshAfter } = syncOf({ from: { refreshAfter: `${hours}h${minutes}m` } });
      assert.equal(refreshAfter, `${hours * 3600 + minutes * 60}s`);
    });
    fc.assert(property, { seed: 1, numRuns: 20 });
  });

  it("notices a path that repeats its mount or data/ (trap 13)", () => {
    assertRefused(config({ from: { path: "apps/data/shop/db" } }), /starts with apps\/data\/.*write shop\/db/);
    for (const path of ["data/db", "apps/db"]) assert.match(warningsOf(planOf(config({ from: { path } }))), /write db/);
    assert.equal(warningsOf(planOf(config({ from: { path: "data/db", engine: "kv-v1" } }))), "");
    assertRefused(config({ from: { engine: "kv-v1", version: 2 } }), /version: needs kv-v2/);
  });

  it("goes before its operator, as do the auth and the connection (trap 14)", () => {
    const plan = planOf(config());
    for (const id of [SYNC, "VaultAuth/shop/vault-main", "VaultConnection/shop/vault-main"])
      assert.ok(precedes(plan, RELEASE, id), id);
  });

  it("has its CRDs upgraded by Slipway, and not by a hook too (trap 15)", async () => {
    const { values, crdValues } = stepOf(planOf(config()), RELEASE);
    assert.deepEqual([crdValues, values.hooks.upgradeCRDs.enabled, values.tests.enabled], [{}, false, false]);
    await assertChartTakes("vault-secrets-operator", values, ["podSecurityContext", "securityContext"]);
    const operators = { "vault-secrets-operator": { values: { hooks: { upgradeCRDs: { enabled: true } } } } };
    assertRefused(config({ operators }), /would write the CRDs/);
  });

  it("restarts what reads it in that namespace, and what it lists (trap 17)", () => {
    const workloads = {
      env: app("env", READS),
      files: app("files", { volumes: [{ secret: { secretName: "db" } }] }, { kind: "StatefulSet" }),
      other: app("other", { containers: [{ envFrom: [{ secretRef: { name: "cache" } }] }] }),
      far: app("far", READS, { namespace: "far" }),
    };
    const restart = [{ name: "chart" }, { name: "env" }, { name: "there", namespace: "far" }];
    const plan = planOf(config({ workloads, from: { restart } }));
    assert.deepEqual(
      syncsOf(plan).map(({ spec }) => [spec.destination.name, spec.destination.create, spec.rolloutRestartTargets]),
      [
        ["db", true, undefined],
        ["db", false, [{ kind: "Deployment", name: "chart" }]],
        ["db", false, [{ kind: "Deployment", name: "env" }]],
        ["db", false, [{ kind: "StatefulSet", name: "files" }]],
      ],
    );
    assert.ok(precedes(plan, SYNC, `${SYNC}.deployment.env`));
    assert.ok(precedes(plan, `${SYNC}.deployment.env`, "Deployment/shop/env"));
  });

  it("changes none of the operator's objects for one more reader, as that would restart the others", () => {
    const syncs = (workloads, restart) => syncsOf(planOf(config({ workloads, from: { restart } })));
    const before = syncs({ b: app("b", READS) }, [{ name: "chart" }]);
    const after = syncs({ a: app("a", READS), b: app("b", READS) }, [{ name: "chart" }, { name: "x".repeat(253) }]);
    const names = before.map(({ metadata }) => metadata.name);
    assert.deepEqual(
      after.filter(({ metadata }) => names.includes(metadata.name)),
      before,
    );
    assert.ok(after.every(({ metadata }) => metadata.name.length <= 253));
  });

  it("syncs anew when the login changes, so that a wrong one shows", () => {
    assert.notDeepEqual(syncOf({ vault: { auth: { type: "kubernetes", role: "other" } } }), syncOf());
    assert.notDeepEqual(syncOf({ vault: { address: "https://other.example.com" } }), syncOf());
  });

  it("stays the same while components join one by one", () => {
    const options = {
      identity: { project: "p", stack: "s", platform: "c" },
      origin: folderOrigin(folderOf()),
      growing: true,
      catalog,
    };
    const grown = (workloads) => objectOf(makePlan(fromInputs(config({ cluster: CLUSTER, workloads })), options), SYNC);
    assert.deepEqual(grown({ a: app("a", READS) }), grown({}));
  });

  it("takes any key, unless it lists them", () => {
    const workloads = { a: app("a", READS) };
    assert.ok(planOf(config({ workloads })));
    assertRefused(config({ workloads, from: { keys: ["passwort"] } }), /has no key "password"/);
  });
});
