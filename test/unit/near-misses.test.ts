// Typos that would be valid config, and would delete a workload, deploy a guessable password or show a secret.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import fc from "fast-check";
import { formatProblem } from "../../components/core/config/problems";
import { readFleet } from "../../stacks/fleet/file";
import { planFile } from "../../stacks/load";
import { configBytes, MOST_CONFIG_BYTES } from "../../stacks/load/size";
import { assertRefused, errorsOf, folderOf, objectOf, planOf } from "../support/plan";

const HEAD = "config:\n  slipway:cluster: { type: existing, context: test }\n";
const CHART = { type: "helm", chart: "oci://r.example.com/web", version: "1.0.0" };
const WEB = JSON.stringify(CHART);
const planned = (body, files = {}, options?) =>
  planFile(join(folderOf({ ...files, "stack.yaml": HEAD + body }), "stack.yaml"), options);
const errors = (...args) => errorsOf(() => planned(...args)).map((line) => line.replaceAll(/\S*files-\w+\//g, ""));

describe("a key under `config:` without the prefix", () => {
  const workloads = `  slipway:workloads:\n    web: ${WEB}\n`;

  it("is refused at its line if it is an entry that lost its indent", () => {
    const entries = {
      workloads: [`db: ${WEB}`, "db: { enabled: false }", "db: { template: aurora, params: {} }"],
      secrets: ["db: { data: { a: b } }", "db: { from: { type: existing } }"],
      operators: ["flux: { install: true }"],
      buckets: ["state: { type: s3 }"],
      namespaces: ["shop: { labels: { a: b } }"],
    };
    for (const [section, lines] of Object.entries(entries))
      for (const line of lines) {
        const found = errors(`  slipway:${section}:\n  ${line}\n  ${line.replace(/^\w+/, "second")}\n`);
        assert.match(found[0], RegExp(`^stack.yaml:4:3: \\w+: .*an entry of slipway:${section}; indent it.*PROJECT:`));
        assert.match(found[1], /^stack.yaml:5:3: second: /);
      }
  });

  it("is refused if it is a section with a mistyped prefix or name", () => {
    for (const key of ["slipway.workloads", "slipway_workloads", "slipwayWorkloads", "slipway.workload", "Workloads"])
      assert.match(errors(`  ${key}: {}\n`).join(), /^stack.yaml:3:3: .*did you mean "slipway:workloads"/, key);
    assert.match(errors(`  wrkloads: { web: ${WEB} }\n`).join(), /did you mean "slipway:workloads"/);
  });

  it("is refused if it has the type of an extension", () => {
    const module = `const { workloadSchema } = require(${JSON.stringify(join(__dirname, "../../dist/components/extension"))});
      exports.workloads = [{ name: "volume", component: "Volume", schema: workloadSchema, plan: () => ({ summary: "" }) }];`;
    const body = "  slipway:extensions: types.js\n  uploads: { type: volume }\n";
    const cwd = folderOf({ "types.js": module, "stack.yaml": HEAD + body });
    const args = [join(__dirname, "../../dist/cli/main.js"), "check", "stack.yaml"];
    const { stderr } = spawnSync(process.execPath, args, { cwd, encoding: "utf8" });
    assert.match(stderr, /^stack.yaml:4:3: uploads: .*an entry of slipway:workloads/);
  });

  it("is left alone if it is another package's or the user's own", () => {
    const own = [
      "db: { type: postgres, size: 3 }",
      "aws:region: eu-west-1",
      `shop:db: ${WEB}`,
      "feature: { enabled: true }",
      "owner: team-a",
      "clusters: [a, b]",
    ];
    assert.deepEqual(Object.keys(planned(workloads + own.map((line) => `  ${line}\n`).join("")).workloads), ["web"]);
  });
});

describe("an included file", () => {
  const including = (text) => ["  slipway:include: more.yaml\n", { "more.yaml": text }];

  it("is refused if it has become empty", () => {
    for (const text of ["", "\n", "# a comment\n", "---\n", "config:\n", "\uFEFF"])
      assert.match(
        errors(...including(text)).join(),
        /^more.yaml:1:1: is empty, so `up` would remove.*`config: \{\}`$/,
      );
  });

  it("may say that it is empty on purpose", () => {
    assert.deepEqual(planned(...including("config: {}\n")).workloads, {});
  });
});

describe("text that was meant as a reference", () => {
  const declared = {
    vars: { region: "eu" },
    secrets: { db: { data: { password: "marker" } } },
  };
  const using = (text) => ({ ...declared, workloads: { net: CHART, web: { ...CHART, values: { text } } } });
  const deployed = (text) => objectOf(planOf(using(text)), "Release/web/web").text;

  it("is refused, with what was meant", () => {
    const meant = {
      "${secrets.db.password}": [
        "${secret.db.password}",
        "${ secrets.db.password }",
        "${{ secrets.db.password }}",
        "${{secrets.db.password}}",
        "${Secrets.db.password}",
        "${secerts.db.password}",
        "${secrets:db:password}",
        "postgres://me:${secret.db.password}@${vars.region}",
      ],
      "${vars.region}": ["${var.region}", "in ${ vars.region }"],
      "${outputs.net.id}": ["${output.net.id}"],
      "${cluster.name}": ["${ cluster.name }"],
    };
    for (const [reference, texts] of Object.entries(meant))
      for (const text of texts) {
        const [error, ...others] = errorsOf(() => planOf(using(text)));
        assert.match(error, /^workloads.web.values.text: .* looks like a reference/, text);
        assert.deepEqual([error.includes(`write ${reference} or`), others], [true, []], error);
      }
  });

  it("stays text if it names nothing declared, or is Terraform's", () => {
    const texts = [
      "${{ secrets.GITHUB_TOKEN }}",
      "${secret.other.key}",
      'name = "${var.region}-vpc"',
      "${db.password}",
    ];
    assert.deepEqual(texts.map(deployed), texts);
  });

  it("can always be written on purpose, with `$${`", () => {
    const pieces = ["${", "${{", " ", "}", "}}", "secret", "secrets", "var", ".db", ".password", ".region", "x"];
    const text = fc.array(fc.constantFrom(...pieces), { maxLength: 9 }).map((parts) => parts.join(""));
    const escaped = (one) => one.replaceAll("${", () => "$${");
    fc.assert(
      fc.property(text, (one) => assert.equal(deployed(escaped(one)), one)),
      { seed: 14, numRuns: 150, examples: [["${{ secrets.db.password }}"], ["${var.region}"]] },
    );
  });

  it("is not quoted under `secrets`, where it may be a password", () => {
    const secrets = { ...declared.secrets, url: { data: { all: "x${secret.db.marker}" } } };
    assertRefused({ secrets }, /^(?!.*marker)secrets.url.data.all: a part of it looks like a reference/);
  });
});

describe("a secret's value", () => {
  const secretOf = (password) => ({ secrets: { db: { namespaces: ["shop"], data: { password } } } });

  it("may not be the word `generate`", () => {
    for (const word of ["generate", "Generated", "{generate}", "${generate}", "generate: {}", "generate()"])
      assertRefused(secretOf(word), /^secrets.db.data.password: .*write `password: \{ generate: \{\} \}`.*`secure:`/);
  });

  it("may start with that word, or be it on purpose", () => {
    assert.ok(objectOf(planOf(secretOf("generate-42")), "Secret/shop/db").data.password);
    const body = "  slipway:secrets: { db: { namespaces: [shop], data: { password: { secure: generate } } } }\n";
    assert.ok(objectOf(planned(body), "Secret/shop/db").data.password);
  });
});

describe("a Secret in `manifests`", () => {
  const config = (fields, apiVersion = "v1") => ({
    workloads: { login: { type: "manifests", yaml: `{ apiVersion: ${apiVersion}, kind: Secret, ${fields} }` } },
  });
  const NAME = "metadata: { name: login }";

  it("is refused if its values are where they would not be hidden", () => {
    assertRefused(
      config(`${NAME}, stringdata: { a: marker }`),
      /^(?!.*marker).*stringdata: .*did you mean "stringData"/,
    );
    assertRefused(config(`${NAME}, spec: { data: { a: marker } }`), /^(?!.*marker).*spec: unknown key/);
    assertRefused(config("metadata: { name: a, stringData: { a: marker } }"), /^(?!.*marker).*beside `metadata`/);
    assertRefused(config(`${NAME}, stringData: { a: marker }`, "core/v1"), /^(?!.*marker).*apiVersion: .*write v1/);
  });

  it("loses the copy of itself that `kubectl get` exports, and keeps its other annotations", () => {
    const annotations = `{ team: a, kubectl.kubernetes.io/last-applied-configuration: '{"stringData":{"a":"marker"}}' }`;
    const plan = planOf(
      config(`metadata: { name: login, annotations: ${annotations} }, type: Opaque, stringData: { a: marker }`),
    );
    assert.deepEqual(objectOf(plan, "Secret/login/login").metadata.annotations, { team: "a" });
    assert.doesNotMatch(JSON.stringify(plan), /marker/);
  });
});

describe("a stack file that is too large for Pulumi", () => {
  const vars = (bytes) => `  slipway:vars: { text: ${"x".repeat(bytes)} }\n`;
  const forPulumi = { isForPulumi: true };

  it("is refused, unless the bulk is in comments or in an included file", () => {
    assert.match(
      errors(vars(200_000), {}, forPulumi).join(),
      /^stack.yaml:1:1: config: is 196 KiB .*`slipway:include`$/,
    );
    assert.ok(planned(`${vars(120_000)}# ${"x".repeat(80_000)}\n`, {}, forPulumi));
    assert.ok(planned("  slipway:include: more.yaml\n", { "more.yaml": `config:\n${vars(200_000)}` }, forPulumi));
  });

  it("is measured as Linux does", () => {
    const starts = (text) => !spawnSync("true", { env: { PULUMI_CONFIG: JSON.stringify({ "a:b": text }) } }).error;
    const most = MOST_CONFIG_BYTES - configBytes({ "a:b": "" });
    assert.deepEqual([starts("x".repeat(most)), starts("x".repeat(most + 1))], [true, process.platform !== "linux"]);
  });
});

describe("a fleet's selector", () => {
  const warningsFor = (labels) => {
    const cluster = "cluster: { type: existing, context: a }";
    const fleet = `name: shops
clusters:
  eu: { labels: { env: prod, tier: web }, ${cluster} }
  us: { labels: ${labels}, ${cluster} }
apps:
  shop: { file: app.yaml, selector: { env: prod, tier: web } }`;
    const folder = folderOf({ "fleet.yaml": fleet, "app.yaml": "config: {}" });
    return readFleet(join(folder, "fleet.yaml"), folder).report.warnings.map(formatProblem).join();
  };

  it("warns of a cluster that it misses only by spelling", () => {
    assert.match(
      warningsFor("{ env: Prod, tier: web }"),
      /^fleet.yaml:4:19: .*`env: Prod`, but the app shop selects `env: prod`/,
    );
    assert.match(warningsFor("{ Env: prod, tier: web }"), /`Env: prod`/);
  });

  it("does not warn of one that it misses anyway", () => {
    assert.deepEqual([warningsFor("{ env: staging, tier: web }"), warningsFor("{ env: Prod, tier: db }")], ["", ""]);
  });
});
