// The keys that a secret shares with workloads: `renamedFrom`, `forEach`, `retain` and `protect`.
import assert from "node:assert/strict";
import { createRequire } from "node:module";
import { stringify } from "yaml";
import { stackFiles } from "../../cli/render/layout";
import { Notes } from "../../cli/render/notes";
import { underMocks } from "../support/mocks";
import { assertRefused, CLUSTER, objectOf, planOf, stepsOf } from "../support/plan";

const { Cluster, Platform, Secret } = createRequire(__filename)("slipway");

const CHART = { type: "helm", namespace: "shop", chart: "oci://r.example.com/web", version: "1.0.0" };
const VAULTS = { main: { address: "https://vault.example.com", auth: { type: "kubernetes", role: "apps" } } };
const GENERATED = { data: { token: { generate: {} }, user: "app" } };
const ORIGINS = {
  "generated values": GENERATED,
  "a copy in AWS": { ...GENERATED, publish: { type: "aws-secrets-manager" } },
  "a copy in Google Cloud": { ...GENERATED, publish: { type: "gcp-secret-manager" } },
  "an existing Secret": { from: { type: "existing", keys: ["token"] } },
  "an account's token": { from: { type: "service-account", name: "robot", create: true } },
  "a secret in Vault": { from: { type: "vault", mount: "apps", path: "shop" } },
  "a secret in AWS": { from: { type: "aws-secrets-manager", id: "shop", asKey: "token" } },
  "a secret in Google Cloud": { from: { type: "gcp-secret-manager", id: "shop", asKey: "token" } },
};

const pods = (container) => {
  const template = { spec: { containers: [{ name: "app", image: "app:1", ...container }] } };
  const object = { apiVersion: "apps/v1", kind: "Deployment", metadata: { name: "app" }, spec: { template } };
  return { type: "manifests", namespace: "shop", yaml: stringify(object) };
};

/** A stack that uses the secret by reference, by its key and by its Secret's name. */
const stackWith = (key, secret) => ({
  vaults: VAULTS,
  secrets: { [key]: secret },
  workloads: {
    app: pods({ env: [{ name: "A", value: `\${secrets.${key}.token}` }], envFrom: [{ secretRef: { name: "first" } }] }),
    web: { ...CHART, secrets: [key], values: { token: `\${secrets.${key}.token}` } },
  },
});

async function registered(program) {
  const call = ({ token }) => (/^(aws|gcp):/.test(token) ? { secretString: "kept", secretData: "kept" } : undefined);
  const resources = await underMocks(program, { call });
  return Object.fromEntries(resources.map(({ urn, inputs, protect }) => [urn, { inputs, protect }]));
}

