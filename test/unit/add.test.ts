import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { parse } from "yaml";
import { ConfigError } from "../../components/core/config/problems";
import { addWorkload } from "../../cli/commands/add/add-workload";
import { once, parseLines, parseVars } from "../../cli/commands/add/assignments";
import { settingsOf } from "../../cli/commands/add/entry";
import { inserted } from "../../cli/commands/add/insert";
import { readValueFile } from "../../cli/commands/add/value-files";
import { folderOf } from "../support/plan";

const CLUSTER = "config:\n  slipway:cluster: { type: existing, context: test }\n";
const STACK = `${CLUSTER}  slipway:repository: { url: "https://github.com/acme/platform.git" } # ours\n`;
const ORDERS = "cluster_identifier=orders,database_name=orders,region=us-west-2";
const pairs = (given) => given.map(({ name, value }) => [name, value]);

function project(stack = STACK, files = {}) {
  const folder = folderOf({ "Pulumi.dev.yaml": stack, ...files });
  const file = join(folder, "Pulumi.dev.yaml");
  const text = () => readFileSync(file, "utf8");
  const add = (vars, rest = {}) =>
    addWorkload({
      file,
      type: "terraform",
      name: "db",
      template: "aurora",
      values: vars ? parseVars(vars) : [],
      ...rest,
    });
  return { folder, text, add, workload: () => parse(text()).config["slipway:workloads"].db };
}

