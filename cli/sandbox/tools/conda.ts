import { existsSync, mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { SandboxError } from "../error";
import { withProgress } from "../progress";
import { type CacheEntry, cacheEntry, shortHash } from "./cache";
import type { ToolContext } from "./context";
import { findOnPath, run } from "./programs";

export function requireMicromamba(context: ToolContext): string {
  const micromamba = findOnPath(context, "micromamba");
  if (micromamba) return micromamba;
  throw new SandboxError(
    "micromamba is not on PATH, and is needed to install from conda-forge. " +
      "Install it (https://mamba.readthedocs.io) and try again.",
  );
}

/** conda-forge packages, of which only `programs` show in the entry's bin/. */
export function condaEntry(context: ToolContext, packages: string[], programs: readonly string[]): CacheEntry {
  return cacheEntry(context, `conda-${shortHash(...packages, ...programs)}`, async (staging) => {
    const micromamba = requireMicromamba(context);
    // These are Go programs that do not depend on their prefix, so the folder survives its rename.
    const where = ["--root-prefix", join(context.cache, "micromamba"), "--prefix", join(staging, "env")];
    const args = ["create", "--yes", "--quiet", ...where, "--override-channels", "-c", "conda-forge", ...packages];
    await withProgress(context.report, `Installing ${packages.join(", ")} from conda-forge`, () =>
      run(micromamba, args, { env: context.env }),
    );
    mkdirSync(join(staging, "bin"));
    for (const program of programs) {
      const link = join(staging, "bin", program);
      symlinkSync(join("..", "env", "bin", program), link);
      if (!existsSync(link)) throw new SandboxError(`conda-forge has no ${program} for ${context.platform}.`);
    }
  });
}
