import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { globSync } from "tinyglobby";
import { isMap } from "../../../components/core/config/values";
import { run } from "../../support/cluster";
import { CHART_NOTES, SOME_VALUE } from "../../support/fallbacks/charts";
import { OWN_CRDS } from "../../support/fallbacks/crds";
import { folderOf } from "../../support/plan";
import { ROOT } from "../../support/stack";
import { CRDS, isGenuine, upstreamYaml } from "../../support/upstream";
import { noteWeaker } from "../../support/weaker.cjs";

const STRICT = Boolean(process.env.SLIPWAY_UPSTREAM);

const mocha = (args: string[], upstream = "") =>
  run(process.execPath, [require.resolve("mocha/bin/mocha.js"), ...args], {
    cwd: ROOT,
    env: { ...process.env, SLIPWAY_UPSTREAM: upstream, SLIPWAY_WEAKER_LOG: "", NO_COLOR: "1" },
  });

function assertNoted(ours, theirs, path: string) {
  if (ours === SOME_VALUE) assert.notEqual(theirs, undefined, path);
  else if (!isMap(ours)) assert.deepEqual(ours, theirs, path);
  else for (const [key, value] of Object.entries(ours)) assertNoted(value, theirs?.[key], `${path} ${key}`);
}

/** What our schema says, upstream's says too. It may say less, but must not refuse a field that upstream has. */
function assertLooser(ours, theirs, path: string) {
  assert.ok(theirs, path);
  for (const key of ["default", "enum", "type"]) if (key in ours) assert.deepEqual(ours[key], theirs[key], path);
  const names = Object.keys(ours.properties ?? {}).sort();
  if (ours.type === "object" && !ours["x-kubernetes-preserve-unknown-fields"])
    assert.deepEqual(names, Object.keys(theirs.properties).sort(), path);
  for (const name of names) assertLooser(ours.properties[name], theirs.properties[name], `${path}.${name}`);
}

describe("the tests' fallbacks for upstream's files", () => {
  if (!STRICT) noteWeaker("absent", "comparing those CRDs and notes with upstream's");

  for (const [path, ours] of Object.entries(OWN_CRDS).filter(([path]) => isGenuine(path))) {
    it(`agree with ${path}`, async () => {
      const theirs = await upstreamYaml(path);
      const head = ({ metadata, spec: { group, scope, names, versions } }) => [
        [metadata.name, group, scope, names.kind, names.plural],
        versions.map((one) => [one.name, one.served, one.storage, Boolean(one.subresources?.status)]).sort(),
      ];
      const stored = ({ spec }) => spec.versions.find(({ storage }) => storage).schema.openAPIV3Schema;
      const defaulted = (crd) =>
        Object.entries(stored(crd).properties?.spec?.properties ?? {})
          .flatMap(([name, field]) => ("default" in field ? [name] : []))
          .sort();
      assert.deepEqual([head(ours), defaulted(ours)], [head(theirs), defaulted(theirs)]);
      assertLooser(stored(ours), stored(theirs), "");
    });
  }

  for (const [path, ours] of Object.entries(CHART_NOTES).filter(([path]) => isGenuine(path)))
    it(`agree with ${path}`, async () => assertNoted(ours, await upstreamYaml(path), path));

  const reader = () => {
    const test = `const { upstreamYaml } = require(${JSON.stringify(join(ROOT, "test/support/upstream"))});
      it("reads", () => Promise.all(${JSON.stringify([CRDS.tofu, CRDS.helmRelease, "flux/Chart.yaml"])}.map(upstreamYaml)));`;
    return join(folderOf({ "reader.test.ts": test }), "reader.test.ts");
  };

  it("are listed before the closing count, from any worker, and files from packages are not", async () => {
    const { code, stdout, output } = await mocha([reader()]);
    assert.equal(code, 0, output);
    assert.match(stdout, /weaker.*CRDs.*:\n +terraforms\.infra\.[\w.]+\n.*charts:\n +flux\n\n1 passed, 0 failed\n$/s);
    assert.doesNotMatch(stdout, /helmreleases/);
  });

  it("never stand in for a file that SLIPWAY_UPSTREAM lacks", async () => {
    const { stdout } = await mocha(["--no-parallel", reader()], folderOf());
    assert.match(stdout, /terraforms\.yaml is missing; add it, or unset SLIPWAY_UPSTREAM.*\n0 passed, 1 failed\n$/s);
    assert.doesNotMatch(stdout, /weaker/);
  });

  // Otherwise a value that the notes lack would pass in CI, and fail for whoever has no SLIPWAY_UPSTREAM.
  if (STRICT) {
    it("let the unit tests that read upstream's files pass", async function () {
      this.timeout(10 * 60_000);
      const files = globSync("test/unit/**/*.test.ts", { cwd: ROOT, absolute: true }).filter(
        (file) => file !== __filename && /support\/(upstream|chart-values)"/.test(readFileSync(file, "utf8")),
      );
      const { code, output } = await mocha(["--no-parallel", ...files]);
      assert.equal(code, 0, output.slice(-6000));
    });
  }
});
