// A refresh and a destroy use the provider in the state without running the program, so its own check never happens.
// On another cluster the first would forget every object, and the second delete those of the same names.
import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { ConfigError, type Problem } from "../../components/core/config/problems";
import { STACK_PLATFORM } from "../../components/core/plan/names";
import { anotherCluster, MADE_HERE, PIN } from "../../components/kube/pinned";
import { EngineError } from "./engine";
import type { Probe, Probed } from "./probe";
import type { Session } from "./session";
import { nameIn, State, type StoredResource } from "./state";

/** Throws for another cluster, and gives the problems of one that the stored settings no longer reach. */
async function checkStoredCluster(session: Session): Promise<readonly Problem[]> {
  const pin = session.state.stash(PIN);
  const found = pin && pin.outputs?.output !== MADE_HERE ? await probeStoredCluster(session) : undefined;
  if (!pin || !found) return [];
  if ("problems" in found) return found.problems;
  if (found.uid !== pin.outputs?.output)
    throw new ConfigError([{ path: "cluster", message: anotherCluster(found, pin.outputs?.output, pin.urn) }]);
  return [];
}

export async function requireStoredCluster(session: Session): Promise<void> {
  const problems = await checkStoredCluster(session);
  const moved = "if the way to it has changed since the last deployment, deploy first";
  if (problems.length > 0)
    throw new ConfigError(problems.map(({ path, message }) => ({ path, message: `${message}; ${moved}` })));
}

/** Brings the state in line with the cluster. False if the stored settings do not reach it. */
export async function refresh(session: Session, { mayFail = false } = {}): Promise<boolean> {
  if (session.state.resources.length === 0) return true;
  if ((await checkStoredCluster(session)).length > 0) return false;
  try {
    // It changes nothing but the state, so a kill loses nothing.
    await session.operate(["refresh"], { isRecorded: false, reports: mayFail ? "nothing" : "errors" });
  } catch (error) {
    if (mayFail && error instanceof EngineError && !error.isLocked) return false;
    throw error;
  }
  return session.read();
}

/** Undefined if the state has no provider. */
export async function probeStoredCluster(session: Session, errand?: Probe["errand"]): Promise<Probed | undefined> {
  const { engine, stack, state, signal } = session;
  let provider = providerIn(state);
  if (!provider) return undefined;
  if (typeof provider.inputs?.kubeconfig === "object")
    provider = providerIn(await State.read(engine, stack, "--show-secrets"));

  const stored = (key: string): string | undefined => {
    const value = provider?.inputs?.[key];
    return typeof value === "object" ? (JSON.parse(value.plaintext ?? '""') as string) : value;
  };
  const probe: Probe = { kubeconfig: stored("kubeconfig"), context: stored("context"), errand };
  const running = promisify(execFile)(process.execPath, [join(__dirname, "probe.js")], { env: engine.env, signal });
  running.child.stdin?.on("error", () => {}).end(JSON.stringify(probe));
  return JSON.parse((await running).stdout) as Probed;
}

function providerIn({ resources }: State): StoredResource | undefined {
  return resources.find(({ type, urn }) => type === "pulumi:providers:kubernetes" && nameIn(urn) === STACK_PLATFORM);
}
