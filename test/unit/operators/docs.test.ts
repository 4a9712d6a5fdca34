import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { catalog } from "../../../components/catalog";

// Before any suite registers one of its own.
const builtIn = [...catalog.operators.keys()].sort();

describe("the table of operators in docs/config.md", () => {
  it("lists every operator, and no other", () => {
    const page = readFileSync(join(__dirname, "../../../docs/config.md"), "utf8");
    const [table] = /^\| Operator .*?\n\n/ms.exec(page);
    const names = table.match(/^\|[^|]*/gm).flatMap((cell) => cell.match(/(?<=`)[\w-]+(?=`)/g) ?? []);
    assert.deepEqual(names.sort(), builtIn);
  });
});
