import assert from "node:assert/strict";
import { join } from "node:path";
import { addWorkload } from "../../cli/commands/add/add-workload";
import { parseVars } from "../../cli/commands/add/assignments";
import { planFile } from "../../stacks/load";
import { assertRefused, errorsOf, folderOf, planOf, warningsOf } from "../support/plan";

const FILES = {
  "m/main.tf": `# variable "commented" {}
variable "name" { type = string }
variable "size" {
  type        = number
  default     = null
  description = <<-TEXT
    variable "quoted" {
  TEXT
}
variable "token" {
  default   = ""
  sensitive = true
}
variable "rules" {
  type = list(object({
    port = number # (a comment)
    tags = optional(map(string), { a = ")" })
    pair = optional(tuple([bool, string]))
  }))
  default = []
}
output "id" { value = var.name }
`,
  "m/more.tf.json": JSON.stringify({ variable: { zones: { type: "set(string)", default: [] } } }),
};
const repository = { url: "https://github.com/acme/platform.git" };
const run = (settings) => ({
  type: "terraform",
  backend: { type: "kubernetes" },
  module: { path: "m" },
  variables: { name: "a" },
  ...settings,
});
const config = (settings, rest = {}) => ({ repository, workloads: { run: run(settings) }, ...rest });
const HEAD = `config:\n  slipway:cluster: { type: existing, context: test }\n  slipway:repository: ${JSON.stringify(repository)}\n`;

describe("checks against a module", () => {
  it("accept what Terraform converts, and values that are known only later", () => {
    const variables = {
      name: 5,
      size: "3",
      token: "${secrets.s.k}",
      zones: ["${configMaps.c.k}"],
      rules: [{ port: 1, tags: null, pair: ["true", 1] }],
    };
    assert.equal(
      warningsOf(planOf(config({ variables, outputs: ["id"] }, { secrets: { s: { data: { k: "v" } } } }), FILES)),
      "",
    );
  });

  it("report unknown variables, wrong types and outputs that do not exist, all at once", () => {
    const variables = { nmae: "a", size: "big", zones: "a", rules: [{ prot: 1, tags: { a: [] }, pair: [true] }] };
    assertRefused(
      config({ variables, outputs: { key: "ids" } }),
      [
        /variables.nmae: the module has no variable "nmae"; did you mean "name"\?/,
        /variables.size: is text, but the module wants a number/,
        /variables.zones: is text, but the module wants a list/,
        /rules\[0\].prot: is not in the module's type.*did you mean "port"\?/,
        /rules\[0\].port: is required by the module/,
        /rules\[0\].tags.a: is a list, but the module wants text/,
        /rules\[0\].pair: is a list, but the module wants a list of 2/,
        /outputs.key: the module has no output "ids"; did you mean "id"\?/,
      ],
      FILES,
    );
  });

  it("report a missing variable, unless something may give it", () => {
    assertRefused(config({ variables: {} }), /variables.name: is required by the module/, FILES);
    const from = (secret) => config({ variables: {}, variablesFrom: [{ secret: "s" }] }, { secrets: { s: secret } });
    assertRefused(from({ data: { size: "1" } }), /variables.name: is required/, FILES);
    assert.ok(planOf(from({ from: { type: "existing" } }), FILES));
    assert.ok(planOf(config({ variables: {} }), { ...FILES, "m/a.auto.tfvars": 'name = "a"' }));
    assert.ok(planOf(config({ variables: {} }), { ...FILES, "m/a_override.tf": 'variable "name" { default = "a" }' }));
  });

  it("check what others read from `outputs: all`", () => {
    assertRefused(
      config({ outputs: "all" }, { outputs: { x: "${outputs.run.idd}" } }),
      /^outputs.x: the module has no output "idd"/,
      FILES,
    );
  });

  it("report a syntax error at its line in the module", () => {
    assertRefused(
      config({}),
      /m\/bad.tf:2:\d+: workloads.run.module.path: not valid HCL: Missing newline after argument/,
      { ...FILES, "m/bad.tf": "locals {\n  a = 1 2\n}\n" },
    );
  });

  it("warn of a sensitive variable in clear, which `add` will not write", async () => {
    assert.match(
      warningsOf(planOf(config({ variables: { name: "a", token: "x" } }), FILES)),
      /variables.token: is sensitive/,
    );
    const file = join(folderOf({ ...FILES, "s.yaml": HEAD }), "s.yaml");
    const values = parseVars("module.path=m,variables.name=a,variables.token=x");
    await assert.rejects(
      addWorkload({ file, type: "terraform", name: "a", values }),
      /--var variables.token: is sensitive/,
    );
  });

  it("read a built-in module that is not copied yet, and blame the parameter", () => {
    const body = `  slipway:workloads:
    logs: { template: s3-bucket, params: { bucket: acme-logs, region: us-west-2 } }
    db:
      template: aurora
      params:
        { cluster_identifier: a, database_name: a, region: us-west-2, engine: aurora-mysql,
          s3_import: { bucket: b, source_engine_version: 8.0.36, prefx: c } }
`;
    const errors = errorsOf(() => planFile(join(folderOf({ "s.yaml": HEAD + body }), "s.yaml")));
    assert.match(
      errors.join("\n"),
      /^\S*s.yaml:10:66: workloads.db.params.s3_import.prefx: .*did you mean "prefix"\?$/,
    );
  });
});
