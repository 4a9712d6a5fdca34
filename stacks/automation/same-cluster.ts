import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { anotherCluster, MADE_HERE, PIN } from "../../components/cluster/pin";
import { ConfigError, type Problem } from "../../components/config/problems";
import { STACK_PLATFORM } from "../../components/plan/names";
import type { Probed, ProviderInputs } from "./probe";

export interface StoredResource {
  protect?: boolean;
  urn: string;
  type: string;
  inputs?: Record<string, string | { plaintext: string }>;
  outputs?: { output?: string };
}

/**
 * A refresh and a destroy use the provider in the state without running the program, so its own check never happens.
 * On another cluster the first would forget every object, and the second delete those of the same names.
 * This throws for another cluster, and gives the problems of one that the stored settings no longer reach.
 */
export async function checkStoredCluster(
  resources: StoredResource[],
  env: Record<string, string>,
): Promise<readonly Problem[]> {
  const pin = resources.find(({ urn }) => urn.endsWith(`::${STACK_PLATFORM}/${PIN}`));
  const provider = resources.find(
    ({ type, urn }) => type === "pulumi:providers:kubernetes" && urn.endsWith(`::${STACK_PLATFORM}`),
  );
  if (!pin || !provider || pin.outputs?.output === MADE_HERE) return [];

  const stored = (key: string): string | undefined => {
    const value = provider.inputs?.[key];
    return typeof value === "object" ? (JSON.parse(value.plaintext) as string) : value;
  };
  const inputs: ProviderInputs = {
    kubeconfig: stored("kubeconfig"),
    context: stored("context"),
  };
  const running = promisify(execFile)(process.execPath, [join(__dirname, "probe.js")], {
    env: { ...process.env, ...env },
  });
  running.child.stdin?.end(JSON.stringify(inputs));
  const found = JSON.parse((await running).stdout) as Probed;
  if ("problems" in found) return found.problems;
  if (found.uid !== pin.outputs?.output)
    throw new ConfigError([{ path: "cluster", message: anotherCluster(found, pin.outputs?.output, pin.urn) }]);
  return [];
}
