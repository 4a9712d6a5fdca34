import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { graphOf } from "../../cli/commands/graph/graph";
import { toMermaid } from "../../cli/commands/graph/mermaid";
import { toSvg } from "../../cli/commands/graph/svg";
import { run } from "../support/cluster";
import { planOf } from "../support/plan";
import { ROOT } from "../support/stack";

const slipway = (...args) => run(process.execPath, [join(ROOT, "dist/cli/main.js"), ...args], { cwd: ROOT });
const workload = (name, dependsOn = []) => ({
  type: "manifests",
  dependsOn,
  yaml: `{ apiVersion: v1, kind: ConfigMap, metadata: { name: ${name} } }`,
});
const graphWith = (needs: number[][]) =>
  graphOf(
    planOf({
      workloads: Object.fromEntries(
        needs.map((before, at) => [
          `w${"x".repeat(at * 2)}`,
          workload(
            "a",
            before.map((one) => `w${"x".repeat(one * 2)}`),
          ),
        ]),
      ),
    }),
  );
const acyclic = fc
  .array(fc.uniqueArray(fc.nat(7)), { minLength: 1, maxLength: 8 })
  .map((needs) => needs.map((before, at) => before.filter((one) => one < at)));

describe("slipway graph", () => {
  it("has drawn docs/graph.svg as it draws now", async () => {
    const { stdout, stderr } = await slipway("graph", "docs/graph.yaml", "--format", "svg");
    assert.equal(stderr, "");
    assert.equal(readFileSync(join(ROOT, "docs/graph.svg"), "utf8"), stdout, "redraw it, as docs/graph.yaml says");
  });

  it("prints Mermaid by default, with the operators and secrets that are inferred", async () => {
    const { stdout } = await slipway("graph");
    const id = (name, detail) => new RegExp(`(n\\d+)\\("<b>${name}</b><br>${detail}"\\)`).exec(stdout)[1];
    const [network, database] = ["network", "database"].map((name) => id(name, "terraform in demo"));
    assert.match(stdout, /^flowchart LR\n/);
    assert.deepEqual(
      stdout.match(/n\d+ --> n\d+/g).sort(),
      [
        `${id("terraform-operator", "operator")} --> ${network}`,
        `${network} --> ${database}`,
        `${id("database", "secret")} --> ${database}`,
      ].sort(),
    );
  });

  it("exits with 2 for a format that it lacks", async () => {
    assert.equal((await slipway("graph", "--format", "png")).code, 2);
  });

  it("keeps every dependency as a path, and no arrow that others imply", () => {
    const property = fc.property(acyclic, (needs) => {
      const { edges } = graphWith(needs);
      const id = (at) => `workload w${"x".repeat(at * 2)}`;
      const leads = (all, from, to) =>
        all.some((edge) => edge.from === from && (edge.to === to || leads(all, edge.to, to)));
      const asked = needs.flatMap((before, at) => before.map((one) => ({ from: id(one), to: id(at) })));
      for (const { from, to } of asked) assert.ok(leads(edges, from, to));
      for (const edge of edges) {
        assert.ok(leads(asked, edge.from, edge.to));
        assert.ok(
          !leads(
            edges.filter((other) => other !== edge),
            edge.from,
            edge.to,
          ),
        );
      }
    });
    fc.assert(property, { seed: 1, numRuns: 40 });
  });

  it("keeps boxes apart and inside the picture, and arrows out of them", () => {
    const property = fc.property(acyclic, (needs) => {
      const svg = toSvg(graphWith(needs));
      const [page, ...boxes] = [...svg.matchAll(/<rect x="(.*?)" y="(.*?)" width="(.*?)" height="(.*?)"/g)].map(
        (found) => found.slice(1).map(Number),
      );
      const overlap = ([x, y, w, h], [X, Y, W, H]) => x < X + W && X < x + w && y < Y + H && Y < y + h;
      assert.equal(boxes.length, needs.length);
      for (const box of boxes) {
        assert.ok(box[0] > 0 && box[1] > 0 && box[0] + box[2] < page[2] && box[1] + box[3] < page[3]);
        assert.equal(boxes.filter((other) => overlap(box, other)).length, 1);
      }
      for (const [, path] of svg.matchAll(/<path d="(.*?)" fill="none"/g)) {
        const points = [...path.matchAll(/([\d.]+) ([\d.]+)(?= C|$)/g)].map((found) => found.slice(1).map(Number));
        points.slice(1).forEach(([x, y], at) => {
          const [X, Y] = points[at];
          assert.ok(!boxes.some((box) => overlap([X, Math.min(y, Y), x - X, Math.abs(y - Y)], box)), path);
        });
      }
    });
    fc.assert(property, { seed: 1, numRuns: 40 });
  });

  it("keeps a name as text, and draws a stack with nothing in it", () => {
    const graph = { nodes: [{ id: "a", kind: "cluster", name: 'a"<b>&', detail: "end" }], edges: [] };
    assert.match(toMermaid(graph), /<b>a#34;#60;b#62;#38;<\/b>/);
    assert.match(toSvg(graph), />a"&#60;b&#62;&#38;</);
    assert.match(toSvg(graphOf(planOf({}))), /^<svg [^>]*width="48" height="48"/);
  });
});