describe("a renamed secret", () => {
  for (const [origin, secret] of Object.entries(ORIGINS))
    it(`with ${origin} is deployed and rendered exactly as before`, async () => {
      const [before, after] = [stackWith("first", secret), stackWith("second", { ...secret, renamedFrom: "first" })];
      const deployed = (config) => registered(() => new Platform("shop", { cluster: CLUSTER, ...config }));
      const rendered = (config) => stackFiles(planOf(config), { tool: "flux", out: "/none" }, "out", new Notes());

      assert.deepEqual(await deployed(after), await deployed(before));
      assert.deepEqual(rendered(after), rendered(before));
      assert.deepEqual(planOf(after).workloads, planOf(before).workloads);
    });

  it("is the same as a component of its own", async () => {
    const deployed = (key, more?) =>
      registered(() => {
        const cluster = new Cluster("shop", CLUSTER);
        new Secret(key, { cluster, namespaces: ["shop"], ...GENERATED, ...more }).value("token");
      });
    assert.deepEqual(await deployed("second", { renamedFrom: "first" }), await deployed("first"));
  });

  it("is still the key that NiFi's flow is encrypted with", () => {
    const pinned = (key, more?) => {
      const flows = { type: "nifi", version: "2.4.0", sensitiveKey: `\${secrets.${key}.token}` };
      const plan = planOf({ secrets: { [key]: { ...GENERATED, ...more } }, workloads: { flows } });
      return objectOf(plan, "NifiCluster/flows/flows").metadata.annotations["slipway/sensitive-key-from"];
    };
    assert.deepEqual([pinned("first"), pinned("second", { renamedFrom: "first" })], ["first.token", "first.token"]);
  });

  const renamed = { ...GENERATED, namespaces: ["shop"], renamedFrom: "first" };

  it("is refused if another secret has its name", () => {
    assertRefused(
      { secrets: { first: { ...GENERATED, namespaces: ["shop"] }, again: renamed } },
      /^secrets.again.renamedFrom: keeps the name "first", which secrets.first has too; remove secrets.first/,
    );
    assertRefused({ secrets: { a: renamed, b: renamed } }, /^secrets.b.renamedFrom: .*secrets.a has too; only one/);
  });

  it("is refused if another secret is published under its name", () => {
    const store = { type: "gcp-secret-manager" };
    const secrets = { a: { ...renamed, publish: store }, b: { ...GENERATED, publish: { ...store, name: "first" } } };
    assertRefused({ secrets }, /^secrets.b.publish: writes where secrets.a does/);
  });

  it("names its new key to what still uses the first", () => {
    const workloads = { web: { ...CHART, secrets: ["first"] } };
    assertRefused({ secrets: { second: renamed }, workloads }, /no secret "first"; did you mean "second"/);
  });

  it("refuses a pod that would look for a Secret with the new name", () => {
    const workloads = { app: pods({ envFrom: [{ secretRef: { name: "second" } }] }) };
    assertRefused({ secrets: { second: renamed }, workloads }, /names the Secret second, but .*; write first$/);
  });
});

describe("a secret with `forEach`", () => {
  const tokens = { forEach: ["a", "b"], namespaces: ["${each.key}"], ...GENERATED };

  it("is one secret for each item, which vars and workloads can refer to", () => {
    const plan = planOf({
      vars: { token: "${secrets.token-b.token}" },
      secrets: { "token-${each.key}": tokens },
      workloads: { web: { ...CHART, values: { token: "${vars.token}" } } },
    });
    const ids = stepsOf(plan).flatMap(({ id }) => (id.startsWith("Secret/") ? [id] : []));
    assert.deepEqual(ids.sort(), ["Secret/a/token-a", "Secret/b/token-b", "Secret/shop/token-b"]);
  });

  it("keeps each item's name with `renamedFrom`", () => {
    const plan = planOf({ secrets: { "token-${each.key}": { ...tokens, renamedFrom: "key-${each.key}" } } });
    assert.deepEqual(Object.keys(objectOf(plan, "Secret/b/key-b").data), ["token", "user"]);
  });

  it("is refused at the key as it is written", () => {
    assertRefused({ secrets: { token: tokens } }, /^secrets.token: gives the key "token" more than once/);
    assertRefused({ secrets: { "t-${each.key}": tokens, "t-a": GENERATED } }, /gives the key "t-a", as secrets.t-/);
    const loop = { ...tokens, forEach: ["a"], data: { a: "${secrets.t-a.a}" } };
    assertRefused({ secrets: { "t-${each.key}": loop } }, /^secrets.t-\$\{each.key\}.data.a: refers to itself/);
  });
});

describe("a secret's `retain` and `protect`", () => {
  const unitOf = (more) =>
    planOf({ secrets: { db: { ...ORIGINS["a copy in AWS"], namespaces: ["shop"], ...more } } }).units.find(
      ({ kind }) => kind === "secret",
    );

  it("retains its Secrets and its published copy", () => {
    const retained = (more) => unitOf(more).steps.map(({ retain = false }) => retain);
    assert.deepEqual([retained({ retain: true }), retained({})], [Array(3).fill(true), Array(3).fill(false)]);
  });

  it("is unprotected only if the config says so", () => {
    const found = [{ protect: false }, {}, { protect: true }].map((more) => unitOf(more).unprotected);
    assert.deepEqual(found, [true, undefined, undefined]);
  });
});
