import assert from "node:assert/strict";
import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { parseAllDocuments, stringify } from "yaml";
import { z } from "zod";
import { workloadSchema } from "../../components/core/spec/workload";
import { checkedWorkload } from "../../components/library/user-type";
import { run } from "../support/cluster";
import { CLUSTER, folderOf } from "../support/plan";

const ROOT = join(__dirname, "..", "..");
const IMPORTS = 'const { commonBucket, workloadSchema, writeSecret, z } = require("slipway/extension");';
const account = (name) => `{
  name: "${name}", component: "Account", schema: workloadSchema,
  plan({ name, namespace }, context) {
    context.add({ apiVersion: "v1", kind: "ServiceAccount", metadata: { name, namespace } });
    return { summary: "an account" };
  },
}`;

/** Runs a command in a process of its own, since a loaded type stays in the catalog. */
function slipway(command, config, files, ...flags) {
  const entries = Object.entries({ cluster: CLUSTER, ...config }).map(([key, value]) => [`slipway:${key}`, value]);
  const cwd = folderOf({ ...files, "stack.yaml": stringify({ config: Object.fromEntries(entries) }) });
  mkdirSync(join(cwd, "node_modules"), { recursive: true });
  symlinkSync(ROOT, join(cwd, "node_modules/slipway"));
  return run(process.execPath, [join(ROOT, "dist/cli/main.js"), command, "stack.yaml", ...flags], { cwd });
}

