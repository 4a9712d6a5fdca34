import assert from "node:assert/strict";
import fc from "fast-check";
import { parse, stringify } from "yaml";
import { offsetOf, parseOneDocument, readDocument, YAML_OPTIONS } from "../../../components/core/config/yaml";

const read = (text) => readDocument(parseOneDocument(text));

describe("reading YAML", () => {
  it("gives back any value, aliases among them", () => {
    const property = fc.property(fc.jsonValue(), (one) => {
      const text = stringify({ a: one, b: [one] });
      assert.deepEqual(read(text), { value: parse(text, YAML_OPTIONS) });
    });
    fc.assert(property, { seed: 8, numRuns: 200 });
  });

  it("never throws, and agrees with the library on whatever it accepts", () => {
    const pieces = [
      "a: ",
      "b: ",
      "__proto__: ",
      "<<: ",
      "&x ",
      "*x ",
      "&y ",
      "*y ",
      "[",
      "]",
      "{",
      "}",
      ",",
      "- ",
      "? ",
    ];
    const unit = fc.constantFrom(...pieces, "\n", "\n  ", "1", "~", "{a: 1}", "\nc: &x {a: 2}\n", "\n---\n", "! ");
    let accepted = 0;
    const property = fc.property(fc.string({ unit, maxLength: 9 }), (text) => {
      const result = read(text);
      if ("fault" in result) return;
      accepted++;
      assert.equal(JSON.stringify(result.value), JSON.stringify(parse(text, { ...YAML_OPTIONS, logLevel: "error" })));
    });
    fc.assert(property, { seed: 8, numRuns: 3000 });
    assert.ok(accepted > 500);
  });

  it("lets a map's own keys win over merged ones, and earlier merged maps over later", () => {
    const text = "x: &x { a: 1, b: 1 }\ny: &y { b: 2, c: 2, d: 2 }\nz: { d: 3, <<: [*x, *y], a: 3 }";
    const document = parseOneDocument(text);
    assert.deepEqual(readDocument(document).value.z, { a: 3, b: 1, c: 2, d: 3 });
    assert.equal(offsetOf(document, ["z", "b"]), text.indexOf("b: 1"));
  });

  for (const [text, offset, fault] of [
    ["a: 1\nb: 2\na: 3", 10, /there twice/],
    ["1: a\n'1': b", 5, /there twice/],
    ["a: {{ name }}", 4, /a key is a map or a list; put text that starts with \{\{ in quotes/],
    ["a: { <<: 1 }", 9, /takes only maps/],
  ]) {
    it(`refuses ${JSON.stringify(text)} at its place`, () => {
      assert.match(read(text).fault, fault);
      assert.equal(read(text).offset, offset);
    });
  }
});
