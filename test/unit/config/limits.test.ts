import assert from "node:assert/strict";
import { readFileSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { LIMITS } from "../../../components/core/config/limits";
import { fromInputs } from "../../../components/core/config/values";
import { parseVars } from "../../../cli/commands/add/assignments";
import { settingsOf } from "../../../cli/commands/add/entry";
import { inserted } from "../../../cli/commands/add/insert";
import { readValueFile } from "../../../cli/commands/add/value-files";
import { jobOf } from "../../../stacks/automation/inline-config";
import { readFleet } from "../../../stacks/fleet/file";
import { planMembers } from "../../../stacks/fleet/member";
import { loadConfig, planFile } from "../../../stacks/load";
import { assertRefused, CLUSTER, errorsOf, folderOf, planOf } from "../../support/plan";

const range = (count) => [...Array(count).keys()];
const mapOf = (count, make) => Object.fromEntries(range(count).map((index) => [`k${index}`, make(index)]));
const nested = (depth, leaf = 1) => range(depth).reduce((inner) => [inner], leaf);
const brackets = (depth) => "[".repeat(depth) + "1" + "]".repeat(depth);
const stack = (config) =>
  JSON.stringify({
    config: Object.fromEntries(
      Object.entries({ cluster: CLUSTER, ...config }).map(([key, one]) => [`slipway:${key}`, one]),
    ),
  });
const HEAD = `config:\n  slipway:cluster: ${JSON.stringify(CLUSTER)}\n`;
const OBJECT = "apiVersion: v1\nkind: ConfigMap\nmetadata: { name: a }\n";
const HELM = { type: "helm", chart: "oci://example.com/chart", version: "1.0.0" };

const check = (files) => planFile(join(folderOf(files), "s.yaml"));
const refused = (work, pattern) => assert.match(errorsOf(work).join("\n"), pattern);

/** For a limit that would take seconds to reach. */
function lowered(limits, work) {
  const before = { ...LIMITS };
  Object.assign(LIMITS, limits);
  try {
    return work();
  } finally {
    Object.assign(LIMITS, before);
  }
}

/** Each line holds the one above ten times. */
const laughs = (indent = "") =>
  range(12)
    .map((n) => `${indent}l${n}: &l${n} [${Array(10).fill(n === 0 ? "ha" : `*l${n - 1}`)}]\n`)
    .join("");

describe("limits", () => {
  it("are those that docs/limits.md states, in the same order", () => {
    const page = readFileSync(join(__dirname, "../../../docs/limits.md"), "utf8");
    const stated = [...page.matchAll(/^\|[^|]+\| +([\d,]+) \|/gm)].map(([, most]) => Number(most.replaceAll(",", "")));
    assert.deepEqual(stated, Object.values(LIMITS));
  });

  it("let 5,000 workloads pass, in one chain and with one anchor merged into each", () => {
    const lines = range(5000).map((n) => `    k${n}: { <<: *all, dependsOn: [${n ? `k${n - 1}` : ""}] }\n`);
    const all = JSON.stringify({ ...HELM, namespace: "apps" });
    const plan = check({ "s.yaml": `all: &all ${all}\n${HEAD}  slipway:workloads:\n${lines.join("")}` });
    assert.equal(Object.keys(plan.workloads).length, 5000);
  });

  describe("refuse a fault of size at every entry:", () => {
    const manifests = (settings) => stack({ cluster: CLUSTER, workloads: { a: { type: "manifests", ...settings } } });
    const entries = {
      "a stack file": (folder) => planFile(join(folder, "f.yaml")),
      "an included file": (folder) => check({ "s.yaml": stack({ include: [join(folder, "f.yaml")] }) }),
      "a template": (folder) => check({ "s.yaml": stack({ workloads: { a: { template: join(folder, "f.yaml") } } }) }),
      "a manifest": (folder) => check({ "s.yaml": manifests({ files: [join(folder, "f.yaml")] }) }),
      "--var-file": (folder) => readValueFile(join(folder, "f.yaml")),
      "a fleet file": (folder) => readFleet(join(folder, "f.yaml")),
    };
    for (const [entry, read] of Object.entries(entries)) {
      it(entry, () => {
        const of = (text) => () => read(folderOf({ "f.yaml": text }));
        refused(of(laughs()), /f\.yaml:7:\d+: .*l6\[\d\]: takes the config past 5,000,000 values; look for aliases/);
        for (const deep of [brackets(50_000), `\n${"- ".repeat(50_000)}1`, "{a: ".repeat(50_000)])
          refused(of(`a: ${deep}`), /f\.yaml:[12]:\d+: .*a[[.].*: is nested more than 200 levels deep; flatten it/);
        refused(of(`a: &a [*a]`), /f\.yaml:1:8: .*an alias is inside what it refers to/);
        const folder = folderOf({ "f.yaml": "" });
        truncateSync(join(folder, "f.yaml"), LIMITS.fileBytes + 1);
        refused(() => read(folder), /f\.yaml:1:1: is larger than 33,554,432 bytes; split it/);
      });
    }

    it("an inline manifest", () => {
      const yaml = `${OBJECT}${laughs()}`.replace(/^/gm, "        ");
      const text = `${HEAD}  slipway:workloads:\n    a:\n      type: manifests\n      yaml: |\n${yaml}`;
      refused(() => check({ "s.yaml": text }), /s\.yaml:16:\d+: workloads\.a\.yaml: l6\[\d\]: takes the config past/);
    });

    it("--var, and a .tfvars file", () => {
      refused(() => settingsOf(parseVars(`${"a.".repeat(50_000)}a=1`)), /^a\.a.*: is nested more than 200/);
      assert.equal(typeof settingsOf(parseVars(`a=${brackets(50_000)}`)).a, "string");
      const file = join(folderOf({ "f.tfvars": `a = "[["\nb = ${brackets(50_000)}` }), "f.tfvars");
      refused(() => readValueFile(file), /f\.tfvars:2:1: is nested more than 200/);
    });

    it("the values that Pulumi hands over", () => {
      const values = { vars: { a: nested(50_000) } };
      refused(() => loadConfig(join(folderOf(), "s.yaml"), { shownFrom: "/", values }), /^vars\.a\[0\].*is nested/);
    });

    it("a program's objects, and the Automation API's", async () => {
      const cycle = { list: [] };
      cycle.list.push(cycle);
      assertRefused({ vars: cycle }, /^vars\.list\[0\]: is an object that holds itself; pass one without the cycle/);
      await assert.rejects(jobOf({ config: { vars: cycle } }), { name: "ConfigError", message: /holds itself/ });
      assertRefused({ vars: { a: nested(50_000) } }, /^vars\.a\[0\].*is nested more than 200/);
      const doubled = range(60).reduce((inner) => [inner, inner], 1);
      lowered({ values: 10_000 }, () => assertRefused({ vars: { doubled } }, /^vars\.doubled.*past 10,000 values/));
      const shared = { a: 1 };
      assert.deepEqual(fromInputs([shared, shared]), [shared, shared]);
    });
  });

  describe("refuse what multiplies:", () => {
    const doubling = (first, next) => ({ vars: mapOf(60, (n) => (n ? next(`\${vars.k${n - 1}}`) : first)) });

    it("vars that double a list, a text or a placeholder", () => {
      const text = stack(doubling(1, (one) => [one, one]));
      refused(
        () => check({ "s.yaml": text }),
        /s\.yaml:1:\d+: vars\.k\d+\[\d\]: takes the config past 5,000,000 values/,
      );
      const twice = (first) => doubling(first, (one) => one + one);
      lowered({ characters: 1e6 }, () => assertRefused(twice("ha"), /^vars\.k\d+: .*past 1,000,000 characters/));
      lowered({ values: 1e5 }, () => assertRefused(twice("${outputs.a.b}"), /^vars\.k\d+: .*past 100,000 values/));
    });

    it("merge keys that each take in the one before", () => {
      const chain = (count, added) =>
        range(count).map((n) => `    m${n}: &m${n} { ${n ? `<<: *m${n - 1}` : "a: 1"}${added(n)} }\n`);
      const vars = (lines) => () => check({ "s.yaml": `${HEAD}  slipway:vars:\n${lines.join("")}` });
      vars(chain(6000, () => ""))();
      lowered({ values: 1e4 }, () => refused(vars(chain(500, (n) => `, k${n}: 1`)), /vars\.m\d+: .*10,000 values/));
    });

    it("a large template or manifest under forEach", () => {
      const files = (workload) => ({
        "s.yaml": stack({ cluster: CLUSTER, workloads: { "k${each.key}": { ...workload, forEach: range(200) } } }),
        "t.yaml": JSON.stringify({ main: { ...HELM, values: { a: range(200) } } }),
        "m.yaml": `${OBJECT}a: [${range(200)}]`,
      });
      for (const workload of [{ template: "./t.yaml" }, { type: "manifests", files: ["m.yaml"] }])
        lowered({ values: 1e4 }, () =>
          refused(() => check(files(workload)), /s\.yaml:1:\d+: workloads\.k.*10,000 values/),
        );
    });

    it("but not files that each include the next two, which are read once", () => {
      const files = range(40).map((n) => [
        `${n}.yaml`,
        stack(n < 38 ? { include: [`${n + 1}.yaml`, `${n + 2}.yaml`] } : {}),
      ]);
      assert.deepEqual(check({ ...Object.fromEntries(files), "s.yaml": stack({ include: "0.yaml" }) }).units, []);
    });
  });

  describe("pass at the limit, and refuse one more:", () => {
    const edge = (title, limit, work, pattern, lower = {}) =>
      it(title, () =>
        lowered(lower, () => {
          work(LIMITS[limit]);
          refused(() => work(LIMITS[limit] + 1), pattern);
        }),
      );
    const valuesIn = (text) => readValueFile(join(folderOf({ "f.yaml": text }), "f.yaml"));
    const many = (count, workload) => ({ workloads: { "k${each.key}": { ...workload, forEach: range(count) } } });
    const chainOfVars = (count, toward) => ({
      vars: mapOf(count + 1, (n) => (n + toward < 0 || n + toward > count ? 1 : `\${vars.k${n + toward}}`)),
    });
    const fleet = (count) => {
      const text = JSON.stringify({
        name: "f",
        clusters: mapOf(count, () => ({ cluster: CLUSTER })),
        apps: { a: { file: "a.yaml" } },
      });
      return readFleet(join(folderOf({ "f.yaml": text, "a.yaml": stack({ workloads: { a: HELM } }) }), "f.yaml"));
    };

    edge("bytes", "fileBytes", (n) => valuesIn("#".repeat(n)), /is larger than/);
    edge(
      "tokens",
      "yamlTokens",
      (n) => valuesIn("a: 1" + "\n".repeat(n - 7)),
      /f\.yaml:99\d:1: has more than 1,000 YAML/,
      {
        yamlTokens: 1000,
      },
    );
    edge("nesting in a file", "nesting", (n) => valuesIn(`a: ${brackets(n - 1)}`), /is nested/);
    edge(
      "nesting through an alias",
      "nesting",
      (n) => valuesIn(`a: &a ${brackets(n - 2)}\nb: [*a]`),
      /:2:5: b\[0\]: is nested/,
    );
    edge(
      "nesting through a reference",
      "nesting",
      (n) => planOf({ vars: { a: nested(100), b: nested(n - 102, "${vars.a}") } }),
      /^vars\.b.*is nested/,
    );
    for (const toward of [1, -1])
      edge(
        `a chain of vars (${toward})`,
        "nesting",
        (n) => planOf(chainOfVars(n, toward)),
        /^vars\.k\d+: with the vars that/,
      );
    edge(
      "values",
      "values",
      (n) => valuesIn(`a: &a [${range(9)}]\nb: [*a,${range(n - 22)}]`),
      /:2:\d+: b\[\d+\]: .* 100 values/,
      {
        values: 100,
      },
    );
    edge("characters", "characters", (n) => valuesIn(`a: ${"x".repeat(n - 1)}`), /a: .* 100 characters/, {
      characters: 100,
    });
    edge(
      "included files",
      "includedFiles",
      (n) =>
        check({
          ...Object.fromEntries(range(n).map((one) => [`i/${one}.yaml`, "config: {}"])),
          "s.yaml": stack({ include: "i/*" }),
        }),
      /s\.yaml:1:\d+: include: takes the stack past 20 included files/,
      { includedFiles: 20 },
    );
    edge(
      "depth of includes",
      "includeDepth",
      (n) =>
        check(
          Object.fromEntries(
            range(n + 1).map((one) => [`${one || "s"}.yaml`, stack(one < n ? { include: `${one + 1}.yaml` } : {})]),
          ),
        ),
      /50\.yaml:1:\d+: include: makes a chain of more than 50/,
    );
    edge(
      "workloads",
      "workloads",
      (n) => planOf(many(n, { type: "helm", enabled: false })),
      /forEach: .*past 20,000 workloads/,
    );
    edge(
      "workloads that templates make",
      "workloads",
      (n) =>
        check({
          "s.yaml": stack({ cluster: CLUSTER, workloads: { a: { template: "./t.yaml" } } }),
          "t.yaml": JSON.stringify({ main: HELM, ...many(n - 1, HELM) }),
        }),
      /t\.yaml:1:\d+: workloads\.k.*forEach: .*past 10 workloads/,
      { workloads: 10 },
    );
    edge("clusters", "fleetClusters", fleet, /f\.yaml:1:\d+: clusters: has more than 2,000 clusters/);
    edge(
      "a fleet's workloads",
      "fleetWorkloads",
      (n) => planMembers(fleet(n)),
      /clusters\.k3: takes the fleet past 3/,
      {
        fleetWorkloads: 3,
      },
    );
  });

  it("let `add` write to a file with more than the 100 aliases that the YAML library allows", () => {
    const text = `a: &a [1]\nb: [${Array(500).fill("*a")}]\n`;
    assert.equal(inserted(text, ["c"], 1), `${text}c: 1\n`);
  });
});
