import assert from "node:assert/strict";
import subset from "semver/ranges/subset";
import lock from "../../package-lock.json";
import manifest from "../../package.json";

const packages = Object.entries(lock.packages);
const named = (test) => packages.filter(([, entry]) => test(entry)).map(([path]) => path.split("node_modules/").at(-1));

describe("the lock file, so that `npm ci` warns of nothing,", () => {
  it("holds only packages that run on every Node 20 that Slipway supports", () => {
    const supported = `${manifest.engines.node} <21`;
    assert.deepEqual(
      named(({ engines }) => engines?.node && !subset(supported, engines.node)),
      [],
      "Pin an older version under `overrides` in package.json.",
    );
  });

  it("holds no deprecated package", () => {
    assert.deepEqual(
      named(({ deprecated }) => deprecated),
      [],
    );
  });

  it("holds no install script that package.json does not rule on", () => {
    assert.deepEqual(
      named(({ hasInstallScript }) => hasInstallScript).sort(),
      Object.keys(manifest.allowScripts).sort(),
    );
  });
});
