// The last release's example programs, compiled against this checkout and run with each of the two builds.
import assert from "node:assert/strict";
import { cpSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { run, useCluster } from "../support/cluster";
import { folderOf } from "../support/plan";
import { ROOT, SANDBOX, TestStack } from "../support/stack";
import { chartsFor } from "../upgrade/charts";
import { assertUpgrades, install } from "../upgrade/project";
import { builtRelease, RELEASE, TOFU_REVISION } from "../upgrade/release";

const read = (...path: string[]) => readFileSync(join(...path), "utf8");

/** The examples wait for pods and install published charts. This gives them a `slipway` that does neither. */
const componentsProgram = (charts) => `
const slipway = require("slipway");
class Cluster extends slipway.Cluster {
  constructor(name, args) {
    super(name, { ...args, wait: false });
    for (const [key, chart] of ${JSON.stringify(Object.entries(charts))}) new slipway.Operator(key, { cluster: this, ...chart });
  }
}
class Platform extends slipway.Platform {
  constructor(name, args) {
    super(name, { ...args, cluster: { ...args.cluster, wait: false } });
  }
}
require.cache[require.resolve("slipway")].exports = { ...slipway, Cluster, Platform };
module.exports = { ...require("./compiled/components"), ...require("./compiled/cron-program") };`;

/** `deployTeams` gives only addresses, so this also adds up what each of its deployments changed. */
const teamsProgram = (config) => `
const automation = require("slipway/automation");
const changes = {};
async function deploy(options) {
  const result = await automation.deploy(options);
  for (const [kind, count] of Object.entries(result.changes))
    if (count > 0 && kind !== "same") changes[kind] = (changes[kind] ?? 0) + count;
  return result;
}
require.cache[require.resolve("slipway/automation")].exports = { ...automation, deploy };
require("./compiled/nifi-per-team").deployTeams(["a"], ${JSON.stringify(config)})
  .then(({ a }) => console.log(JSON.stringify({ address: String(a), changes })));`;

describe(`programs written for ${RELEASE}`, function () {
  const cluster = useCluster(this);
  const compiled = folderOf();
  let release;
  before(async () => void (release = await builtRelease()));

  it("find the package's files where they were", () => {
    const [was, is] = [release, ROOT].map((root) => JSON.parse(read(root, "package.json")));
    const pathsOf = ({ main, types, bin, exports }) => [
      main,
      types,
      bin.slipway,
      ...Object.keys(was.exports).map((name) => exports[name]),
    ];
    assert.deepEqual(pathsOf(is), pathsOf(was));
    const paths = [...pathsOf(was), "dist/schema.json", "dist/schema.included.json"];
    assert.deepEqual(
      paths.filter((path) => !existsSync(join(ROOT, path))),
      [],
    );
  });

  it("compile under strict TypeScript, with every name that the package exported", async () => {
    const project = folderOf();
    cpSync(join(release, "examples"), project, { recursive: true });
    const lists = [...read(release, "components/index.ts").matchAll(/^export (?:type )?\{.*\}/gm)];
    assert.ok(lists.length > 0);
    writeFileSync(join(project, "names.ts"), lists.map(([list]) => `${list} from "slipway";`).join("\n"));
    install(ROOT, project);

    const args = ["--strict", "--noEmit", "false", "--outDir", compiled];
    const { code, output } = await run(join(ROOT, "node_modules/.bin/tsc"), args, { cwd: project });
    assert.equal(code, 0, output);
  });

  it("keep all of components.ts and cron-program.ts", async () => {
    const stack = new TestStack(cluster, "programs", {
      "index.js": componentsProgram(await chartsFor("flux", "tofu-controller")),
      "Pulumi.programs.yaml": `config: { "test:context": ${SANDBOX.context} }`,
    });
    cpSync(compiled, join(stack.folder, "compiled"), { recursive: true });
    await assertUpgrades({ cluster, project: stack.folder, deploy: () => stack.up(), revisions: [TOFU_REVISION] });

    const configMaps = await cluster.list("v1", "ConfigMap", "orders");
    assert.ok(configMaps.some(({ data }) => /^orders-[0-9a-f]{8}$/.test(data?.database)));
    const { spec } = await cluster.get("batch/v1", "CronJob", "nightly/nightly");
    assert.deepEqual(spec.jobTemplate.spec.template.spec.containers[0].env.at(-1), {
      name: "TOKEN",
      valueFrom: { secretKeyRef: { name: "reports", key: "token" } },
    });
  });

  it("keep all of nifi-per-team.ts, which deploys through the library", async () => {
    const operators = await chartsFor("nifikop", "cert-manager");
    const project = folderOf({ "index.js": teamsProgram({ cluster: SANDBOX, operators }) });
    cpSync(compiled, join(project, "compiled"), { recursive: true });
    const deploy = async () => {
      const { code, stdout, output } = await run(process.execPath, ["index.js"], { cwd: project, env: cluster.env });
      assert.equal(code, 0, output);
      const { address, changes } = JSON.parse(stdout);
      assert.match(address, /^https:\/\/nifi.*\.team-a\./);
      return changes;
    };
    await assertUpgrades({ cluster, project, deploy });
  });
});
