// Removes what a stack deployed. `pulumi destroy` does not run the program, so the program's checks are repeated here.
import { ConfigError } from "../../components/core/config/problems";
import { GUARD, stackLabel } from "../../components/core/plan/names";
import { PIN } from "../../components/kube/pinned";
import { BULK_THRESHOLD } from "./passes";
import type { Probe } from "./probe";
import { probeStoredCluster, refresh, requireStoredCluster } from "./same-cluster";
import { checkNames, inSession, shortName, type Session } from "./session";
import { isGate, isRelease, nameIn, needsCheckpoint, objectOf, ownedObjectOf } from "./state";
import type { Result, StackOptions } from "./types";
import { findOrphans } from "./orphans";

/** Destroying a stack that does not exist succeeds and does nothing. */
export async function destroyStack(options: StackOptions): Promise<Result> {
  checkNames(options);
  const label = stackLabel({ project: options.project, stack: shortName(options.stack) });
  return inSession(options, async (session) => {
    if (!(await session.read())) return {};
    await requireStoredCluster(session);
    requireGuard(session);
    if (session.state.mayBeStale) await requireOwnObjects(session, label);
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

/**
 * Refuses if an object in the state now belongs to someone else. Pulumi deletes by name, and another stack may have
 * reused the name of an object that an interrupted `destroy` deleted.
 */
async function requireOwnObjects(session: Session, label: string): Promise<void> {
  const stored = session.state.resources.flatMap((resource) => {
    const ref = ownedObjectOf(resource);
    return ref ? [{ ...ref, urn: resource.urn }] : [];
  });
  await runActions(session, { label, stored });
}

async function runActions(session: Session, actions: Probe["actions"]): Promise<void> {
  const answer = await probeStoredCluster(session, actions);
  if (answer && "problems" in answer) throw new ConfigError(answer.problems);
}

/**
 * Prunes the orphans of a killed run. If the stack has many Kubernetes objects, also deletes those without checkpoints,
 * which is quicker. Returns whether anything is left for an ordinary `destroy`.
 */
async function deleteObjects(session: Session, label: string): Promise<boolean> {
  const { state } = session;
  const objects = findOrphans(state);
  const plain = state.resources.filter((resource) => objectOf(resource));
  const isQuick = plain.length >= BULK_THRESHOLD && (await session.rewritesState());
  if (objects.length === 0 && !isQuick) return true;

  // Deleting the gate and the guard first fails if another run holds the lock. If this run is then killed, the next
  // `deploy` sees that the guard is gone and refreshes.
  const first = [...state.resources.filter(isGate), state.stash(GUARD) ?? []].flat();
  if (first.length > 0) await session.operate(["destroy", ...first.flatMap(({ urn }) => ["--target", urn])]);
  if (objects.length > 0) await runActions(session, { label, orphans: objects });
  if (!isQuick) return true;

  // Releases and cloud resources are left for a `destroy` with checkpoints. `--exclude` also spares their dependencies.
  const recorded = state.resources.filter(needsCheckpoint);
  const spared = recorded.length > 0 ? [...recorded, state.stash(PIN) ?? []].flat() : [];
  await session.operate(["destroy", ...spared.flatMap(({ urn }) => ["--exclude", urn])], { checkpoints: false });
  return spared.length > 0;
}
