import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { stringify } from "yaml";
import { FOUND, NEW } from "../support/eks";
import { CLUSTER, folderOf } from "../support/plan";

const ROOT = join(__dirname, "../..");
const GKE = { type: "gke", create: true, name: "main", location: "europe-west1", endpoint: "dns" };
const workloads = { app: { type: "manifests", yaml: "{ apiVersion: v1, kind: ConfigMap, metadata: { name: a } }" } };

const folder = folderOf({
  "spy.cjs": 'process.on("exit", () => require("fs").writeSync(3, Object.keys(require.cache).join("\\n")));',
  "gke.yaml": stringify({ config: { "slipway:cluster": GKE, "slipway:workloads": workloads } }),
  "eks.yaml": stringify({ config: { "slipway:cluster": NEW, "slipway:workloads": workloads } }),
  "program.cjs": `
const pulumi = require(${JSON.stringify(require.resolve("@pulumi/pulumi"))});
const mocks = { newResource: ({ name, inputs }) => ({ id: name, state: inputs }), call: () => ({ endpoint: "192.0.2.1", region: "eu-central-1" }) };
pulumi.runtime.setMocks(mocks).then(() => new (require(${JSON.stringify(ROOT)}).Platform)("p", JSON.parse(process.argv[2])));`,
});

/** The Pulumi providers' SDKs that a new process has loaded by its end. */
function sdksLoadedBy(...args) {
  const options = { cwd: folder, encoding: "utf8", stdio: ["ignore", "pipe", "pipe", "pipe"], maxBuffer: 2 ** 26 };
  const { status, stderr, output } = spawnSync(process.execPath, ["--require", "./spy.cjs", ...args], options);
  assert.equal(status, 0, stderr);
  assert.match(output[3], /dist.components.core.plan/);
  return ["aws", "gcp", "kubernetes"].filter((sdk) => output[3].includes(join("@pulumi", sdk, "/")));
}

describe("the clouds' SDKs", function () {
  this.timeout(120_000);
  const deploying = (cluster) => sdksLoadedBy("program.cjs", JSON.stringify({ cluster, workloads }));

  it("are not loaded for a stack with no cloud", () => assert.deepEqual(deploying(CLUSTER), ["kubernetes"]));

  it("are Google's alone on GKE", () =>
    assert.deepEqual(deploying({ ...GKE, create: false, endpoint: undefined }), ["gcp", "kubernetes"]));

  it("are Amazon's alone on EKS", () => assert.deepEqual(deploying(FOUND), ["aws", "kubernetes"]));

  for (const command of ["check", "render"]) {
    for (const file of ["gke.yaml", "eks.yaml"]) {
      it(`are not loaded to ${command} ${file}`, () =>
        assert.deepEqual(sdksLoadedBy(join(ROOT, "dist/cli/main.js"), command, file), []));
    }
  }
});
