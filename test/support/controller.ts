// Stands in for operators, which cannot run without nodes: it sets each kind's status and holds its finalizer.
import { setTimeout as sleep } from "node:timers/promises";
import type { TestCluster } from "./cluster";

export interface Rule {
  apiVersion: string;
  kind: string;
  finalizer?: string;
  /** What must exist for it to become ready, and for its finalizer to be released: `[apiVersion, kind, "namespace/name"]`. */
  needs?(object): [string, string, string][];
  /** Called once for each generation. Gives the status. Default: the condition `Ready`. */
  reconcile?(object, cluster: TestCluster);
  /** In place of all the above: called at each pass, for a stand-in that keeps its own time, status and finalizers. */
  sync?(object, cluster: TestCluster, controller: StandInController);
}

export const readyStatus = ({ metadata: { generation } }) => ({
  observedGeneration: generation,
  conditions: [
    {
      type: "Ready",
      status: "True",
      reason: "StandIn",
      message: "ready",
      observedGeneration: generation,
      lastTransitionTime: new Date().toISOString(),
    },
  ],
});

/** Long enough for an `up` that does not wait to move on first. */
const DELAY_MS = 700;

export class StandInController {
  /** `seen`, `ready`, `deleting` and `released`, each followed by `Kind namespace/name`, in order. */
  readonly events: string[] = [];
  /** What was missing when an object needed it. A correct order leaves this empty. */
  readonly faults = new Set<string>();
  private readonly since = new Map<string, number>();
  private readonly done = new Set<string>();
  private loop?: Promise<void>;
  private stopped = false;

  constructor(
    private readonly cluster: TestCluster,
    private readonly rules: Rule[],
  ) {}

  start() {
    this.stopped = false;
    this.loop = (async () => {
      while (!this.stopped) {
        for (const rule of this.rules) {
          for (const object of await this.cluster.list(rule.apiVersion, rule.kind)) await this.visit(rule, object);
        }
        await sleep(250);
      }
    })().catch((error) => void this.faults.add(String(error)));
    return this;
  }

  async stop() {
    this.stopped = true;
    await this.loop;
  }

  private async visit(rule: Rule, object) {
    if (rule.sync) return rule.sync(object, this.cluster, this);
    const { name, namespace, uid, generation, deletionTimestamp, resourceVersion, finalizers = [] } = object.metadata;
    const label = `${rule.kind} ${namespace ? `${namespace}/` : ""}${name}`;
    const task = `${uid} ${deletionTimestamp ? "deleting" : generation}`;
    if (this.done.has(task)) return;
    const path = `${await this.cluster.pathOf(rule.apiVersion, rule.kind, namespace)}/${name}`;
    const setFinalizers = (list) =>
      this.cluster.api("PATCH", path, { metadata: { resourceVersion, finalizers: list } });

    if (!deletionTimestamp && rule.finalizer && !finalizers.includes(rule.finalizer))
      return setFinalizers([...finalizers, rule.finalizer]);
    if (!this.since.has(task)) {
      this.since.set(task, Date.now());
      this.events.push(`${deletionTimestamp ? "deleting" : "seen"} ${label}`);
    }
    if (Date.now() - this.since.get(task) < DELAY_MS) return;
    for (const need of rule.needs?.(object) ?? []) {
      if (!(await this.cluster.get(...need))) return this.faults.add(`${label} needs ${need[1]} ${need[2]}`);
    }

    if (deletionTimestamp) {
      if (!(await setFinalizers(finalizers.filter((one) => one !== rule.finalizer)))) return;
    } else {
      await this.cluster.api("PATCH", `${path}/status`, {
        status: await (rule.reconcile ?? readyStatus)(object, this.cluster),
      });
    }
    this.done.add(task);
    this.events.push(`${deletionTimestamp ? "released" : "ready"} ${label}`);
  }
}

/** Makes each Deployment look rolled out, to Pulumi and to Helm. */
export const deployments: Rule = {
  apiVersion: "apps/v1",
  kind: "Deployment",
  async reconcile({ metadata: { name, namespace, uid, generation, annotations }, spec }, cluster) {
    const base = `/apis/apps/v1/namespaces/${namespace}`;
    const REVISION = "deployment.kubernetes.io/revision";
    const owned = (await cluster.list("apps/v1", "ReplicaSet", namespace)).filter(
      (set) => set.metadata.ownerReferences?.[0].uid === uid,
    );
    const current = owned.find((set) => JSON.stringify(set.spec.template) === JSON.stringify(spec.template));
    const revision = current?.metadata.annotations[REVISION] ?? String(Number(annotations?.[REVISION] ?? 0) + 1);
    const counts = { replicas: spec.replicas, readyReplicas: spec.replicas, availableReplicas: spec.replicas };
    if (!current) {
      for (const old of owned) await cluster.api("DELETE", `${base}/replicasets/${old.metadata.name}`);
      const ownerReferences = [{ apiVersion: "apps/v1", kind: "Deployment", name, uid, controller: true }];
      const labels = Object.fromEntries(
        Object.entries(spec.template.metadata.labels).filter(([key]) => key !== "slipway/stack"),
      );
      const metadata = { name: `${name}-${revision}`, labels, annotations: { [REVISION]: revision }, ownerReferences };
      await cluster.api("POST", `${base}/replicasets`, {
        metadata,
        spec: { replicas: spec.replicas, selector: spec.selector, template: spec.template },
      });
    }
    await cluster.api("PATCH", `${base}/replicasets/${name}-${revision}/status`, {
      status: { ...counts, observedGeneration: 1 },
    });
    const conditions = [
      { type: "Available", status: "True", reason: "MinimumReplicasAvailable" },
      { type: "Progressing", status: "True", reason: "NewReplicaSetAvailable" },
    ];
    // Through `status`, as the real controller does, so that the generation stays.
    await cluster.api("PATCH", `${base}/deployments/${name}/status`, {
      metadata: { annotations: { [REVISION]: revision } },
    });
    return { ...counts, updatedReplicas: spec.replicas, observedGeneration: generation, conditions };
  },
};

/** Runs a controller for the length of the `describe` that calls it. Call it after `useCluster`. */
export function useController(cluster: TestCluster, rules: Rule[]) {
  const controller = new StandInController(cluster, rules);
  before(() => void controller.start());
  cluster.beforeDown.push(() => controller.stop());
  return controller;
}
