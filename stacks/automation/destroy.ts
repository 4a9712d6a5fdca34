// Removes what a stack deployed. `pulumi destroy` does not run the program, so the program's checks are repeated here.
import { ConfigError, formatWarnings } from "../../components/core/config/problems";
import { GUARD, STACK_PLATFORM, stackLabel } from "../../components/core/plan/names";
import { PIN } from "../../components/kube/pinned";
import { BULK_THRESHOLD } from "./passes";
import { probeStoredCluster, refresh, requireStoredCluster } from "./same-cluster";
import { checkNames, inSession, shortName, type Session } from "./session";
import { isGate, isRelease, nameIn, needsCheckpoint, objectOf } from "./state";
import type { Result, StackOptions } from "./types";

/** Destroying a stack that does not exist succeeds and does nothing. */
export async function destroyStack(options: StackOptions): Promise<Result> {
  checkNames(options);
  const label = stackLabel({ project: options.project, stack: shortName(options.stack) });
  return inSession(options, async (session) => {
    if (!(await session.read())) return {};
    await requireStoredCluster(session);
    await passGate(session, label, true);
    requireGuard(session);
    // A killed run may already have removed a release, and Helm fails to uninstall one that is gone.
    if (session.state.pending.some(({ type, resource }) => type === "deleting" && isRelease(resource)))
      await refresh(session);
    // A protected stack goes straight to Pulumi, which refuses it before it deletes anything.
    const isLeft = session.state.isProtected || (await deleteObjects(session, label));
    if (isLeft) await session.operate(["destroy"]);
    return {};
  });
}

/**
 * Refuses to destroy protected resources when the guard is missing. The guard is the protected marker resource that
 * stops a `destroy` at its first step. It is created last, so a deployment that stopped early may lack it.
 */
function requireGuard({ state }: Session): void {
  if (state.stash(GUARD)?.protect) return;
  const problems = state.resources
    .filter(({ protect }) => protect)
    .map(({ urn }) => ({ path: "", message: `${nameIn(urn)} is protected; deploy with \`protect: false\` first` }));
  if (problems.length > 0) throw new ConfigError(problems);
}

async function passGate(session: Session, label: string, onlyChecks: boolean): Promise<void> {
  const { resources, pending } = session.state;
  const state = { resources, pending_operations: pending };
  const answer = await probeStoredCluster(session, { state, label, platform: STACK_PLATFORM, onlyChecks });
  if (answer && "problems" in answer) throw new ConfigError(answer.problems);
  for (const line of formatWarnings(answer?.warnings ?? [])) session.progress.warn(line);
}

/**
 * Deletes the gate and the guard, which fails if another run holds the lock. If this run is then killed, the next
 * `deploy` sees that the guard is gone and refreshes.
 */
async function deleteMarkers(session: Session): Promise<void> {
  const { state } = session;
  const first = [...state.resources.filter(isGate), state.stash(GUARD) ?? []].flat();
  if (first.length > 0) await session.operate(["destroy", ...first.flatMap(({ urn }) => ["--target", urn])]);
}

/**
 * If the stack has many Kubernetes objects, deletes those without checkpoints, which is quicker. Returns whether
 * anything is left for an ordinary `destroy`.
 */
async function deleteObjects(session: Session, label: string): Promise<boolean> {
  const { state } = session;
  const plain = state.resources.filter((resource) => objectOf(resource));
  const isQuick = plain.length >= BULK_THRESHOLD && (await session.rewritesState());
  // The gate is registered last, so a stack whose first deployment stopped early has none.
  const hasGate = state.resources.some(isGate);
  if (isQuick || !hasGate) await deleteMarkers(session);
  if (!hasGate) await passGate(session, label, false);
  if (!isQuick) return true;

  // Releases and cloud resources are left for a `destroy` with checkpoints. `--exclude` also spares their dependencies.
  const recorded = state.resources.filter(needsCheckpoint);
  const spared = recorded.length > 0 ? [...recorded, state.stash(PIN) ?? []].flat() : [];
  await session.operate(["destroy", ...spared.flatMap(({ urn }) => ["--exclude", urn])], { checkpoints: false });
  return spared.length > 0;
}
