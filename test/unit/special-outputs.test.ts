// These fail when the SDK changes under components/pulumi/internals/special-outputs.ts.
import assert from "node:assert/strict";
import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { lazyOutput, providerSetting, unknownOutput } from "../../components/pulumi/internals/special-outputs";
import { isSecretValue, revealed, underMocks, valueOf } from "../support/mocks";

describe("outputs that rest on the SDK's internals", () => {
  it("a lazy output starts on its first use, and then carries its value, secrecy and dependencies", async () => {
    let calls = 0;
    const resources = await underMocks(async () => {
      const source = new pulumi.Stash("source", { input: "a" });
      const lazy = lazyOutput(() => (calls++, pulumi.secret(source.input)));
      assert.ok(pulumi.Output.isInstance(await lazy));
      assert.equal(calls, 0);
      new pulumi.Stash("whole", { input: lazy });
      new pulumi.Stash("joined", { input: pulumi.interpolate`${lazy}${lazy.apply((text) => text.toUpperCase())}` });
    });
    assert.equal(calls, 1);
    for (const [name, value] of Object.entries({ whole: "a", joined: "aA" })) {
      const user = resources.named(name);
      assert.ok(isSecretValue(user.inputs.input));
      assert.equal(revealed(user.inputs.input), value);
      assert.ok(resources.follows(user, resources.named("source")));
    }
  });

  it("an unknown output reaches the engine as unknown", async () => {
    const resources = await underMocks(() => new pulumi.Stash("user", { input: unknownOutput() }), { preview: true });
    assert.equal(resources.named("user").inputs.input, pulumi.runtime.unknownValue);
  });

  it("a preview tells a provider's absent setting from an unknown one", async () => {
    const check = async () => {
      const provider = new k8s.Provider("theirs", { kubeconfig: unknownOutput(), namespace: "team" });
      const settings = ["kubeconfig", "context", "namespace"].map((key) => valueOf(providerSetting(provider, key)));
      assert.deepEqual(await Promise.all(settings), [undefined, "", "team"]);
    };
    await underMocks(check, { preview: true, state: () => ({ kubeconfig: unknownOutput() }) });
  });
});
