import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { planFile } from "../../stacks/load";
import { folderOf } from "../support/plan";

const ROOT = join(__dirname, "..", "..");
const pages = [
  "README.md",
  ...readdirSync(join(ROOT, "docs"))
    .filter((name) => name.endsWith(".md"))
    .map((name) => `docs/${name}`),
];

for (const page of pages) {
  describe(page, () => {
    const text = readFileSync(join(ROOT, page), "utf8");

    it("links only to files that exist, and has only stack files that pass `check`", () => {
      const links = [...text.matchAll(/\]\((?!https?:|#)([^)#]+)/g)].map(([, link]) => link);
      assert.deepEqual(
        links.filter((link) => !existsSync(join(ROOT, dirname(page), link))),
        [],
      );
      for (const [, sample] of text.matchAll(/^```yaml\n(config:\n[^]*?)^```/gm)) {
        assert.ok(planFile(join(folderOf({ "sample.yaml": sample }), "sample.yaml")).identity);
      }
    });
  });
}
