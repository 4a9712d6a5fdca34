// Removes what a stack deployed. The program does not run for that, so the checks that it would make are here.
import { ConfigError } from "../../components/core/config/problems";
import { GUARD, stackLabel } from "../../components/core/plan/names";
import { PIN } from "../../components/kube/pinned";
import { MANY } from "./passes";
import type { Probe } from "./probe";
import { probeStoredCluster, refresh, requireStoredCluster } from "./same-cluster";
import { checkNames, inSession, shortName, type Session } from "./session";
import { isGate, isRelease, nameIn, needsRecord, objectOf, ownedObjectOf } from "./state";
import type { Result, StackOptions } from "./types";
import { strays } from "./unrecorded";

/** A stack that does not exist is destroyed already. */
export async function destroyStack(options: StackOptions): Promise<Result> {
  checkNames(options);
  const label = stackLabel({ project: options.project, stack: shortName(options.stack) });
  return inSession(options, async (session) => {
    if (!(await session.read())) return {};
    await requireStoredCluster(session);
    requireGuard(session);
    if (session.state.mayBeStale) await requireOwnObjects(session, label);
    // Helm fails to uninstall a release that is gone.
    if (session.state.pending.some(({ type, resource }) => type === "deleting" && isRelease(resource)))
      await refresh(session);
    // Pulumi refuses a protected stack, at its first step.
    const isLeft = session.state.isProtected || (await destroyPlain(session, label));
    if (isLeft) await session.operate(["destroy"]);
    return {};
  });
}

/** The guard is made last, so a deployment that stopped early may have left protected resources without it. */
function requireGuard({ state }: Session): void {
  if (state.stash(GUARD)?.protect) return;
  const problems = state.resources
    .filter(({ protect }) => protect)
    .map(({ urn }) => ({ path: "", message: `${nameIn(urn)} is protected; deploy with \`protect: false\` first` }));
  if (problems.length > 0) throw new ConfigError(problems);
}

/** Pulumi deletes by name, and another may have taken the name of what an interrupted `destroy` deleted. */
async function requireOwnObjects(session: Session, label: string): Promise<void> {
  const stored = session.state.resources.flatMap((resource) => {
    const ref = ownedObjectOf(resource);
    return ref ? [{ ...ref, urn: resource.urn }] : [];
  });
  await ask(session, { label, stored });
}

async function ask(session: Session, errand: Probe["errand"]): Promise<void> {
  const answer = await probeStoredCluster(session, errand);
  if (answer && "problems" in answer) throw new ConfigError(answer.problems);
}

/** Deletes the strays, and plain objects without checkpoints if they are many. False if that leaves nothing. */
async function destroyPlain(session: Session, label: string): Promise<boolean> {
  const { state } = session;
  const objects = strays(state);
  const plain = state.resources.filter((resource) => objectOf(resource));
  const isQuick = plain.length >= MANY && (await session.rewritesState());
  if (objects.length === 0 && !isQuick) return true;

  // This meets the lock of any other run. It also tells a later `deploy` that the state may list what is gone.
  const first = [...state.resources.filter(isGate), state.stash(GUARD) ?? []].flat();
  if (first.length > 0) await session.operate(["destroy", ...first.flatMap(({ urn }) => ["--target", urn])]);
  if (objects.length > 0) await ask(session, { label, strays: objects });
  if (!isQuick) return true;

  // Pulumi also spares all that these depend on.
  const recorded = state.resources.filter(needsRecord);
  const spared = recorded.length > 0 ? [...recorded, state.stash(PIN) ?? []].flat() : [];
  await session.operate(["destroy", ...spared.flatMap(({ urn }) => ["--exclude", urn])], { isRecorded: false });
  return spared.length > 0;
}
