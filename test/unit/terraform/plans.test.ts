import assert from "node:assert/strict";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { describePlan } from "../../../cli/commands/approve/describe-plan";
import { readPlan } from "../../../cli/commands/approve/stored-plan";

describe("a pending plan", () => {
  it("shows no value that is marked as sensitive, at any depth and whatever takes its place", () => {
    const key = fc.constantFrom("a", "b", "constructor");
    const { marked } = fc.letrec((tie) => ({
      marked: fc.oneof(
        { maxDepth: 3 },
        fc.constantFrom([null, false], ["plain", false], ["marker", true], [{ marker: ["marker"] }, true]),
        fc.array(tie("marked"), { maxLength: 3 }).map((all) => [0, 1].map((side) => all.map((one) => one[side]))),
        fc
          .dictionary(key, tie("marked"))
          .map((all) =>
            [0, 1].map((side) => Object.fromEntries(Object.entries(all).map(([name, one]) => [name, one[side]]))),
          ),
      ),
    }));
    const property = fc.property(
      marked,
      marked,
      fc.boolean(),
      ([before, before_sensitive], [after, after_sensitive], after_unknown) => {
        const change = { actions: ["update"], before, after, before_sensitive, after_sensitive, after_unknown };
        assert.doesNotMatch(
          describePlan({ resource_changes: [{ address: "a.b", change }], output_changes: { out: change } }),
          /marker/,
        );
      },
    );
    fc.assert(property, { seed: 12, numRuns: 500 });
  });

  it("is put together from its chunks, and only if they are all of the plan that is asked for", async () => {
    const plan = { output_changes: {} };
    const bytes = gzipSync(JSON.stringify(plan));
    const chunks = [...bytes].map((byte, index) => ({
      metadata: {
        annotations: {
          "infra.contrib.fluxcd.io/plan-full-name": "net.json",
          "infra.contrib.fluxcd.io/plan-full-workspace": "default",
          "infra.contrib.fluxcd.io/plan-chunk": String(index),
          savedPlan: "plan-a",
        },
      },
      data: { tfplan: Buffer.of(byte).toString("base64") },
    }));
    const read = (secrets, id) => readPlan({ listWhole: async () => secrets }, { metadata: { name: "net" } }, id);
    assert.deepEqual(await read(chunks.toReversed(), "plan-a"), plan);
    assert.equal(await read(chunks, "plan-b"), undefined);
    assert.equal(await read(chunks.slice(0, -9), "plan-a"), undefined);
  });
});
