// Real OpenTofu runs what Slipway makes, through stand-ins for the two controllers. Modules are local folders.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { promisify } from "node:util";
import fc from "fast-check";
import { ensureTestTools } from "../../cli/sandbox";
import { hclString } from "../../components/workloads/terraform/hcl";
import { describePlan } from "../../cli/commands/approve/describe-plan";
import { folderOf, objectOf, planOf, stepsOf } from "../support/plan";
import { decoded, kuptan, tofu as onTofu } from "../unit/terraform/support";

const TEXTS = {
  quotes: `say "hi" \\ 'x'`,
  lines: "a\n\tb\n",
  template: "${var.a} %{ if } $${b}",
  kubernetes: "$(HOME) $$ $",
  foreign: "żółć 日本 🚀",
  empty: "",
  json: "[1]",
};
const VALUES = { ...TEXTS, nothing: null, number: 1.5, flag: false, list: [1, "${a}", null], map: { "a b": TEXTS } };
const escaped = (value) => JSON.parse(JSON.stringify(value).replaceAll("${", () => "$${"));

/** A module that gives its variables back as the output `all`. */
const echo = (names) => `${names.map((name) => `variable "${name}" {}`).join("\n")}
output "all" { value = { ${names.map((name) => `${name} = var.${name}`).join(", ")} } }
`;

