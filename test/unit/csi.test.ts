import assert from "node:assert/strict";
import fc from "fast-check";
import { parse } from "yaml";
import { assertChartTakes } from "../support/chart-values";
import { assertRefused, objectOf, planOf, precedes, stepOf, stepsOf } from "../support/plan";
import { upstreamYaml } from "../support/upstream";

const DRIVER = "Release/kube-system/secrets-store-csi-driver";
const CLASS = "SecretProviderClass/app/app";
const objects = [{ objectName: "key" }];
const PARAMETERS = {
  vault: { vaultAddress: "https://vault", roleName: "app", objects },
  aws: { objects },
  azure: { keyvaultName: "kv", objects },
  gcp: { secrets: [{ resourceName: "projects/p/secrets/s/versions/1", path: "key" }] },
};
const mounted = (provider, more = {}) => ({ type: "csi-secrets", provider, parameters: PARAMETERS[provider], ...more });
const config = (provider, more?, rest = {}) => ({ workloads: { app: mounted(provider, more) }, ...rest });
const driver = (settings) => ({ operators: { "secrets-store-csi-driver": settings } });
const sync = { keys: { data: { API_KEY: "key" } } };

describe("csi-secrets", () => {
  it("runs the providers on tainted nodes, as the driver does", async () => {
    const { tolerations } = (await upstreamYaml("secrets-store-csi-driver/values.yaml")).linux;
    const made = (provider, kind) => objectOf(planOf(config(provider)), `${kind}/kube-system/csi-provider-${provider}`);
    assert.deepEqual(made("vault", "Release").csi.pod?.tolerations, tolerations);
    assert.deepEqual(made("aws", "Release").tolerations, tolerations);
    assert.deepEqual(made("gcp", "DaemonSet").spec.template.spec.tolerations, tolerations);
  });

  for (const provider of Object.keys(PARAMETERS)) {
    it(`installs one driver, then the ${provider} provider, then the class`, () => {
      const plan = planOf(config(provider));
      const id = `${provider === "gcp" ? "DaemonSet" : "Release"}/kube-system/csi-provider-${provider}`;
      assert.ok(precedes(plan, DRIVER, id) && precedes(plan, id, CLASS));
      assert.equal(plan.units.filter(({ kind }) => kind === "operator").length, 2);
      assert.equal(stepOf(plan, CLASS).ready, undefined);
    });
  }

  it("leaves out the second driver, server and agent that providers' charts would bring", () => {
    const values = (provider) => objectOf(planOf(config(provider)), `Release/kube-system/csi-provider-${provider}`);
    for (const provider of ["aws", "azure"]) assert.equal(values(provider)["secrets-store-csi-driver"].install, false);
    const { global, csi } = values("vault");
    assert.deepEqual([global.enabled, csi.enabled, csi.agent.enabled], [false, true, false]);
  });

  it("has the driver pass the tokens that each provider needs", () => {
    const audiences = (config) => objectOf(planOf(config), DRIVER).tokenRequests.map(({ audience }) => audience);
    assert.deepEqual(audiences(config("aws")), ["pods.eks.amazonaws.com", "sts.amazonaws.com"]);
    assert.deepEqual(audiences(config("gcp")), []);
    const workloads = { a: mounted("azure"), g: mounted("gcp") };
    assertRefused({ workloads }, /audiences: is required, as the gcp provider/);
    assert.deepEqual(audiences({ workloads, ...driver({ audiences: ["p.svc.id.goog"] }) }), [
      "api://AzureADTokenExchange",
      "p.svc.id.goog",
    ]);
  });

  it("has its CRDs upgraded by Slipway, and not by a hook too (trap 15)", async () => {
    const { values, crdValues } = stepOf(planOf(config("aws", { sync }, driver({ rotation: "5m" }))), DRIVER);
    assert.deepEqual([crdValues, values.linux.crds.enabled], [{}, false]);
    await assertChartTakes("secrets-store-csi-driver", values);
    assertRefused(
      config("aws", {}, driver({ values: { linux: { crds: { enabled: true } } } })),
      /would write the CRDs/,
    );
  });

  it("lets the driver write Secrets only when one is synced (trap 16)", () => {
    const plan = planOf(config("aws", { sync }));
    assert.equal(objectOf(plan, DRIVER).syncSecret.enabled, true);
    assert.equal(objectOf(planOf(config("aws")), DRIVER).syncSecret.enabled, false);
    assert.deepEqual(objectOf(plan, CLASS).spec.secretObjects, [
      { secretName: "keys", type: "Opaque", data: [{ key: "API_KEY", objectName: "key" }] },
    ]);
    assertRefused(config("aws", { sync }, driver({ syncSecrets: false })), /syncSecrets: must be true/);
  });

  it("keeps a synced Secret from what does not mount it (trap 16)", () => {
    const secrets = { api: { from: { type: "existing", name: "keys" } } };
    assertRefused(config("aws", { sync }, { secrets }), /secrets.api: names the Secret keys, which exists only while/);
    const declared = { keys: { namespaces: ["app"], data: { a: "b" } } };
    assertRefused(config("aws", { sync }, { secrets: declared }), /makes Secret app\/keys as/);
  });

  it("rotates only when asked (trap 17)", () => {
    const rotation = (settings) => {
      const { enableSecretRotation, rotationPollInterval } = objectOf(
        planOf(config("aws", {}, driver(settings))),
        DRIVER,
      );
      return [enableSecretRotation, rotationPollInterval];
    };
    assert.deepEqual(
      [rotation({}), rotation({ rotation: "5m" })],
      [
        [false, undefined],
        [true, "5m"],
      ],
    );
  });

  it("writes every parameter as text, in which text stays text", () => {
    const awkward = fc.oneof(fc.string(), fc.constantFrom("no", "0123", "1e3", "a: b", "x\ny", "null"));
    const property = fc.property(
      awkward.filter((text) => !text.includes("${")),
      (objectName) => {
        const parameters = { keyvaultName: "kv", usePodIdentity: false, objects: [{ objectName }] };
        const written = (provider) => objectOf(planOf(config(provider, { parameters })), CLASS).spec.parameters;
        const read = (text) => parse(text, { version: "1.1" });
        assert.equal(written("aws").usePodIdentity, "false");
        assert.deepEqual(read(written("aws").objects), [{ objectName }]);
        assert.deepEqual(read(written("azure").objects).array.map(read), [{ objectName }]);
      },
    );
    fc.assert(property, { seed: 1, numRuns: 40 });
  });

  it("takes the address and login from a vault, without its operator", () => {
    const main = { address: "https://vault.example.com", auth: { type: "kubernetes", mount: "eu", role: "apps" } };
    const plan = planOf(config("vault", { parameters: { objects: "[]" } }, { vaults: { main } }));
    assert.deepEqual(objectOf(plan, CLASS).spec.parameters, {
      vaultAddress: main.address,
      vaultAuthMountPath: "eu",
      roleName: "apps",
      objects: "[]",
    });
    assert.ok(!stepsOf(plan).some(({ id }) => id.includes("vault-secrets-operator")));
    const vaults = { main: { ...main, caCert: "-----BEGIN CERTIFICATE-----" } };
    assertRefused(config("vault", { parameters: { objects } }, { vaults }), /vaultCACertPath: is required/);
  });

  it("refuses what could never mount", () => {
    assertRefused(config("aws", { parameters: {} }), /parameters.objects: is required by the aws provider/);
    assertRefused(config("aws", { vault: "main" }), /vault: applies to `provider: vault` only/);
    assertRefused(config("vault", { parameters: { roleName: "a", objects } }), /vault: is required; declare one/);
    const namespaces = { csi: { podSecurity: "baseline" } };
    assertRefused(config("aws", {}, { namespaces, ...driver({ namespace: "csi" }) }), /would refuse the CSI driver/);
    const secrets = { a: { data: { b: "c" } } };
    assertRefused(config("aws", { parameters: { objects: ["${secrets.a.b}"] } }, { secrets }), /in clear/);
  });
});
