import { join } from "node:path";
import { POINTS, useFaultyStack } from "../support/faulty-stack";
import { folderOf } from "../support/plan";
import { ROOT } from "../support/stack";

// A caller of the public API, in a process that can be killed.
const CALLER = `
const automation = require(${JSON.stringify(join(ROOT, "dist/stacks/automation"))});
const onEvent = (event) => console.error(JSON.stringify(event));
automation[process.argv[2]]({ project: "test", stack: "faults", config: require("./config.json"), onEvent }).then(
  ({ changes }) => console.log(JSON.stringify(changes)),
  (error) => { console.error(error.name + ": " + error.message); process.exitCode = 1; },
);`;

describe("slipway/automation under faults", function () {
  const stack = useFaultyStack(this, 60, () => ({
    stack: "organization/test/faults",
    command: async (operation, config) => ({
      program: process.execPath,
      args: ["caller.js", operation === "up" ? "deploy" : "destroy"],
      cwd: folderOf({ "caller.js": CALLER, "config.json": JSON.stringify(config) }),
    }),
    changes: ({ stdout }) =>
      Object.fromEntries(Object.entries(JSON.parse(stdout)).filter(([kind, count]) => kind !== "same" && count > 0)),
  }));

  it("converges after `deploy` is killed at ten points, and keeps its passwords", async () => {
    await stack.kill("up", stack.seededPoints("up"));
    await stack.finish("up");
    await stack.assertWhole();
    await stack.assertSettled();
  });

  it("leaves only namespaces and CRDs after `destroy` is killed at ten points", async () => {
    await stack.kill("destroy", stack.seededPoints("destroy"));
    await stack.finish("destroy");
    await stack.assertGone();
  });

  it("leaves nothing when `destroy` follows a `deploy` that was killed at a plain object", async () => {
    await stack.kill("up", [POINTS.applied("configmaps/plain-30")]);
    await stack.finish("destroy");
    await stack.assertGone();
  });

  it("leaves only a smaller config's objects after a `deploy` that was killed at a plain object", async () => {
    await stack.kill("up", [POINTS.applied("configmaps/plain-30")]);
    await stack.finish("up", stack.config({ small: true }));
    await stack.assertWhole({ small: true });
  });

  it("brings back every object when `deploy` follows a killed `destroy`", async () => {
    await stack.finish("up");
    for (const point of [async () => POINTS.deleted("configmaps/plain-30"), () => stack.uninstalled("open")]) {
      await stack.kill("destroy", [await point()]);
      await stack.finish("up");
      await stack.assertWhole();
    }
  });

  it("finishes a `destroy` that was killed just after Helm had removed its last record", async () => {
    await stack.kill("destroy", [await stack.uninstalled("open")]);
    await stack.finish("destroy");
    await stack.assertGone();
  });
});