describe("--var", () => {
  for (const [text, expected] of [
    ["a=b,c=d", { a: "b", c: "d" }],
    [" a = b , c = d ,", { a: "b", c: "d" }],
    ["a=x,y,c=k=v==", { a: "x,y", c: "k=v==" }],
    ['a="x,c=d",e=\'it"s\',f=', { a: "x,c=d", e: 'it"s', f: "" }],
    ['a=[x,y=1],b={k: "]"},c=${vars.c}', { a: "[x,y=1]", b: '{k: "]"}', c: "${vars.c}" }],
  ]) {
    it(`reads ${text}`, () => assert.deepEqual(Object.fromEntries(pairs(parseVars(text))), expected));
  }

  it("refuses what is not a pair, is left open or is given twice, without repeating a value", () => {
    for (const text of ["", "marker", "=marker", 'a="marker', "a=[marker", 'a="x"marker', "a=marker,a=marker"])
      assert.throws(
        () => once(parseVars(text)),
        (error) => error instanceof ConfigError && !error.message.includes("marker"),
        text,
      );
  });

  const tricky = fc.string({ unit: fc.constantFrom(..."ab=,\"'\\[]{} \n$#é") });

  it("gives back any quoted values", () => {
    const entries = fc.array(fc.tuple(fc.stringMatching(/^[a-z_]\w{0,5}$/), tricky), { minLength: 1 });
    fc.assert(
      fc.property(entries, fc.constantFrom(",", " , "), (given, comma) => {
        const text = given.map(([name, value]) => `${name}=${JSON.stringify(value)}`).join(comma);
        assert.deepEqual(pairs(parseVars(text)), given);
      }),
      { seed: 6, numRuns: 1000 },
    );
  });

  it("either refuses any other text or loses none of its letters", () => {
    const letters = (text) => text.replace(/[^abé#$]/g, "");
    fc.assert(
      fc.property(tricky, (rest) => {
        let read;
        try {
          read = parseVars(`a=${rest}`);
        } catch (error) {
          return assert.ok(error instanceof ConfigError, error);
        }
        assert.equal(letters(pairs(read).flat().join()), letters(`a${rest}`));
      }),
      { seed: 6, numRuns: 3000 },
    );
  });

  it("makes settings of any text or refuses it, as --var and as lines, and changes no prototype", () => {
    const pieces = ["a=", "a.b=", "__proto__.x=", "constructor=", "export ", "*x", "&x ", "<<: ", ": ", "1.30", "---"];
    const unit = fc.constantFrom(...pieces, ..."ab=.,\"'\\[]{} \n#;");
    const readers = [parseVars, (text) => parseLines(text, (line) => ({ file: "f", line, column: 1 }))];
    const property = fc.property(fc.string({ unit }), fc.constantFrom(...readers), (rest, read) => {
      try {
        assert.ok(Object.keys(settingsOf(read(`b=${rest}`))).includes("b"));
      } catch (error) {
        assert.ok(error instanceof ConfigError, error);
      }
      assert.equal({}.x, undefined);
    });
    fc.assert(property, { seed: 8, numRuns: 3000 });
  });

  it("gives back any quoted values from lines, each with its line", () => {
    const entries = fc.array(fc.tuple(fc.constantFrom("", "\n", "# a=b\n", "---\n", "export "), tricky));
    const property = fc.property(entries, (given) => {
      const text = given.map(([lead, value], index) => `${lead}n${index}=${JSON.stringify(value)}\n`).join("");
      const lineOf = (index) => text.slice(0, text.indexOf(`n${index}=`)).split("\n").length;
      assert.deepEqual(
        parseLines(text, (line) => ({ line })).map(({ value, at }) => [value, at.line]),
        given.map(([, value], index) => [value, lineOf(index)]),
      );
    });
    fc.assert(property, { seed: 8, numRuns: 300 });
  });
});

describe("inserting into a stack file", () => {
  const add = (text) => inserted(text, ["config", "w", "new"], { a: "no" });
  for (const [title, before, after] of [
    [
      "comments and spacing",
      "config:\n    w:\n        a:  1  # one\n\n        b: |\n            x\n\n    # next\n    z: 'q'\n",
      "config:\n    w:\n        a:  1  # one\n\n        b: |\n            x\n\n        new:\n            a: \"no\"\n\n    # next\n    z: 'q'\n",
    ],
    [
      "CRLF, a byte-order mark and no last newline",
      "\uFEFF---\r\nconfig:\r\n  z: 1",
      '\uFEFF---\r\nconfig:\r\n  z: 1\r\n  w:\r\n    new:\r\n      a: "no"\r\n',
    ],
    ["an empty section", "config:\n  w: # none\n  z: 1\n", 'config:\n  w: # none\n    new:\n      a: "no"\n  z: 1\n'],
    ["an empty map", "config:\n  w: {} # none\n", 'config:\n  w: # none\n    new:\n      a: "no"\n'],
    ["a map in braces", "config:\n  w: { a: 1 }\n", 'config:\n  w: { a: 1, "new":{"a":"no"} }\n'],
    ["a file of comments", "# mine\n", '# mine\nconfig:\n  w:\n    new:\n      a: "no"\n'],
  ]) {
    it(`keeps ${title}`, () => assert.equal(add(before), after));
  }

  it("gives up where an alias would carry the change elsewhere", () => {
    assert.equal(add("config:\n  w: &w\n    a: 1\n  z: *w\n"), undefined);
  });
});

describe("add", () => {
  it("writes typed parameters and copies the module, and later copies only a module that is missing", async () => {
    const { folder, text, add } = project();
    const { warnings } = await add(`${ORDERS},engine_version=17.10,instances=2,allowed_cidrs=10.0.0.0/8,10.1.0.0/16`, {
      namespace: "infra",
    });
    const expected = `${STACK}  slipway:workloads:
    db:
      template: aurora
      namespace: infra
      params:
        cluster_identifier: orders
        database_name: orders
        region: us-west-2
        engine_version: "17.10"
        instances: 2
        allowed_cidrs: [10.0.0.0/8, 10.1.0.0/16]
`;
    assert.equal(text(), expected);
    assert.doesNotMatch(JSON.stringify(warnings), /copies it/);
    await assert.rejects(add(""), /Pulumi.dev.yaml:5:5: workloads.db: is there already/);
    rmSync(join(folder, "modules"), { recursive: true });
    await add("");
    assert.ok(existsSync(join(folder, "modules/aurora/main.tf")));
    assert.equal(text(), expected);
  });

  it("refuses database_base, naming database_name, and writes nothing", async () => {
    const { folder, text, add } = project();
    await assert.rejects(add(ORDERS.replace("database_name", "database_base")), {
      message: '--var database_base: unknown parameter; did you mean "database_name"?',
    });
    assert.deepEqual([text(), readdirSync(folder)], [STACK, ["Pulumi.dev.yaml"]]);
  });

  it("reports an earlier fault at its line in the file as it is", async () => {
    const { add } = project(`${STACK}  slipway:workloads: {}\n  slipway:mirorr: {}\n`);
    await assert.rejects(add(ORDERS), /Pulumi.dev.yaml:5:3: mirorr: unknown key/);
  });

  it("never writes a secret, but says where to set it", async () => {
    const { text, add, workload } = project();
    const added = await add(`${ORDERS},master_password=marker-secret`);
    assert.doesNotMatch(text() + JSON.stringify(added), /marker/);
    assert.equal(workload().params.master_password, "${secrets.db-params.master_password}");
    assert.deepEqual(added.secrets, ["slipway:secrets.db-params.data.master_password"]);
  });

  it("asks for each missing value until it fits", async () => {
    const { add, workload } = project();
    const [answers, asked] = [["", "a-b", "orders"], []];
    await add("cluster_identifier=orders,region=us-west-2", {
      ask: async (name, _, fault) => (asked.push([name, fault?.split(";")[0]]), answers.shift()),
    });
    assert.deepEqual(asked, [
      ["database_name", undefined],
      ["database_name", "is required"],
      ["database_name", "is no database name"],
    ]);
    assert.equal(workload().params.database_name, "orders");
  });

  it("takes the repository from Git, without its credentials", async () => {
    const { folder, text, add } = project(CLUSTER);
    execFileSync("git", ["init", "-q"], { cwd: folder });
    await assert.rejects(add(ORDERS), /needs `slipway:repository`/);
    execFileSync("git", ["remote", "add", "origin", "https://ci:marker@git.example.com/a.git"], { cwd: folder });
    await add(ORDERS);
    assert.deepEqual(parse(text()).config["slipway:repository"], { url: "https://git.example.com/a.git" });
  });

  it("takes a type's own settings without a template", async () => {
    const { add, workload } = project();
    await add("chart=oci://r.example.com/web,version=1.2.0,values.size=2,values.tag=1.30", {
      type: "helm",
      template: undefined,
    });
    assert.deepEqual(workload(), {
      type: "helm",
      chart: "oci://r.example.com/web",
      version: "1.2.0",
      values: { size: 2, tag: "1.30" },
    });
  });
});

describe("--var-file", () => {
  const TEMPLATE = `params: { text: {}, version: {}, count: { type: number }, zones: { type: list } }
main: { type: helm, chart: "oci://r.example.com/web", version: 1.0.0 }`;
  const LINES = "# values\nexport text = \"a=b, c # d\" # note\n\nversion=1.30\ncount='2'\nzones=a, b # two\n";
  const FILES = {
    "values.env": LINES,
    "values.tfvars": '// values\ntext = "a=b, c # d"\nversion = 1.30\ncount = 2\nzones = [\n  "a",\n  "b",\n]\n',
    "values.yaml": "---\ntext: 'a=b, c # d'\nversion: 1.30\ncount: \"2\"\nzones: [&a a, b]\n",
    "set.yaml": `kind: TerraformResourceSet\nspec:\n  template: t\n  values: |\n${LINES.replace(/^/gm, "    ")}`,
  };
  const added = async (name, text) => {
    const { folder, add, workload } = project(STACK, { [name]: text, "t.yaml": TEMPLATE });
    await add("", { type: "helm", template: join(folder, "t.yaml"), values: readValueFile(join(folder, name)).values });
    return workload();
  };

  for (const [name, text] of Object.entries(FILES)) {
    it(`reads ${name}, saved on Windows`, async () => {
      assert.deepEqual(await added(name, `\uFEFF${text.replaceAll("\n", "\r\n")}`), {
        template: "./t.yaml",
        params: { text: "a=b, c # d", version: "1.30", count: 2, zones: ["a", "b"] },
      });
    });

    it(`reports a bad value at its line in ${name}`, async () => {
      const line = text.split("\n").findIndex((one) => one.includes("count")) + 1;
      await assert.rejects(
        added(name, text.replace("2", "9999999999999999999")),
        new RegExp(`${name}:${line}:\\d+: count: is not a number`),
      );
    });
  }

  it("names the line that it cannot read, without repeating it", async () => {
    await assert.rejects(
      added("v.env", "a=1\nmarker\n"),
      /v.env:2:1: is not NAME=VALUE; write it so, or start a comment with #$/,
    );
    await assert.rejects(added("v.tfvars", "a = 1\ntext = marker\n"), /v.tfvars:2:1: text: is an expression/);
  });
});
