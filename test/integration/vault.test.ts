import assert from "node:assert/strict";
import { testChart, valuesSeen } from "../support/chart";
import { useCluster } from "../support/cluster";
import { readyStatus, useController } from "../support/controller";
import { SANDBOX, TestStack } from "../support/stack";

const API = "secrets.hashicorp.com/v1beta1";
const CRDS = ["vaultauths", "vaultconnections", "vaultstaticsecrets"].map(
  (kind) => `vault-secrets-operator/crds/secrets.hashicorp.com_${kind}.yaml`,
);
const CLASS_CRD = "secrets-store-csi-driver/crds/secrets-store.csi.x-k8s.io_secretproviderclasses.yaml";
const OPERATOR = ["v1", "Secret", "vault-secrets-operator/vault-secrets-operator-values-seen"];
const [PASSWORD, SECRET_ID] = ["marker-from-vault", "marker-secret-id"];

const conditionsOf = (object) => ({ conditions: readyStatus(object).conditions });
const rule = (kind, needs, reconcile = (object) => ({ ...conditionsOf(object), valid: true })) => ({
  apiVersion: API,
  kind,
  finalizer: `${kind.toLowerCase()}.secrets.hashicorp.com/finalizer`,
  needs: ({ metadata, spec }) => [
    OPERATOR,
    ...needs(spec)
      .filter(([, , name]) => name)
      .map(([apiVersion, kind, name]) => [apiVersion, kind, `${metadata.namespace}/${name}`]),
  ],
  reconcile,
});

describe("Vault and the CSI driver, through the real engine", function () {
  const cluster = useCluster(this);
  const controller = useController(cluster, [
    rule("VaultConnection", (spec) => [["v1", "Secret", spec.caCertSecretRef]]),
    rule("VaultAuth", (spec) => [
      [API, "VaultConnection", spec.vaultConnectionRef],
      ["v1", "ServiceAccount", spec.kubernetes?.serviceAccount],
      ["v1", "Secret", spec.appRole?.secretRef],
    ]),
    rule(
      "VaultStaticSecret",
      (spec) => [[API, "VaultAuth", spec.vaultAuthRef]],
      async (object) => {
        const { apiVersion, kind, metadata, spec } = object;
        const ownerReferences = [{ apiVersion, kind, name: metadata.name, uid: metadata.uid }];
        await cluster.api("POST", `/api/v1/namespaces/${metadata.namespace}/secrets`, {
          metadata: { name: spec.destination.name, ownerReferences },
          stringData: { password: PASSWORD },
        });
        return { ...conditionsOf(object), lastGeneration: metadata.generation };
      },
    ),
  ]);
  let stack, uids;

  before(async () => {
    const address = "https://vault.example.com";
    stack = new TestStack(cluster, "vault").configure({
      cluster: { ...SANDBOX, wait: true },
      operators: {
        "vault-secrets-operator": { chart: await testChart({ name: "vso", crds: CRDS }) },
        "secrets-store-csi-driver": { chart: await testChart({ name: "driver", crds: [CLASS_CRD] }) },
        "csi-provider-vault": { chart: await testChart({ name: "vault" }) },
      },
      vaults: {
        main: { address, timeout: "1m30s", auth: { type: "kubernetes", role: "apps", audiences: ["vault"] } },
        other: {
          address,
          caCert: "-----BEGIN CERTIFICATE-----",
          tlsServerName: "vault",
          vaultNamespace: "team",
          auth: { type: "approle", roleId: "ci", secretId: "${secrets.login.secret-id}" },
          namespaces: ["ci"],
        },
      },
      secrets: {
        login: { data: { "secret-id": SECRET_ID } },
        db: {
          labels: { team: "shop" },
          from: {
            type: "vault",
            vault: "main",
            mount: "apps",
            path: "db",
            version: 2,
            refreshAfter: "1h30m",
            restart: [{ name: "app" }],
          },
        },
      },
      workloads: {
        app: {
          type: "helm",
          namespace: "shop",
          chart: await testChart({ name: "app" }),
          values: { password: "${secrets.db.password}" },
        },
        mounted: {
          type: "csi-secrets",
          namespace: "shop",
          provider: "vault",
          vault: "main",
          parameters: { objects: [{ objectName: "key", secretPath: "apps/data/api", secretKey: "key" }] },
          sync: { api: { labels: { team: "shop" }, data: { KEY: "key" } } },
        },
      },
    });
  });

  it("refuses a Secret of someone else's under the same name (trap 11)", async () => {
    await cluster.apply({ apiVersion: "v1", kind: "Secret", metadata: { name: "db", namespace: "shop" } });
    await stack.refused(/Secret shop\/db is already there and does not come from Vault/);
    await cluster.api("DELETE", "/api/v1/namespaces/shop/secrets/db");
  });

  it("creates all in one `up`, with no field pruned, and waits for the value (traps 10, 13)", async () => {
    assert.deepEqual(Object.keys(await stack.up()), ["create"]);
    uids = await stack.assertNothingPruned();
    const chain = ["VaultConnection shop/vault-main", "VaultAuth shop/vault-main", "VaultStaticSecret shop/db"].flatMap(
      (label) => [`seen ${label}`, `ready ${label}`],
    );
    assert.deepEqual(
      controller.events.filter((event) => chain.includes(event)),
      chain,
    );
    assert.deepEqual(await valuesSeen(cluster, "shop/app"), { password: PASSWORD });
    assert.deepEqual(await cluster.secret("ci/vault-other-approle"), { id: SECRET_ID });
  });

  it("changes nothing the second time", async () => {
    assert.deepEqual(await stack.up(), {});
  });

  it("edits in place, and shows no secret", async () => {
    await stack.pulumi("config", "set", "--path", "slipway:vaults.main.auth.role", "shop");
    await stack.pulumi("config", "set", "--path", "slipway:secrets.db.from.version", "3");
    assert.deepEqual(await stack.up(), { update: 3 });
    assert.deepEqual(await stack.assertNothingPruned(), uids);
    await stack.assertHidden(PASSWORD, SECRET_ID);
  });

  it("destroys each while its operator and login are there (trap 14)", async () => {
    await stack.destroy();
    assert.deepEqual([...controller.faults], []);
    assert.equal(controller.events.filter((event) => event.startsWith("released")).length, 5);
    assert.deepEqual(await cluster.leftovers(), []);
  });
});
