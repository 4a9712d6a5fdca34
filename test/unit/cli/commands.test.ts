import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { parseAllDocuments } from "yaml";
import { folderOf } from "../../support/plan";

const ROOT = join(__dirname, "../../..");
const folder = folderOf({
  "bad.yaml": "config:\n  slipway:clustr: {}\n",
  "spy.cjs": 'process.on("exit", () => console.error(Object.keys(require.cache).join("\\n")));',
  "good.yaml": `config:
  slipway:cluster: { type: existing, context: test }
  slipway:secrets: { db: { data: { password: marker-secret } } }
  slipway:workloads:
    web: { type: helm, chart: "oci://r.example.com/web", version: 1.0.0, values: { a: "\${secrets.db.password}", b: "x\${secrets.db.password}", c: "on" } }
    own: { type: manifests, yaml: "{ apiVersion: v1, kind: Secret, metadata: { name: a }, stringData: { a: marker-secret } }" }
`,
});
const slipway = (args, cwd = folder, flags = []) =>
  spawnSync(process.execPath, [...flags, join(ROOT, "dist/cli/main.js"), ...args], { cwd, encoding: "utf8" });

describe("slipway check and render", () => {
  for (const stack of ["dev", "staging", "production"]) {
    it(`accepts the ${stack} stack, and says what each operator is for`, () => {
      const { status, stdout, stderr } = slipway(stack === "dev" ? ["check"] : ["check", "--stack", stack], ROOT);
      assert.deepEqual([status, stderr], [0, ""]);
      assert.match(stdout, new RegExp(`^Pulumi.${stack}.yaml is valid[^]*operator .*; for .*network`));
    });
  }

  it("exits with 1 and no stack trace on a fault in the config", () => {
    const { status, stdout, stderr } = slipway(["render", "bad.yaml"]);
    assert.deepEqual([status, stdout], [1, ""]);
    assert.match(stderr, /^bad.yaml:2:3: clustr: unknown key; did you mean "cluster"\?\n$/);
  });

  it("reports as JSON", () => {
    assert.equal(JSON.parse(slipway(["check", "--json", "good.yaml"]).stdout).items.at(-1).name, "web");
    const { status, stdout } = slipway(["check", "--json", "bad.yaml"]);
    const { valid, problems } = JSON.parse(stdout);
    assert.deepEqual([status, valid, problems[0].path, problems[0].line], [1, false, "clustr", 2]);
  });

  it("exits with 2 on a wrong call", () => {
    for (const args of [
      ["chek"],
      ["check", "none.yaml"],
      ["check", "good.yaml", "--stack", "dev"],
      ["render", "good.yaml", "--for", "x"],
    ]) {
      const { status, stdout, stderr } = slipway(args);
      assert.deepEqual([status, stdout, stderr.startsWith("error: ")], [2, "", true], args.join(" "));
    }
  });

  for (const command of ["check", "render"]) {
    it(`${command} has --help, and loads no Pulumi SDK`, () => {
      const help = slipway([command, "--help"]);
      assert.deepEqual([help.status, help.stdout.includes("--json")], [0, true]);
      const { status, stderr } = slipway([command, "good.yaml"], folder, ["--require", "./spy.cjs"]);
      assert.equal(status, 0);
      assert.match(stderr, /node_modules\/zod/);
      assert.doesNotMatch(stderr, /@pulumi|@kubernetes/);
    });
  }

  it("renders no secret value, and says what it left out", () => {
    const [yaml, json] = [slipway(["render", "good.yaml"]), slipway(["render", "good.yaml", "--json"])];
    assert.doesNotMatch(yaml.stdout + yaml.stderr + json.stdout, new RegExp(`marker-secret|${btoa("marker-secre")}`));
    assert.match(yaml.stderr, /Secret web\/db is left out/);
    const objects = parseAllDocuments(yaml.stdout, { version: "1.1" }).map((document) => document.toJS());
    assert.deepEqual(objects, JSON.parse(json.stdout).objects);
    assert.deepEqual(objects.at(-1).spec.valuesFrom[0], {
      kind: "Secret",
      name: "db",
      valuesKey: "password",
      targetPath: "a",
    });
  });
});