describe("OpenTofu", function () {
  this.timeout(120_000);
  let program;
  before(async function () {
    this.timeout(1_800_000);
    program = (await ensureTestTools()).tofu;
  });

  async function tofu(cwd, args, env = {}) {
    const options = { cwd, env: { HOME: cwd, CHECKPOINT_DISABLE: "1", ...env } };
    return (await promisify(execFile)(program, [args[0], "-no-color", ...args.slice(1)], options)).stdout;
  }

  async function apply(files, env = {}, varFiles = []) {
    const folder = folderOf(files);
    await tofu(folder, ["init", "-input=false"], env);
    await tofu(folder, ["apply", "-input=false", "-auto-approve", ...varFiles.map((file) => `-var-file=${file}`)], env);
    const outputs = JSON.parse(await tofu(folder, ["output", "-json"]));
    return Object.fromEntries(Object.entries(outputs).map(([key, { value }]) => [key, value]));
  }

  /** The data of each Secret and ConfigMap, by name: the plan's, and those that others keep. */
  function clusterOf(plan, others = {}) {
    const objects = stepsOf(plan)
      .filter(({ id }) => /^(Secret|ConfigMap)\//.test(id))
      .map(({ id }) => objectOf(plan, id));
    const dataOf = ({ kind, data }) =>
      Object.fromEntries(Object.entries(data).map(([key, text]) => [key, kind === "Secret" ? decoded(text) : text]));
    return { ...Object.fromEntries(objects.map((object) => [object.metadata.name, dataOf(object)])), ...others };
  }

  /** Calls the module as a child, sets the environment as a kubelet would, and stores each output as raw JSON. */
  async function runOnKuptan(plan, name, module, cluster = clusterOf(plan)) {
    const {
      backend,
      providersConfig = "",
      variables = [],
      variableFiles = [],
    } = objectOf(plan, `Terraform/infra/${name}`).spec;
    const names = variables.filter((variable) => !variable.environmentVariable).map(({ key }) => key);
    const call = ['module "operator" {', 'source = "./module"', ...names.map((key) => `${key} = var.${key}`), "}"];
    const root = ["terraform {", backend, "}", providersConfig, ...names.map((key) => `variable "${key}" {}`), ...call];

    const env = {};
    for (const { key, value, valueFrom, environmentVariable } of variables) {
      const [target, from] = [
        environmentVariable ? key : `TF_VAR_${key}`,
        valueFrom?.secretKeyRef ?? valueFrom?.configMapKeyRef,
      ];
      if (from) env[target] = cluster[from.name][from.key];
      if (value) env[target] = value.replace(/\$\$|\$\(\w+\)/g, (match) => (match === "$$" ? "$" : "expanded"));
    }
    const mounted = Object.fromEntries(
      variableFiles.flatMap(({ key: volume, valueFrom: { secret, configMap } }) => {
        const data = cluster[secret?.secretName ?? configMap.name];
        const items = (secret ?? configMap).items ?? Object.keys(data).map((key) => ({ key, path: key }));
        return items.map(({ key, path }) => [`mounts/${volume}/${path}`, data[key]]);
      }),
    );
    const outputs = await apply(
      { "main.tf": root.join("\n"), "module/main.tf": module, ...mounted },
      env,
      Object.keys(mounted).sort(),
    );
    cluster[`${name}-outputs`] = Object.fromEntries(
      Object.entries(outputs).map(([key, value]) => [key, JSON.stringify(value)]),
    );
    return outputs;
  }

  /** Runs the module as the root, with the mapped files beside the controller's own. */
  function runOnTofuController(plan, module, cluster = clusterOf(plan)) {
    const { backendConfig, vars = [], varsFrom = [], fileMappings = [] } = objectOf(plan, "Terraform/infra/run").spec;
    const taken = varsFrom.flatMap(({ name, varsKeys = Object.keys(cluster[name]) }) =>
      varsKeys.map((entry) => entry.split(":")).map(([key, variable = key]) => [variable, cluster[name][key]]),
    );
    return apply({
      "main.tf": module,
      "backend_override.tf": `terraform {\n${backendConfig.customConfiguration}\n}`,
      "generated.auto.tfvars.json": JSON.stringify(
        Object.fromEntries([...vars.map(({ name, value }) => [name, value]), ...taken]),
      ),
      ...Object.fromEntries(fileMappings.map(({ secretRef, path }) => [path, cluster[secretRef.name][secretRef.key]])),
    });
  }

  const local = { backend: { type: "local" }, outputs: ["all"] };
  const secrets = { theirs: { from: { type: "existing" } } };

  for (const [engine, workload, run] of [
    ["terraform-operator", kuptan, (plan, module, cluster?) => runOnKuptan(plan, "run", module, cluster)],
    ["tofu-controller", onTofu, runOnTofuController],
  ]) {
    it(`gets every value unchanged on ${engine} (K5)`, async () => {
      const plan = planOf({ workloads: { run: workload({ ...local, variables: escaped(VALUES) }) } });
      assert.deepEqual((await run(plan, echo(Object.keys(VALUES)))).all, VALUES);
    });

    it(`ranks files, later files, variables and Secrets on ${engine} (K4)`, async () => {
      const settings = {
        variableFiles: ["z.tfvars", "a.json", { secret: "theirs", key: "file", variables: ["c"] }],
        variables: { d: "literal", e: "literal", f: "${secrets.theirs.e}", g: null },
        variablesFrom: [{ secret: "theirs", keys: ["e"] }],
      };
      const files = {
        "z.tfvars": 'a = <<E\r\nfirst\r\nE\r\nb = "first"\r\ng = "first"',
        "a.json": '{"b": "second", "c": "second"}',
      };
      const plan = planOf({ secrets, workloads: { run: workload({ ...local, ...settings }) } }, files);
      const cluster = clusterOf(plan, { theirs: { file: 'c = "third"\nd = "third"', e: TEXTS.kubernetes } });
      const expected = {
        a: "first\n",
        b: "second",
        c: "third",
        d: "literal",
        e: TEXTS.kubernetes,
        f: TEXTS.kubernetes,
        g: null,
      };
      assert.deepEqual((await run(plan, echo(Object.keys(expected)), cluster)).all, expected);
    });

    it(`passes sensitive and typed outputs of a terraform-operator run to one on ${engine} (K2, K3)`, async () => {
      const plan = planOf({
        workloads: {
          first: kuptan({ ...local, variables: escaped(VALUES), outputs: { all: "all", text: "hidden" } }),
          run: workload({ ...local, variables: { typed: "${outputs.first.all}", text: "${outputs.first.text}" } }),
        },
      });
      const cluster = clusterOf(plan);
      await runOnKuptan(
        plan,
        "first",
        `${echo(Object.keys(VALUES))}output "hidden" {\nvalue = var.quotes\nsensitive = true\n}`,
        cluster,
      );
      assert.deepEqual((await run(plan, echo(["typed", "text"]), cluster)).all, { typed: VALUES, text: TEXTS.quotes });
    });

    // The built-in provider needs no download.
    it(`takes provider blocks on ${engine}, whether or not the module has one`, async () => {
      const providers =
        '# }\nprovider "terraform" {}\nprovider "terraform" { alias = "b" }\noutput "extra" { value = "}" }';
      const plan = planOf({ workloads: { run: workload({ ...local, providers, variables: { a: "1" } }) } });
      for (const own of ["", 'provider "terraform" {}\n'])
        assert.equal((await run(plan, own + echo(["a"]))).extra, "}");
    });
  }

  it("writes a plan that `approve` can show", async () => {
    const module = (size, more) => `variable "password" {
  default   = "marker-${size}"
  sensitive = true
}
resource "terraform_data" "kept" { input = { size = ${size}, same = "x", tags = ["a", "b${size}"] } }
resource "terraform_data" "renewed" { triggers_replace = var.password }
resource "terraform_data" "${more}" {}
output "size" { value = ${size} }
`;
    const folder = folderOf({ "main.tf": module(1, "gone") });
    await tofu(folder, ["apply", "-auto-approve"]);
    writeFileSync(join(folder, "main.tf"), module(2, "new"));
    await tofu(folder, ["plan", "-out=plan"]);
    const shown = describePlan(JSON.parse(await tofu(folder, ["show", "-json", "plan"])));
    for (const line of [
      "- terraform_data.gone will be destroyed",
      '~ terraform_data.kept will be updated\n    ~ input.size = 1 -> 2\n    ~ input.tags[1] = "b1" -> "b2"\n',
      "+ terraform_data.new will be created\n    + id = (known after apply)",
      "-/+ terraform_data.renewed will be replaced",
      "~ triggers_replace = (sensitive value) -> (sensitive value)  # forces replacement",
      "Outputs:\n    ~ size = 1 -> 2",
      "Plan: 2 to add, 1 to change, 2 to destroy.",
    ])
      assert.ok(shown.includes(line), `${line} is not in:\n${shown}`);
    assert.doesNotMatch(shown, /marker/);
  });

  it("reads back any text that hclString writes", async () => {
    const unit = fc.oneof(
      fc.constantFrom("$", "%", "{", "}", '"', "\\", "\n", "\r", "u0024", "~"),
      fc.string({ unit: "binary", maxLength: 1 }),
      fc.string({ unit: "binary-ascii", maxLength: 1 }),
    );
    // OpenTofu itself puts every string in normal form C.
    const texts = fc.sample(fc.string({ unit }), { seed: 3, numRuns: 1000 }).map((text) => text.normalize());
    const { all } = await apply({ "main.tf": `output "all" { value = [${texts.map(hclString).join(", ")}] }` });
    assert.deepEqual(all, texts);
  });

  describe("with a store on loopback", () => {
    let address;
    let requests;
    const server = createServer((request, response) => {
      requests.push(decodeURIComponent(request.url));
      if (request.url.startsWith("/upload/") || request.method === "DELETE") response.end('{"generation": "1"}');
      else if (request.method === "POST")
        response.end(
          "<GetCallerIdentityResponse><GetCallerIdentityResult><Arn>arn:aws:iam::123456789012:user/a</Arn></GetCallerIdentityResult></GetCallerIdentityResponse>",
        );
      else if (request.url.includes("list-type")) response.end("<ListBucketResult/>");
      else if (request.url.includes("/o?")) response.end("{}");
      else response.writeHead(404).end("<Error><Code>NoSuchKey</Code></Error>");
    });
    before((done) => void server.listen(0, "127.0.0.1", done));
    beforeEach(() => ([address, requests] = [`http://127.0.0.1:${server.address().port}`, []]));
    after(() => void server.close());

    const place = 'ż "a"/${b}/%{c}';
    for (const [title, backendAt] of Object.entries({
      S3: () => ({ type: "s3", bucket: "state", region: "eu-central-1", key: place }),
      "S3-compatible": (endpoint) => ({ type: "s3", bucket: "state", region: "main", key: place, endpoint }),
      GCS: () => ({ type: "gcs", bucket: "state", prefix: place }),
    })) {
      it(`accepts the ${title} backend, and asks for the state by its exact name`, async () => {
        const { backend } = objectOf(
          planOf({ workloads: { run: kuptan({ backend: backendAt(address) }) } }),
          "Terraform/infra/run",
        ).spec;
        await tofu(folderOf({ "main.tf": `terraform {\n${backend}}` }), ["init", "-input=false"], {
          ...(title !== "S3-compatible" && { AWS_ENDPOINT_URL: address }),
          AWS_ACCESS_KEY_ID: "dummy",
          AWS_SECRET_ACCESS_KEY: "dummy",
          AWS_EC2_METADATA_DISABLED: "true",
          GOOGLE_OAUTH_ACCESS_TOKEN: "dummy",
          GOOGLE_STORAGE_CUSTOM_ENDPOINT: `${address}/storage/v1/`,
          GCE_METADATA_HOST: new URL(address).host,
          // Whatever is addressed elsewhere ends here too.
          HTTP_PROXY: address,
          HTTPS_PROXY: address,
        });
        assert.ok(
          requests.some((url) => url.includes(place)),
          requests.join("\n"),
        );
      });
    }
  });
});
