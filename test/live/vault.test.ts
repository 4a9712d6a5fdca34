import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { freePorts } from "../../cli/sandbox/control-plane/ports";
import { condaEntry } from "../../cli/sandbox/tools/conda";
import { toolContext } from "../../cli/sandbox/tools/context";
import { testChart } from "../support/chart";
import { useController } from "../support/controller";
import { eventually, NODE, useNode } from "../support/node";
import { readerOf, seenBy } from "../support/readers";
import { TestStack } from "../support/stack";
import { VAULT_CRDS, vaultRules } from "../support/stand-ins/vault-secrets-operator";

const namespace = "vault-readers";
const ROOT_TOKEN = "root";

async function call(address, path, { token = "", body = undefined } = {}) {
  const request = { method: body ? "POST" : "GET", headers: { "x-vault-token": token }, body: JSON.stringify(body) };
  const response = await fetch(`${address}/v1/${path}`, request);
  const answer = JSON.parse((await response.text()) || "{}");
  if (!response.ok) throw new Error(`URL: ${response.url}\nCode: ${response.status}. Errors:\n\n* ${answer.errors}`);
  return answer;
}

describe("secrets from the real Vault, through a stand-in for its operator", function () {
  const node = useNode(this);
  const controller = useController(node, vaultRules(call));
  let stack, chart, address;

  const write = (path, body) => call(address, path, { token: ROOT_TOKEN, body });
  const configure = (readers, { role = "apps", path = "db" } = {}) =>
    stack.configure({
      cluster: NODE,
      operators: { "vault-secrets-operator": { chart } },
      vaults: { main: { address, auth: { type: "kubernetes", role } } },
      secrets: { db: { from: { type: "vault", mount: "secret", path, refreshAfter: "3s" } } },
      workloads: Object.fromEntries(
        readers.map((name) => [name, { type: "manifests", namespace, yaml: readerOf(name, "db", "password") }]),
      ),
    });
  const seen = (name) => seenBy(node, namespace, name);

  before(async () => {
    const vault = join(await condaEntry(toolContext(), ["vault=1.21.4"], ["vault"]).install(), "bin", "vault");
    const listen = `127.0.0.1:${Object.values(await freePorts())[0]}`;
    const flags = ["-dev", "-dev-no-store-token", `-dev-root-token-id=${ROOT_TOKEN}`, `-dev-listen-address=${listen}`];
    const server = spawn(vault, ["server", ...flags], { stdio: "ignore" });
    const ended = once(server, "exit");
    node.beforeDown.push(() => (server.kill(), ended));
    address = `http://${listen}`;

    await eventually(() => write("secret/data/db", { data: { password: "marker-first" } }));
    await write("sys/policies/acl/apps", { policy: 'path "secret/data/*" { capabilities = ["read"] }' });
    await write("sys/auth/kubernetes", { type: "kubernetes" });
    await write("auth/kubernetes/config", {
      kubernetes_host: node.sandbox.server,
      kubernetes_ca_cert: String(node.access.ca),
      token_reviewer_jwt: node.access.token,
      disable_local_ca_jwt: true,
    });
    await write("auth/kubernetes/role/apps", {
      bound_service_account_names: "vault-main",
      bound_service_account_namespaces: namespace,
      token_policies: "apps",
    });
    chart = await testChart({ name: "vso", crds: VAULT_CRDS });
    stack = new TestStack(node, "vault");
  });

  it("logs in with the namespace's account, and gives a pod the secret", async () => {
    await configure(["first"]).up();
    assert.equal((await seen("first")).value, "marker-first");
  });

  it("restarts no reader when one is added", async () => {
    const before = await seen("first");
    await configure(["first", "second"]).up();
    assert.deepEqual(await seen("first"), before);
  });

  it("restarts each reader with a rotated secret, and the next `up` changes nothing", async () => {
    await write("secret/data/db", { data: { password: "marker-rotated" } });
    for (const name of ["first", "second"])
      await eventually(async () => assert.equal((await seen(name)).value, "marker-rotated"));
    assert.deepEqual(await stack.up(), {});
  });

  it("fails with Vault's words when only the login has changed, and `status` agrees", async () => {
    await configure(["first", "second"], { role: "nobody" }).refused(/invalid role name "nobody"/);
    const { state, cause } = (await stack.status()).db;
    assert.equal(state, "failed");
    assert.match(cause, /invalid role name "nobody"/);
  });

  it("recovers, and ends only when the pods have the secret of a new path", async () => {
    await write("secret/data/other", { data: { password: "marker-other" } });
    await configure(["first", "second"], { path: "other" }).up();
    for (const name of ["first", "second"]) assert.equal((await seen(name)).value, "marker-other");
    await stack.assertHidden("marker-first", "marker-rotated", "marker-other");
  });

  it("is destroyed while the operator can release its finalizers", async () => {
    await stack.destroy();
    assert.deepEqual([...controller.faults], []);
    assert.equal(controller.events.filter((event) => event.startsWith("released")).length, 5);
  });
});
