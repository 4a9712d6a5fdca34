// Looks at an object's pods and events for the cause, since its own status often says only that it is not ready yet.
import { kindOf } from "../../core/plan/names";
import type { Subject, Verdict } from "../../core/plugins/hooks";
import type { Live } from "../../core/plugins/live";
import type { StatefulSet } from "./built-in";
import { warningsAbout } from "./events";
import type { OwnedPods } from "./owned-pods";
import { blocked, crashed, settling, type Pod } from "./pod";
import { unlessForbidden } from "./snapshot";
import { conditionOf, inWords, READY, worstOf } from "./verdict";

type Job = Live<{ backoffLimit?: number; completions?: number }, { failed?: number; active?: number }>;
type Claim = Live<{ storageClassName?: string }>;

/** With the default limit, a Job takes over ten minutes to give up, so it counts as failed after three tries. */
const [DEFAULT_BACKOFF_LIMIT, ENOUGH_TRIES] = [6, 3];

/** Warnings that say why a pod or a volume cannot be made. */
const BLOCKING = /^(FailedCreate: .*forbidden|(FailedMount|ProvisioningFailed): .*(not found|non-existent))/;

/** `own` is the verdict from the object's status alone. */
export async function diagnose(
  subject: Subject,
  own: Verdict,
  owned: OwnedPods,
  secretReasons: string[],
): Promise<Verdict> {
  const { ref, cluster } = subject;
  const kind = kindOf(ref);
  if (kind === "PersistentVolumeClaim." && own.state === "waiting" && (await waitsForFirstConsumer(subject)))
    return READY;
  const now = cluster.api.now();
  const fromPods =
    kind === "Job.batch"
      ? ofJob(subject.live, own, owned, now)
      : worstOf([
          ...owned.pods.flatMap((pod) => ofPod(pod, kind, own, now) ?? []),
          ...stuckRollout(subject, owned, now),
        ]);
  if (own.state === "failed") {
    if (kind === "Job.batch") return fromPods;
    // A custom controller's cause is kept. A Deployment and its like only count pods, so the pod's cause is better.
    return /^\w+\.(apps)?$/.test(kind) && fromPods.state !== "ready" ? { ...fromPods, ...asFinal(own) } : own;
  }
  if (fromPods.state === "failed") return fromPods;
  const verdict = fromPods.state === "ready" ? own : fromPods;
  return (verdict.state === "waiting" && (await byWarnings(subject, owned, secretReasons))) || verdict;
}

/** The controller has given up, so the failure no longer waits for other workloads or for another try. */
function asFinal({ grace }: Verdict): Partial<Verdict> & Pick<Verdict, "state"> {
  return { state: "failed", grace, awaitsOthers: false, tries: undefined };
}

function ofPod(pod: Pod, ownerKind: string, own: Verdict, now: number): Verdict | undefined {
  // A pod that has ended is either replaced, or was a one-off run whose result its owner reports.
  if (ownerKind !== "Pod." && /^(Failed|Succeeded)$/.test(pod.status?.phase ?? "")) return undefined;
  return blocked(pod) ?? crashed(pod, now) ?? (own.state === "ready" ? settling(pod, now) : undefined);
}

function ofJob({ spec, status }: Job, own: Verdict, { pods }: OwnedPods, now: number): Verdict {
  const stuck = pods.map(blocked).find(Boolean);
  const crash = pods.map((pod) => crashed(pod, now)).find(Boolean);
  if (!crash || own.state === "ready") return own.state === "waiting" ? (stuck ?? own) : own;
  const { next, log } = crash;
  const cause = crash.cause?.replace("CrashLoopBackOff: ", "");
  if (own.state === "failed") return { state: "failed", cause: `${own.cause}; ${cause}`, next, log };
  if (stuck) return stuck;

  const failed = Math.max(status?.failed ?? 0, crash.tries?.failed ?? 0);
  if (failed > (spec?.backoffLimit ?? DEFAULT_BACKOFF_LIMIT)) return { state: "failed", cause, next, log };
  const expectsFailures = (spec?.backoffLimit ?? 0) > DEFAULT_BACKOFF_LIMIT || (spec?.completions ?? 1) > 1;
  const isRunning = crash.tries?.isRunning === true || pods.some((pod) => isActive(pod) && !crashed(pod, now));
  if (expectsFailures || failed < ENOUGH_TRIES)
    return { state: "waiting", cause: `${cause}, and the Job tries again`, next, log };
  return {
    state: "failed",
    cause: `it has failed ${failed} times; ${cause}`,
    next,
    log,
    awaitsOthers: true,
    tries: { failed, isRunning },
  };
}

const isActive = ({ status }: Pod): boolean => /^(Pending|Running)$/.test(status?.phase ?? "");

/** A StatefulSet that rolls in order replaces a pod only once it is ready, so a broken one blocks it for good. */
function stuckRollout({ ref, live }: Subject<StatefulSet>, { outdated }: OwnedPods, now: number): Verdict[] {
  if (kindOf(ref) !== "StatefulSet.apps" || live.spec?.podManagementPolicy === "Parallel") return [];
  return outdated.flatMap((pod) => {
    const fault = blocked(pod) ?? crashed(pod, now);
    const next = `Kubernetes does not replace a StatefulSet's broken pod; run \`kubectl delete pod ${pod.metadata.name} --namespace ${ref.namespace}\``;
    return fault
      ? [{ ...fault, cause: `its earlier ${fault.cause}`, next, awaitsOthers: false, tries: undefined }]
      : [];
  });
}

async function byWarnings(
  { ref, live, cluster }: Subject,
  { pods }: OwnedPods,
  secretReasons: string[],
): Promise<Verdict | undefined> {
  const unready = pods.filter((pod) => conditionOf(pod, "Ready")?.status !== "True");
  const unstarted = unready.filter((pod) => conditionOf(pod, "PodReadyToStartContainers")?.status === "False");
  // An event stays after its cause is gone, so it counts only while pods are still missing or have not started.
  const about = unready.length === 0 ? [live] : unstarted;
  if (about.length === 0 || !/^\w+\.(apps|batch)?$/.test(kindOf(ref))) return undefined;
  const uids = about.map(({ metadata }) => metadata.uid);
  const [latest] = await warningsAbout(cluster, { uids, secretReasons }, ref.namespace);
  const isRecent = cluster.api.now() - Date.parse(latest?.lastTimestamp ?? "") < 5 * 60_000;
  if (!latest || !isRecent || !BLOCKING.test(inWords(latest))) return undefined;
  return { state: "failed", cause: inWords(latest), grace: 25, awaitsOthers: true };
}

/** Most clouds' storage classes make a volume only once a pod uses the claim. */
async function waitsForFirstConsumer({ live, cluster }: Subject<Claim>): Promise<boolean> {
  const name = live.spec?.storageClassName;
  if (!name) return false;
  const storageClass = cluster.once(`StorageClass ${name}`, async () => {
    const ref = { apiVersion: "storage.k8s.io/v1", kind: "StorageClass", name };
    const found = cluster.get<Live & { volumeBindingMode?: string }>(ref);
    return found.then((one) => one?.volumeBindingMode === "WaitForFirstConsumer", unlessForbidden);
  });
  return (await storageClass) ?? true;
}
