import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import * as pulumi from "@pulumi/pulumi";
import { catalog } from "../../components/catalog";
import { postRender } from "../../components/core/plan/post-render";
import { StandIns } from "../../components/core/plan/stand-ins";
import { parsePlan } from "../../components/core/planner/stored";
import { planFile } from "../../stacks/load";
import { run } from "../support/cluster";
import { folderOf, objectOf, planOf, stepOf, stepsOf } from "../support/plan";
import { examplesFolder } from "../support/upstream";

const ROOT = join(__dirname, "..", "..");
const stored = (plan) => parsePlan(JSON.stringify(plan), catalog);

describe("a stored plan", () => {
  it("gives the same objects in another process, which has only the text", async () => {
    const beside = examplesFolder("stacks", "storing the plans of");
    const files = [
      ...readdirSync(ROOT).flatMap((name) => (/^Pulumi\..+\.yaml$/.test(name) ? join(ROOT, name) : [])),
      ...(beside ? readdirSync(beside).map((name) => join(beside, name)) : []),
    ];
    const plans = files.map((file) => planFile(file));
    const filled = `(plan, StandIns) => {
      const steps = plan.units.flatMap((unit) => unit.steps);
      const standIns = new StandIns(new Map(steps.map((step) => [step.id, step])));
      return steps.map((step) => standIns.fill(step));
    }`;
    const script = `const { catalog } = require("${ROOT}/dist/components/catalog");
      const { StandIns } = require("${ROOT}/dist/components/core/plan/stand-ins");
      const { parsePlan } = require("${ROOT}/dist/components/core/planner/stored");
      JSON.stringify(require("./plans.json").map((text) => (${filled})(parsePlan(text, catalog), StandIns)))`;
    const cwd = folderOf({ "plans.json": JSON.stringify(plans.map((plan) => JSON.stringify(plan))) });
    const { stdout, stderr } = await run(process.execPath, ["-p", script], { cwd });

    assert.equal(stderr, "");
    assert.match(JSON.stringify(plans), /"type":"derived"/);
    const expected = plans.map((plan) => new Function(`return ${filled}`)()(plan, StandIns));
    assert.deepEqual(JSON.parse(stdout), JSON.parse(JSON.stringify(expected)));
  });

  it("holds no secret, and no output of a caller's", () => {
    const yaml = "{ apiVersion: v1, kind: Secret, metadata: { name: own }, stringData: { a: marker-inline } }";
    const plan = planOf({
      vars: { word: "marker-var" },
      secrets: {
        db: {
          namespaces: ["shop"],
          data: {
            literal: "marker-literal",
            joined: "marker-start ${secrets.db.literal} ${vars.word}",
            output: pulumi.secret("marker-output"),
          },
        },
      },
      workloads: { shop: { type: "manifests", yaml } },
    });

    assert.doesNotMatch(JSON.stringify(plan), /marker|bWFya2Vy/);
    assert.deepEqual(objectOf(stored(plan), "Secret/shop/db"), objectOf(plan, "Secret/shop/db"));
  });

  it("still edits the objects of a chart", () => {
    const cluster = { type: "gke", create: false, name: "main", location: "europe-west1" };
    const audit = { type: "forseti", organizationId: "123456789012", domain: "example.com", method: "helm" };
    const plan = stored(planOf({ cluster, workloads: { audit } }));
    assert.ok(stepsOf(plan).some(({ type }) => type === "chart"));
    assert.throws(() => postRender(stepOf(plan, "Release/audit/audit"), []), /it has no Deployment\/audit-server/);
  });
});
