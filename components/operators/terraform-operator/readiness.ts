// Decides whether a run on terraform-operator is ready. Its status gives no cause of failure; the Job's log does.
import { describeObject } from "../../core/plan/names";
import type { Subject, Verdict } from "../../core/plugins/hooks";
import type { ClusterView, Live } from "../../core/plugins/live";
import { conditionOf, inWords, isBehind, READY, UNOBSERVED } from "../../kube/readiness/verdict";

export type OperatorRun = Live<
  { dependsOn?: { name: string; namespace?: string }[]; retryLimit?: number; backend?: string; workspace?: string },
  { runStatus?: string; currentRunId?: string }
>;

export async function judgeOperatorRun(subject: Subject<OperatorRun>): Promise<Verdict> {
  const { ref, live: run, cluster, command } = subject;
  const { runStatus, currentRunId } = run.status ?? {};
  if (!runStatus || isBehind(run)) return UNOBSERVED;
  if (runStatus === "Completed") return READY;
  if (runStatus === "WaitingForDependency") return onDependencies(subject);

  // Read the Job too: the operator polls it rarely, and records `Failed` after one failed pod even if a retry follows.
  const name = `${ref.name}-${currentRunId}`;
  const job = await cluster.get({ apiVersion: "batch/v1", kind: "Job", namespace: ref.namespace, name });
  const [failed, complete] = ["Failed", "Complete"].map((type) => job && conditionOf(job, type));
  if (runStatus === "Failed" && complete?.status === "True") return READY;
  if (failed?.status !== "True") {
    const next = `follow \`${command("logs")} --follow\``;
    if (runStatus !== "Failed") return { state: "waiting", cause: "its Job has not finished", next };
    if (job && run.spec?.retryLimit) return { state: "waiting", cause: "its Job failed, and is retrying", next };
  }
  const next = `mend the cause; then run \`pulumi up\`, or \`${command("retry")}\` if the config stays as it is`;
  if (!job) return { state: "failed", cause: "it failed, and its Job is gone or could not be made", next };
  const cause = failed?.reason === "DeadlineExceeded" ? `its Job failed: ${inWords(failed)}` : "its Job failed";
  return { state: "failed", cause, next, log: await lastPodOf(job, cluster) };
}

async function lastPodOf({ metadata }: Live, cluster: ClusterView): Promise<Verdict["log"]> {
  const { uid, namespace = "" } = metadata;
  const pod = (await cluster.list({ apiVersion: "v1", kind: "Pod", namespace }))
    .map((pod) => pod.metadata)
    .filter(({ ownerReferences }) => ownerReferences?.some((owner) => owner.uid === uid))
    .sort((a, b) => (a.creationTimestamp ?? "").localeCompare(b.creationTimestamp ?? ""))
    .at(-1);
  return pod && { namespace, pod: pod.name, container: "terraform" };
}

/** Fails if a dependency has failed. That run stays failed until someone acts, and the operator would wait for ever. */
async function onDependencies({ ref, live, cluster }: Subject<OperatorRun>): Promise<Verdict> {
  for (const { name, namespace = ref.namespace } of live.spec?.dependsOn ?? []) {
    const otherRef = { ...ref, name, namespace };
    const other = await cluster.get<OperatorRun>(otherRef);
    if (other?.status?.runStatus !== "Failed" || isBehind(other)) continue;
    const cause = `it waits for ${describeObject(otherRef)}, which its operator has recorded as Failed`;
    return { state: "failed", cause, next: "run `slipway retry` on that run" };
  }
  return { state: "waiting", cause: "it waits for another run" };
}
