import { Walk } from "../model/walk";
import { TestCluster, useCluster } from "../support/cluster";
import { useProxy } from "../support/faults";

// For a long walk, set both. docs/testing.md has the command.
const { SLIPWAY_MODEL_STEPS: STEPS, SLIPWAY_MODEL_SEED: SEED = "1" } = process.env;
const EACH_ONCE = ["add", "adopt", "kill", "move", "mistype", "switch context", "delete by hand", "rename", "remove"];

describe("two stacks under random edits, through the real engine", function () {
  const cluster = useCluster(this);
  const proxy = useProxy(cluster);
  const elsewhere = new TestCluster();
  before(() => elsewhere.start());
  after(() => elsewhere.sandbox?.down());

  it("keeps all six guarantees after each step", async function () {
    const walk = new Walk({ cluster, elsewhere, proxy }, Number(SEED), Number(STEPS ?? 14));
    if (STEPS === undefined) return walk.run(undefined, EACH_ONCE);
    this.timeout(0);
    await walk.run(console.log);
    console.log(JSON.stringify(walk.tally, Object.keys(walk.tally).sort(), 2));
  });
});
