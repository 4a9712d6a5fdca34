import assert from "node:assert/strict";
import { join } from "node:path";
import { stringify } from "yaml";
import { simpleAccess } from "../../components/kube/simple-kubeconfig";
import { folderOf } from "../support/plan";

const CLUSTER = { server: "https://127.0.0.1:1/", "certificate-authority-data": btoa("authority") };
const credential = JSON.stringify({ status: { token: "from-plugin" } });

function kubeconfig(user, cluster = CLUSTER) {
  const text = stringify({
    clusters: [
      { name: "other", cluster: { ...CLUSTER, server: "https://127.0.0.1:2" } },
      { name: "ours", cluster },
    ],
    users: [
      { name: "other", user: { token: "other" } },
      { name: "ours", user },
    ],
    contexts: ["other", "ours"].map((name) => ({ name, context: { cluster: name, user: name } })),
    "current-context": "other",
  });
  return join(folderOf({ config: text }), "config");
}

async function optionsFrom(authorize) {
  const options = { headers: { accept: "kept" } };
  await authorize(options);
  const { headers, ca, cert, key, rejectUnauthorized } = options;
  return { headers, ca, cert, key, rejectUnauthorized };
}

describe("a simple kubeconfig", () => {
  const users = {
    "a token": { token: "ours" },
    "a certificate": { "client-certificate-data": btoa("certificate"), "client-key-data": btoa("key") },
    "a plugin": {
      exec: { command: process.execPath, args: ["-p", "process.env.OUT"], env: [{ name: "OUT", value: credential }] },
    },
  };
  for (const [name, user] of Object.entries(users)) {
    it(`with ${name} gives what the client library gives`, async () => {
      const file = kubeconfig(user);
      const config = new (await import("@kubernetes/client-node/dist/config.js")).KubeConfig();
      config.loadFromFile(file);
      config.setCurrentContext("ours");
      const { server, authorize } = await simpleAccess(file, "ours");
      assert.equal(server, config.getCurrentCluster().server);
      assert.deepEqual(
        await optionsFrom(authorize),
        await optionsFrom((options) => config.applyToHTTPSOptions(options)),
      );
    });
  }

  it("leaves any other setting, and any fault, to the library", async () => {
    const token = users["a token"];
    const files = [
      kubeconfig({ ...token, as: "someone" }),
      kubeconfig({ "auth-provider": { name: "oidc" } }),
      kubeconfig(token, { ...CLUSTER, "proxy-url": "http://127.0.0.1:3" }),
      kubeconfig(token, { ...CLUSTER, "tls-server-name": "name" }),
      kubeconfig(token, { ...CLUSTER, server: "http://127.0.0.1:1" }),
      join(folderOf({ config: "{" }), "config"),
      join(folderOf(), "missing"),
    ];
    for (const file of files) assert.equal(await simpleAccess(file, "ours"), undefined);
    assert.equal(await simpleAccess(kubeconfig(token), "nobody's"), undefined);
  });
});
