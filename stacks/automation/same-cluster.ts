// Checks that the provider in the state still points at the stack's cluster. `refresh` and `destroy` do not run the
// program, so they skip its check. On another cluster, `refresh` would drop every object from the state, and `destroy`
// would delete objects that have the same names.
import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { ConfigError, type Problem } from "../../components/core/config/problems";
import { STACK_PLATFORM } from "../../components/core/plan/names";
import { Inventory } from "../../components/kube/inventory";
import { anotherCluster, MADE_HERE, PIN } from "../../components/kube/pinned";
import { EngineError } from "./engine";
import type { Probe, Probed } from "./probe";
import type { Session } from "./session";
import { nameIn, State, type StoredResource } from "./state";

/** Throws if the stored settings lead to a different cluster. Returns the problems if they reach no cluster. */
async function checkStoredCluster(session: Session): Promise<readonly Problem[]> {
  const pin = session.state.stash(PIN);
  const found = pin && pin.outputs?.output !== MADE_HERE ? await probeStoredCluster(session) : undefined;
  if (!pin || !found) return [];
  if ("problems" in found) return found.problems;
  if (!found.isPinned)
    throw new ConfigError([{ path: "cluster", message: anotherCluster(found, pin.outputs?.output, pin.urn) }]);
  return [];
}

export async function requireStoredCluster(session: Session): Promise<void> {
  const problems = await checkStoredCluster(session);
  const moved = "if the way to it has changed since the last deployment, deploy first";
  if (problems.length > 0)
    throw new ConfigError(problems.map(({ path, message }) => ({ path, message: `${message}; ${moved}` })));
}

/** Runs `pulumi refresh`. Returns false if the stored settings do not reach the cluster. */
export async function refresh(session: Session, { mayFail = false } = {}): Promise<boolean> {
  if (session.state.resources.length === 0) return true;
  if ((await checkStoredCluster(session)).length > 0) return false;
  try {
    // A refresh changes only the state, so it is safe to skip checkpoints.
    await session.operate(["refresh"], { checkpoints: false, reports: mayFail ? "nothing" : "errors" });
  } catch (error) {
    if (mayFail && error instanceof EngineError && !error.isLocked) return false;
    throw error;
  }
  return session.read();
}

/** Runs probe.ts with the stored provider's settings. Returns undefined if the state has no provider. */
export async function probeStoredCluster(session: Session, actions?: Probe["actions"]): Promise<Probed | undefined> {
  const { engine, stack, state, signal } = session;
  let provider = providerIn(state);
  if (!provider) return undefined;
  if (typeof provider.inputs?.kubeconfig === "object")
    provider = providerIn(await State.read(engine, stack, "--show-secrets"));

  const stored = (key: string): string | undefined => {
    const value = provider?.inputs?.[key];
    return typeof value === "object" ? (JSON.parse(value.plaintext ?? '""') as string) : value;
  };
  const { witnesses } = new Inventory(state.resources, STACK_PLATFORM);
  const pin = { pinned: state.stash(PIN)?.outputs?.output, witnesses };
  const probe: Probe = { kubeconfig: stored("kubeconfig"), context: stored("context"), pin, actions };
  const running = promisify(execFile)(process.execPath, [join(__dirname, "probe.js")], { env: engine.env, signal });
  running.child.stdin?.on("error", () => {}).end(JSON.stringify(probe));
  return JSON.parse((await running).stdout) as Probed;
}

function providerIn({ resources }: State): StoredResource | undefined {
  return resources.find(({ type, urn }) => type === "pulumi:providers:kubernetes" && nameIn(urn) === STACK_PLATFORM);
}
