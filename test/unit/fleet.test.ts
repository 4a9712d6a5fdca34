import assert from "node:assert/strict";
import { join } from "node:path";
import { setImmediate as turn } from "node:timers/promises";
import fc from "fast-check";
import { formatProblem } from "../../components/core/config/problems";
import { readFleet } from "../../stacks/fleet/file";
import { planMembers } from "../../stacks/fleet/member";
import { inWaves } from "../../stacks/fleet/waves";
import { errorsOf, folderOf, objectOf } from "../support/plan";

const FLEET = `name: shops
clusters:
  prod-eu:
    wave: 2
    labels: { env: prod, region: eu }
    cluster: { type: existing, context: eu-1 }
  staging:
    labels: { env: staging }
    cluster: { type: existing, context: staging }
    vars: { size: 1 }
apps:
  base: { file: apps/base.yaml }
  reports: { file: apps/reports.yaml, selector: { env: prod } }
`;

const app = (name, value, vars = "{}") => `config:
  slipway:vars: ${vars}
  slipway:workloads:
    ${name}:
      type: manifests
      yaml: '{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {value: "${value}"}}'
`;

function fleetOf(text = FLEET, files = {}) {
  const folder = folderOf({
    "fleet.yaml": text,
    "apps/base.yaml": app("base", "${cluster.name} ${vars.size}", "{ size: 3 }"),
    "apps/reports.yaml": app("reports", "${cluster.labels.region}"),
    ...files,
  });
  return readFleet(join(folder, "fleet.yaml"), folder);
}

describe("a fleet file", () => {
  it("gives each cluster the apps that select it, its key as its name, and its own vars first", () => {
    const fleet = fleetOf();
    const { plans } = planMembers(fleet);
    const values = (key) =>
      Object.keys(plans.get(key).workloads).map(
        (name) => objectOf(plans.get(key), `ConfigMap/${name}/settings`).data.value,
      );
    assert.deepEqual(
      fleet.members.map(({ key }) => key),
      ["staging", "prod-eu"],
    );
    assert.deepEqual([values("staging"), values("prod-eu")], [["staging 1"], ["prod-eu 3", "eu"]]);
    assert.equal(
      objectOf(plans.get("staging"), "ConfigMap/base/settings").metadata.labels["slipway/stack"],
      "shops.staging",
    );
  });

  it("reads the same with a byte-order mark, CRLF and a document marker", () => {
    const members = (text) => fleetOf(text).members.map(({ apps, ...member }) => member);
    assert.deepEqual(members(`\uFEFF---\n${FLEET}`.replaceAll("\n", "\r\n")), members(FLEET));
  });

  it("reports its own faults by line, all at once", () => {
    assert.deepEqual(
      errorsOf(() => fleetOf(FLEET.replace("wave:", "wvae:").replace("size: 1", "size: 1.30"))),
      [
        'fleet.yaml:4:5: clusters.prod-eu.wvae: unknown key; did you mean "wave"?',
        'fleet.yaml:10:19: 1.30 is read as 1.3; write "1.30" for text, or 1.3 for the number',
      ],
    );
    assert.match(
      errorsOf(() => fleetOf(FLEET.replace("apps/base", "base")))[0],
      /^fleet.yaml:12:11: apps.base.file: there is no file/,
    );
  });

  it("checks every cluster, at the file that is wrong, and names those that a fault is on", () => {
    const fleet = fleetOf(FLEET.replace("context: eu-1", "contxt: eu-1"), {
      "apps/base.yaml": app("base", "${vars.size}"),
    });
    const errors = errorsOf(() => planMembers(fleet)).join("\n");
    assert.match(errors, /base.yaml:6:7: workloads.base.yaml: .*vars.size.* is not declared.*\(on prod-eu\)$/m);
    assert.match(errors, /fleet.yaml:6:32: cluster.contxt: unknown key; did you mean "context"\? \(on prod-eu\)/);
  });

  it("warns of a selector that matches nothing", () => {
    const { warnings } = planMembers(fleetOf(FLEET.replace("selector: { env: prod }", "selector: { env: prdo }")));
    assert.match(
      warnings.map(formatProblem).join(),
      /apps.reports.selector: matches no cluster.*did you mean "env: prod"/,
    );
  });
});

describe("waves", () => {
  it("keep their order and their bound, and stop after one failure too many", async () => {
    const item = fc.record({ ok: fc.boolean(), turns: fc.nat(3) });
    const property = fc.asyncProperty(
      fc.array(fc.array(item, { maxLength: 6 }), { maxLength: 4 }),
      fc.integer({ min: 1, max: 3 }),
      fc.nat(2),
      async (given, parallel, maxFailures) => {
        const waves = given.map((items, wave) => items.map((one) => ({ ...one, wave })));
        const [running, ended] = [new Set(), []];
        const isOver = (wave) => ended.filter((one) => one.wave === wave && !one.ok).length > maxFailures;
        const skipped = await inWaves(waves, { parallel, maxFailures }, async (one) => {
          assert.ok(running.size < parallel);
          assert.ok(
            waves
              .slice(0, one.wave)
              .flat()
              .every((earlier) => ended.includes(earlier) && !isOver(earlier.wave)),
          );
          running.add(one);
          for (let left = one.turns; left > 0; left--) await turn();
          running.delete(one);
          ended.push(one);
          return one.ok;
        });
        assert.equal(new Set([...ended, ...skipped]).size, waves.flat().length);
        assert.ok(skipped.length === 0 || waves.some((_, wave) => isOver(wave)));
      },
    );
    await fc.assert(property, { seed: 7, numRuns: 200 });
  });

  it("start nothing more within a wave that has failed", async () => {
    assert.deepEqual(await inWaves([["a", "b"], ["c"]], { parallel: 1, maxFailures: 0 }, async () => false), [
      "b",
      "c",
    ]);
  });
});
