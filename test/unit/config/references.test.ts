import assert from "node:assert/strict";
import fc from "fast-check";
import { ConfigError } from "../../../components/core/config/problems";
import { baseScope, expand } from "../../../components/core/config/references";
import { assertRefused, planOf } from "../../support/plan";

const SEEDED = { seed: 3, numRuns: 300 };
const tricky = fc.string({
  unit: fc.constantFrom("$", "{", "}", "${", "$${", "vars.", "a", "${vars.a}", "${each.value}", "\n", "é", "$&"),
});
const report = { error: (_, message) => assert.fail(message) };
const expanded = (text, value?) =>
  expand(text, [], { ...baseScope({ a: "A" }, [], report), each: { key: "k", value } }, report);

describe("references", () => {
  it("never expands a substituted value again", () => {
    fc.assert(
      fc.property(tricky, (value) => assert.equal(expanded("<${each.value}>${vars.a}", value), `<${value}>A`)),
      SEEDED,
    );
  });

  it("gives any text back once each ${ is written $${, through vars too", () => {
    const property = fc.property(tricky, (text) => {
      const a = text.replaceAll("${", () => "$${");
      assert.equal(planOf({ vars: { a, b: "${vars.a}" }, outputs: { out: "<${vars.b}>" } }).outputs.out, `<${text}>`);
    });
    fc.assert(property, SEEDED);
  });

  it("plans or refuses any text in a var, a key or an output, and fails in no other way", () => {
    const roots = ["vars", "secrets", "outputs", "configMaps", "buckets", "cluster", "each", "params"];
    const names = ["a", "b", "list", "name", "0", "length", "__proto__", "constructor", "toString"];
    const unit = fc.constantFrom(
      ...roots.map((root) => `\${${root}.`),
      ...names,
      "${vars.",
      ".",
      "}",
      "}",
      "$",
      "{",
      " ",
    );
    const text = fc.string({ unit, maxLength: 7 });
    const seen = { planned: 0, refused: 0 };
    const property = fc.property(text, fc.nat(2), (one, place) => {
      const [b, key, out] = ["b", "key", "${vars.b}"].with(place, one);
      const secrets = { a: { data: { a: "marker" } } };
      try {
        planOf({ secrets, vars: { a: { a: null, b: 1 }, list: ["a"], b }, outputs: { out: { [key]: out } } });
        seen.planned++;
      } catch (error) {
        if (!(error instanceof ConfigError)) throw error;
        for (const { path, message } of error.problems) assert.match(`${path}: ${message}`, /^(vars|outputs)\..+; ./);
        assert.doesNotMatch(error.message, /marker/);
        seen.refused++;
      }
    });
    fc.assert(property, { seed: 8, numRuns: 3000 });
    assert.ok(seen.planned > 500 && seen.refused > 500, JSON.stringify(seen));
  });

  it("reads a reference that is left open for millions of characters", () => {
    assertRefused({ outputs: { out: "${vars." + "a".repeat(2e7) } }, /lacks its closing brace/);
  });

  it("keeps the type of a whole value", () => {
    fc.assert(
      fc.property(fc.jsonValue(), (value) => assert.deepEqual(expanded("${each.value}", value), value)),
      SEEDED,
    );
  });

  it("leaves any other ${…} as text", () => {
    assert.equal(expanded("${var.a} ${HOME} ${} $(a) ${"), "${var.a} ${HOME} ${} $(a) ${");
  });

  it("reaches into maps, lists and keys with dots, by names that hold references", () => {
    const { outputs } = planOf({
      cluster: { type: "existing", context: "c", labels: { "example.com/tier": "gold" } },
      vars: { tier: "${cluster.labels.example.com/tier}", sizes: { gold: [3, 5] } },
      outputs: { size: "${vars.sizes.${vars.tier}.1}", text: "${cluster.name}-${vars.sizes.gold.0}" },
    });
    assert.deepEqual(outputs, { size: 5, text: "c-3" });
  });

  for (const [out, expected] of Object.entries({
    "${vars.regoin}": /did you mean "region"/,
    "${vars.constructor}": /is not declared/,
    "${vars.region": /lacks its closing brace/,
    "a${vars.map}": /cannot be part of a text/,
    "${vars.map.b}": /has no "b"/,
    "${each.key}": /needs `forEach`/,
    "${outputs.net}": /names no key/,
    "${outputs.net.id}": /there is no workload "net"/,
    "${configMaps.a.b}": /only workloads have a namespace/,
  })) {
    it(`refuses ${out}`, () => assertRefused({ vars: { region: "eu", map: { a: 1 } }, outputs: { out } }, expected));
  }

  it("reports a cycle of vars as a path", () => {
    assertRefused({ vars: { a: "${vars.b}", b: "x${vars.a}" } }, /a -> b -> a/);
  });
});