describe("`slipway:extensions`", () => {
  it("loads CommonJS, an ES module, a package, and what an included file names from its own folder", async () => {
    const types = ["plain", "esm", "packaged", "included", "registered"];
    const { stdout, stderr } = await slipway(
      "check",
      {
        include: "team/shared.yaml",
        extensions: ["types.js", "./types.mjs", "acme-types", "./registers.js", "./types.js"],
        workloads: Object.fromEntries(types.map((type) => [type, { type }])),
      },
      {
        "types.js": `${IMPORTS} exports.workloads = [${account("plain")}];`,
        "types.mjs": `import { workloadSchema } from "slipway/extension"; export default { workloads: [${account("esm")}] };`,
        "node_modules/acme-types/index.js": `${IMPORTS} exports.workloads = [${account("packaged")}];`,
        "registers.js": `${IMPORTS} require("slipway/extension").registerWorkload(${account("registered")});`,
        "team/shared.yaml": "config:\n  slipway:extensions: ./types.js\n",
        "team/types.js": `${IMPORTS} exports.workloads = [${account("included")}];`,
      },
    );
    for (const type of types) assert.match(stdout, new RegExp(`${type} in ${type}: an account`), stderr);
  });

  it("brings an operator, a secret origin, a store and a bucket type, and loads no Pulumi SDK", async () => {
    const module = `${IMPORTS}
      const typed = (name, base = z.strictObject({})) => ({ name, schema: base.extend({ type: z.literal(name) }) });
      const helm = { repository: "https://charts.example.com", chart: "gadgets", version: "1.0.0", values: () => ({}) };
      module.exports = {
        operators: [{ name: "gadgets", title: "Gadgets", crds: ["gadgets.example.com"], helm }],
        origins: [{ ...typed("fixed"), keys: () => ["word"], values: () => ({ word: "open" }), plan: (_, at) => writeSecret(at) }],
        stores: [{ ...typed("safe"), locationOf() {}, plan: ({ key }, { unit, json }) => unit.cloud("acme:index:Safe", key, { json }) }],
        buckets: [{
          ...typed("blob", commonBucket),
          last: { token: "acme:index:Blob", output: "name" },
          plan: ({ key }, { unit, name }) => unit.cloud("acme:index:Blob", key, { name }),
        }],
      };
      process.on("exit", () => console.error(Object.keys(require.cache).filter((file) => file.includes("@pulumi")).length));`;
    const config = {
      extensions: "types.js",
      operators: { gadgets: { install: true } },
      secrets: { word: { from: { type: "fixed" }, publish: { type: "safe" }, namespaces: ["shop"] } },
      buckets: { files: { type: "blob", name: "acme-files" } },
    };
    const { stdout, stderr } = await slipway("check", config, { "types.js": module }, "--json");

    assert.equal(stderr, "0\n");
    const objects = JSON.parse(stdout).items.flatMap((item) => item.objects);
    for (const id of [
      "Release.helm.sh/gadgets/gadgets",
      "Secret/shop/word",
      "acme:index:Safe/word",
      "acme:index:Blob/files",
    ])
      assert.ok(objects.includes(id), `${id} is not among ${objects}`);
  });

  it("reports each faulty module at its line, all at once", async () => {
    const files = {
      "throws.js": "\nnull.key;",
      "syntax.js": "\n\nconst = 1;",
      "types.ts": "",
      "misspelt.js": "exports.workload = [];",
      "partial.js": 'exports.workloads = [{ name: "a", component: "A", schema: {}, plan() {} }];',
      "taken.js": `${IMPORTS} exports.workloads = [${account("helm")}];`,
    };
    const { code, stderr } = await slipway("check", { extensions: ["gone.js", ...Object.keys(files), 5] }, files);

    assert.equal(code, 1);
    const expected = [
      /^stack.yaml:6:7: extensions\[0\]: there is no module gone.js; paths start at/,
      /\[1\]: throws.js:2 cannot be loaded: Cannot read properties of null/,
      /\[2\]: syntax.js:3 cannot be loaded: Unexpected token/,
      /\[3\]: types.ts is TypeScript; compile it/,
      /\[4\]: misspelt.js exports `workload`, which is not read; did you mean "workloads"\?/,
      /\[5\]: partial.js exports a wrong `workloads\[0\].schema`; it must be a zod schema/,
      /\[6\]: taken.js cannot be loaded: There is already a workload type "helm"; choose another name/,
      /\[7\]: is no path/,
    ];
    const lines = stderr.trim().split("\n");
    assert.equal(lines.length, expected.length, stderr);
    expected.forEach((pattern, index) => assert.match(lines[index], pattern));
  });

  it("reports a mistake in a `plan` at the entry's line, so that nothing is deleted or sent to another cluster", async () => {
    const types = {
      async: "async plan() { await 0; throw new Error('late'); }",
      silent: "plan() {}",
      throws: "\nplan: ({ spec }) => spec.a.b",
      operator: 'plan: (_, context) => context.operator("certmanager")',
      text: `plan({ name, namespace, spec }, { add }) {
        add({ apiVersion: "v1", kind: "Secret", metadata: { name, namespace }, stringData: { a: "Bearer " + spec.token } });
        return { summary: "" };
      }`,
      unhooked: `hooks: { checks: { size() {} } }, plan({ path }, { checks }) {
        checks.expect({ type: "check", hook: "sise", object: {}, path });
        return { summary: "" };
      }`,
    };
    const module = `${IMPORTS} const { commonCluster, text } = require("slipway/extension"); const schema = workloadSchema.extend({ token: text });
      exports.workloads = [${Object.entries(types).map(([name, body]) => `{ name: "${name}", component: "A", schema, ${body} }`)}];
      exports.clusters = [{ name: "lab", schema: commonCluster.extend({ type: z.literal("lab") }), plan: () => ({ context: {} }) }];`;
    const workloads = Object.fromEntries(Object.keys(types).map((type) => [type, { type, token: "${secrets.api.a}" }]));
    const config = {
      cluster: { type: "lab" },
      extensions: "types.js",
      secrets: { api: { data: { a: "b" } } },
      workloads,
    };
    const { code, stderr } = await slipway("check", config, { "types.js": module });

    const expected = [
      /^stack.yaml:2:3: cluster: the `plan` of the type "lab" must return `\{ context/,
      /^stack.yaml:\d+:5: workloads.async: the `plan` of the type "async" is async/,
      /workloads.silent: .* must return `\{ summary \}`/,
      /workloads.throws: .* failed at \S+types.js:3: Cannot read properties of undefined/,
      /workloads.operator: .* failed at \S+types.js:3: There is no operator "certmanager"; did you mean "cert-manager"/,
      /workloads.text: its type makes text of a value .* use `interpolate`/,
      /workloads.unhooked: its type names the hook "sise".*did you mean "size"/,
    ];
    const lines = stderr.trim().split("\n");
    assert.deepEqual([code, lines.length], [1, expected.length], stderr);
    expected.forEach((pattern, index) => assert.match(lines[index], pattern));
  });

  it("refuses a schema without the common keys, and hooks that would never be called", () => {
    const type = (members) => () => checkedWorkload({ name: "a", schema: workloadSchema, ...members });
    assert.throws(type({ schema: z.object({}) }), /start it with `workloadSchema.extend`/);
    assert.throws(type({ hooks: { check: {} } }), /unknown hook `check`; did you mean "checks"/);
    assert.throws(type({ hooks: { ready: { ConfigMap() {} } } }), /write "ConfigMap."/);
  });

  it("turns a hook's mistake into a failure that names the hook", async () => {
    const ready = { "A.": ({ live }) => live.status.phase, "B.": () => true };
    const checks = { throws: ({ live }) => live.spec, async: async () => undefined, passes: () => undefined };
    const { hooks } = checkedWorkload({ name: "a", schema: workloadSchema, hooks: { ready, checks } });

    const [thrown, wrong] = await Promise.all(Object.values(hooks.ready).map((judge) => judge({ live: {} })));
    assert.deepEqual([thrown.state, wrong.state], ["failed", "failed"]);
    assert.match(thrown.cause, /^the hook "A." of the type "a" failed at \S+extensions.test.ts:\d+: Cannot read/);
    assert.match(wrong.cause, /must return a `state`/);
    assert.match(hooks.checks.throws({}), /^the hook "throws" of the type "a" failed at /);
    assert.match(hooks.checks.async({}), /is async/);
    assert.equal(hooks.checks.passes({}), undefined);
  });

  it("keeps the members that the first release's context had", async () => {
    const module = `${IMPORTS} exports.workloads = [{
      name: "old", component: "Old", schema: workloadSchema,
      plan({ name, namespace }, context) {
        const map = (name) => ({ apiVersion: "v1", kind: "ConfigMap", metadata: { name, namespace } });
        const id = context.add({ ...map(name), data: { file: context.origin.read(context.resolve(context.at(), "a.txt")) } });
        context.share({ ...map(context.sharedName("all")), data: { vaults: [...context.stack.vaults.keys()].join() } });
        context.add({ ...map("seen"), data: { revision: context.revision([id]), failed: String(context.failed) } });
        context.release({ name, namespace, chart: { repository: "oci://example.com", name }, values: {}, timeoutSeconds: 9 });
        context.cloud("acme:index:Thing", "thing", { password: context.generate("password") });
        context.claim("the one", context.at(), (other) => "is taken by " + other);
        context.expect({ type: "faultless", object: { ...map(name), name, namespace }, path: context.at(), fault() {} });
        return { summary: "" };
      },
    }];`;
    const vaults = { main: { address: "https://vault.example.com", auth: { type: "kubernetes", role: "a" } } };
    const render = (workloads) =>
      slipway("render", { extensions: "old.js", vaults, workloads }, { "old.js": module, "a.txt": "read" });

    const { stdout, stderr } = await render({ one: { type: "old" } });
    const objects = parseAllDocuments(stdout).map((document) => document.toJS());
    const data = Object.assign({}, ...objects.map((object) => object?.data));
    assert.deepEqual(
      { ...data, revision: data.revision?.length },
      { file: "read", vaults: "main", revision: 16, failed: "false" },
      stderr,
    );
    assert.ok(objects.some((object) => object?.kind === "HelmRelease"));
    assert.match(
      (await render({ one: { type: "old" }, two: { type: "old" } })).stderr,
      /two: is taken by workloads.one/,
    );
  });
});
