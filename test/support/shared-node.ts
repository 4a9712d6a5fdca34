// Mocha's global fixture for `npm run test:live`: all its workers use one node, which the first of them starts.
import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { packageRoot } from "../../cli/sandbox/paths";

export function mochaGlobalSetup() {
  // A node that the caller names is left up, for a look after a failure.
  if (process.env.SLIPWAY_TEST_NODE) return;
  const dir = (process.env.SLIPWAY_TEST_NODE = mkdtempSync(join(tmpdir(), "slipway-live-")));
  // On exit, since Mocha skips its global teardown after Ctrl-C.
  process.once("exit", () => {
    const down = [join(packageRoot(), "dist/cli/main.js"), "sandbox", "down"];
    const env = { ...process.env, SLIPWAY_SANDBOX: dir };
    const { status } = spawnSync(process.execPath, down, { env, stdio: ["ignore", "ignore", "inherit"] });
    if (status === 0) rmSync(dir, { recursive: true });
    else process.exitCode = 1;
  });
  for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(1));
}
