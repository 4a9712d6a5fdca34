// Readiness of Kubernetes' own kinds. A rollout is complete when `kubectl rollout status` says so.
import type { Verdict } from "../../core/plugins/hooks";
import type { Live } from "../../core/plugins/live";
import { conditionOf, failedWhen, READY, UNOBSERVED } from "./verdict";

type Counts = Partial<Record<string, number>>;

interface Strategy {
  updateStrategy?: { type?: string; rollingUpdate?: { partition?: number } };
}

export type StatefulSet = Live<
  Strategy & { replicas?: number; podManagementPolicy?: string },
  { readyReplicas?: number; updatedReplicas?: number; currentRevision?: string; updateRevision?: string }
>;

const waiting = (cause: string): Verdict => ({ state: "waiting", cause });

function pods(wanted: number, have: number | undefined, what: string): Verdict | undefined {
  return (have ?? 0) < wanted ? waiting(`${have ?? 0} of ${wanted} pods are ${what}`) : undefined;
}

function deployment(live: Live<{ replicas?: number; paused?: boolean }, Counts>): Verdict {
  const { replicas: wanted = 1, paused } = live.spec ?? {};
  const { replicas = 0, updatedReplicas = 0, availableReplicas } = live.status ?? {};
  // Old pods count as available while the new ones crash.
  const unfinished =
    pods(wanted, availableReplicas, "ready") ??
    pods(wanted, updatedReplicas, "updated") ??
    (replicas > updatedReplicas ? waiting("old pods still run") : undefined);
  if (!unfinished) return READY;
  if (paused) return { ...unfinished, next: "resume it, as it is paused" };
  const failure = failedWhen(live, "ReplicaFailure") ?? failedWhen(live, "Progressing", "False");
  return failure ? { ...failure, grace: 20 } : unfinished;
}

function statefulSet({ spec = {}, status = {} }: StatefulSet): Verdict {
  if (status.observedGeneration === undefined) return UNOBSERVED;
  const { replicas = 1, updateStrategy } = spec;
  const unready = pods(replicas, status.readyReplicas, "ready");
  if (unready || updateStrategy?.type === "OnDelete") return unready ?? READY;
  const partition = updateStrategy?.rollingUpdate?.partition;
  const behind = pods(replicas - (partition ?? 0), status.updatedReplicas, "updated");
  const isRolling = partition === undefined && status.updateRevision !== status.currentRevision;
  return behind ?? (isRolling ? waiting("its rollout has not ended") : READY);
}

function daemonSet({ spec, status }: Live<Strategy, Counts>): Verdict {
  if (status?.observedGeneration === undefined) return UNOBSERVED;
  const { desiredNumberScheduled: wanted = 0, numberAvailable, updatedNumberScheduled } = status;
  const behind =
    spec?.updateStrategy?.type === "OnDelete" ? undefined : pods(wanted, updatedNumberScheduled, "updated");
  return pods(wanted, numberAvailable, "ready") ?? behind ?? READY;
}

function job(live: Live<{ suspend?: boolean }>): Verdict {
  if (conditionOf(live, "Complete")?.status === "True" || live.spec?.suspend) return READY;
  return failedWhen(live, "Failed") ?? failedWhen(live, "FailureTarget") ?? waiting("it has not finished");
}

function pod(live: Live<object, { phase?: string }>): Verdict {
  const { phase = "Pending" } = live.status ?? {};
  if (phase === "Succeeded" || conditionOf(live, "Ready")?.status === "True") return READY;
  return { state: phase === "Failed" ? "failed" : "waiting", cause: `it is ${phase}, and not ready` };
}

function claim({ status }: Live<object, { phase?: string }>): Verdict {
  if (status?.phase === "Bound") return READY;
  return { state: status?.phase === "Lost" ? "failed" : "waiting", cause: "it has no volume" };
}

function addressed({ status }: Live<object, { loadBalancer?: { ingress?: unknown[] } }>): Verdict {
  return status?.loadBalancer?.ingress?.length ? READY : waiting("it has no address yet");
}

function service(live: Live<{ type?: string; externalIPs?: string[] }>): Verdict {
  return live.spec?.type === "LoadBalancer" && !live.spec.externalIPs?.length ? addressed(live) : READY;
}

/** By `Kind.group`. */
export const BUILT_IN = new Map<string, (live: Live) => Verdict>(
  Object.entries({
    "Deployment.apps": deployment,
    "StatefulSet.apps": statefulSet,
    "DaemonSet.apps": daemonSet,
    "Job.batch": job,
    "Pod.": pod,
    "PersistentVolumeClaim.": claim,
    "Ingress.networking.k8s.io": addressed,
    "Service.": service,
  }) as [string, (live: Live) => Verdict][],
);

/** The kinds that run no pods, so that no crash loop can be waiting for them. */
export const PASSIVE = new Set(["PersistentVolumeClaim.", "Ingress.networking.k8s.io", "Service."]);
