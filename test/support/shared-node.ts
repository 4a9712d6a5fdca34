// Mocha's global fixture for `npm run test:live`: all its workers use one node, which the first of them starts.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { dropSandbox } from "../../cli/sandbox";

let own: string | undefined;

/** A node that SLIPWAY_TEST_NODE names already is left up, for a look after a failure. */
export function mochaGlobalSetup() {
  process.env.SLIPWAY_TEST_NODE ||= own = mkdtempSync(join(tmpdir(), "slipway-live-"));
}

export async function mochaGlobalTeardown() {
  if (!own) return;
  await dropSandbox({ dir: own });
  rmSync(own, { recursive: true });
}
