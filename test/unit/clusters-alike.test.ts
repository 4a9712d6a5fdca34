import assert from "node:assert/strict";
import { NEW as EKS } from "../support/eks";
import { NEW as GKE } from "../support/gke";
import { assertRefused, planOf, stepsOf, warningsOf } from "../support/plan";

for (const base of [GKE, EKS]) {
  describe(`a new cluster of type ${base.type}, like the other cloud's`, () => {
    const config = (settings) => ({ cluster: { ...base, nodePools: undefined, ...settings } });
    const inside = { authorizedNetworks: ["10.8.0.0/16"] };

    it("has a private endpoint alone only when asked", () => {
      assertRefused(config(inside), /authorizedNetworks: has only private ranges.*endpoint: private/);
      assert.equal(warningsOf(planOf(config({ ...inside, endpoint: "private" }))), "");
      assertRefused(config({ endpoint: "private" }), /authorizedNetworks\[0\]: 203.0.113.0\/24 is public/);
    });

    it("refuses a range that nothing comes from, and one listed twice", () => {
      assertRefused(config({ authorizedNetworks: ["127.0.0.1/32"] }), /\[0\]: 127.0.0.1\/32 is reserved/);
      assertRefused(config({ authorizedNetworks: ["192.0.2.0/24", "192.0.2.0/24"] }), /\[1\]: .* is listed twice/);
    });

    it("needs a pool that takes the cluster's own pods", () => {
      const tainted = (effect) => config({ nodePools: { a: { taints: { gpu: { effect } } } } });
      for (const effect of ["NoSchedule", "NoExecute"]) assertRefused(tainted(effect), /nodePools: .*taints/);
      assert.equal(warningsOf(planOf(tainted("PreferNoSchedule"))), "");
    });

    it("protects each pool as the cluster, unless the pool says otherwise", () => {
      const nodePools = { a: {}, b: { protect: false }, c: { protect: true } };
      const protection = (protect) =>
        stepsOf(planOf(config({ protect, nodePools })))
          .filter(({ token }) => /:Node(Pool|Group)$/.test(token))
          .map((step) => step.protect);
      assert.deepEqual(protection(undefined), [true, false, true]);
      assert.deepEqual(protection(false), [false, false, true]);
    });
  });
}
