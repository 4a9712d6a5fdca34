// Holds the built code in dist/ to the names that releases have put in users' state, clusters, clouds and repositories.
import assert from "node:assert/strict";
import * as pulumi from "@pulumi/pulumi";
import { compare, describeLoss, recorded } from "../upgrade/fixture";
import { ABSENT, allExamples, registered } from "../upgrade/identities";

describe("an upgrade", () => {
  const before = recorded();
  const examples = allExamples();

  for (const [example, identities] of examples) {
    it(`keeps every name of ${example}`, async () => {
      const { lost, added } = compare(before[example] ?? [], await identities());
      assert.ok(lost.length === 0, describeLoss(example, lost));
      const fix = "If they are meant, run `npx tsx test/upgrade/record.ts`. Once released they cannot change.";
      assert.ok(added.length === 0, `These names are new:\n  ${added.join("\n  ")}\n${fix}`);
    });
  }

  it("still has each example that was recorded", () => {
    const gone = Object.keys(before).filter((key) => !examples.has(key) && !ABSENT.some((one) => key.startsWith(one)));
    assert.deepEqual(gone, []);
  });

  it("loses a resource whose grandparent changes type, which the mocks' URNs hide, unless it has an alias", async () => {
    const family = (type, opts = {}) =>
      registered(() => {
        const top = new pulumi.ComponentResource(type, "top", {}, opts);
        const parent = new pulumi.ComponentResource("a:b:Middle", "middle", {}, { parent: top });
        new pulumi.ComponentResource("a:b:Leaf", "leaf", {}, { parent });
      });
    const { names } = await family("a:b:Old");

    assert.ok(compare(names, await family("a:b:New")).lost.includes("urn a:b:Old$a:b:Middle$a:b:Leaf::leaf"));
    assert.deepEqual(compare(names, await family("a:b:New", { aliases: [{ type: "a:b:Old" }] })).lost, []);
  });
});
