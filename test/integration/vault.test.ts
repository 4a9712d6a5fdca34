import assert from "node:assert/strict";
import { testChart, valuesSeen } from "../support/chart";
import { useCluster } from "../support/cluster";
import { useController } from "../support/controller";
import { SANDBOX, TestStack } from "../support/stack";
import { VAULT_CRDS, vaultRules } from "../support/stand-ins/vault-secrets-operator";

const CLASS_CRD = "secrets-store-csi-driver/crds/secrets-store.csi.x-k8s.io_secretproviderclasses.yaml";
const [PASSWORD, SECRET_ID] = ["marker-from-vault", "marker-secret-id"];
/** What Vault answers, by path. test/live has the real one. */
const ANSWERS = {
  "sys/seal-status": { sealed: false },
  "auth/kubernetes/login": { auth: { client_token: "token" } },
  "apps/data/db?version=2": { data: { data: { password: PASSWORD } } },
  "apps/data/db?version=3": { data: { data: { password: `${PASSWORD}-3` } } },
};

describe("Vault and the CSI driver, through the real engine", function () {
  const cluster = useCluster(this);
  const controller = useController(
    cluster,
    vaultRules(async (_, path) => ANSWERS[path] ?? assert.fail(`empty response from Vault, path=${path}`)),
  );
  let stack, uids;

  before(async () => {
    const address = "https://vault.example.com";
    stack = new TestStack(cluster, "vault").configure({
      cluster: { ...SANDBOX, wait: true },
      operators: {
        "vault-secrets-operator": { chart: await testChart({ name: "vso", crds: VAULT_CRDS }) },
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
    assert.deepEqual(await stack.up(), { update: 5 });
    assert.deepEqual(await valuesSeen(cluster, "shop/app"), { password: `${PASSWORD}-3` });
    assert.deepEqual(await stack.assertNothingPruned(), uids);
    await stack.assertHidden(PASSWORD, SECRET_ID);
  });

  it("destroys each while its operator and login are there (trap 14)", async () => {
    await stack.destroy();
    assert.deepEqual([...controller.faults], []);
    assert.equal(controller.events.filter((event) => event.startsWith("released")).length, 6);
    assert.deepEqual(await cluster.leftovers(), []);
  });
});
