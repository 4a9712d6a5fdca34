// A project may leave the cloud SDKs out (`slipway init --no-cloud`). This finds the steps that would miss one.
import { createRequire } from "node:module";
import { ConfigError, formatPath, type Origin, type Problem } from "../core/config/problems";
import type { Unit } from "../core/plan/types";

export const CLOUDS = ["aws", "gcp"] as const;

const load = createRequire(__filename);

/** One problem for each SDK, at the first key that needs it. No SDK is loaded. */
export function missingSdks(units: Unit[], origin: Pick<Origin, "locate">): Problem[] {
  return CLOUDS.flatMap((cloud) => {
    const sdk = `@pulumi/${cloud}`;
    const user = units.find(({ steps }) =>
      steps.some((step) => step.type === "cloud" && step.token.startsWith(`${cloud}:`)),
    );
    if (!user || isInstalled(sdk)) return [];
    const { dependencies } = load("slipway/package.json") as { dependencies: Record<string, string> };
    const message = `needs ${sdk}, which this project leaves out; run \`npm install --save-exact ${sdk}@${dependencies[sdk]}\``;
    return [{ ...origin.locate(user.path), path: formatPath(user.path), message }];
  });
}

export function requireSdks(units: Unit[], origin: Origin): void {
  const problems = missingSdks(units, origin);
  if (problems.length > 0) throw new ConfigError(problems);
}

/** The empty package that takes an SDK's place has no module to resolve. */
function isInstalled(sdk: string): boolean {
  try {
    load.resolve(sdk);
    return true;
  } catch {
    return false;
  }
}
