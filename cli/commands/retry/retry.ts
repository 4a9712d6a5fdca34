// Makes the controller plan or run a Terraform run again. Both controllers do so for a new generation of the spec, so a
// retry changes a field that has no effect and that Slipway never sets. The next `up` then sees no difference.
import { setTimeout as sleep } from "node:timers/promises";
import { catalog } from "../../../components/catalog";
import { STACK_LABEL } from "../../../components/core/plan/names";
import type { ObjectRef } from "../../../components/core/plan/types";
import type { Subject } from "../../../components/core/plugins/hooks";
import type { Live } from "../../../components/core/plugins/live";
import type { ClusterApi } from "../../../components/kube/api";
import { examine } from "../../../components/kube/readiness/examine";
import { explain, type Explained } from "../../../components/kube/readiness/explain";
import { Snapshot } from "../../../components/kube/readiness/snapshot";
import { conditionOf, isBehind } from "../../../components/kube/readiness/verdict";
import { REQUESTED_AT, type Source } from "../../../components/operators/flux/readiness";
import type { OperatorRun } from "../../../components/operators/terraform-operator/readiness";
import {
  approvalOf,
  isPlanOutdated,
  isTofuRun,
  sourceRefOf,
  type TofuRun,
} from "../../../components/operators/tofu-controller/readiness";
import { ownRun, redactorOfRun } from "../../terraform-run";
import { lockIn, whyHeld, type Lock } from "./lock";

export interface RetryOptions {
  label: string;
  /** Break a state lock that a dead runner has left. */
  unlock: boolean;
  /** Ends the wait, but not the run. */
  signal: AbortSignal;
  command: Subject["command"];
  onProgress(text: string): void;
}

export interface Retried extends Omit<Explained, "state" | "object"> {
  /** `waiting` means that the run needs a person, as for an approval. `unknown` means that the wait was aborted. */
  state: Explained["state"];
  /** The id of the lock that was broken. */
  unlocked?: string;
}

const POLL_MS = 500;
const QUERY = { fieldManager: "slipway-retry" };
const LOCK_INFO = "app.terraform.io/lock-info";

const refused = (cause: string): Retried => ({ state: "failed", cause });

export async function retry(api: ClusterApi, ref: ObjectRef, options: RetryOptions): Promise<Retried> {
  const run = await ownRun<Live>(api, ref, options.label);
  if (typeof run === "string") return refused(run);
  const attempt = new Attempt(api, ref, options);
  const result = await (isTofuRun(ref) ? attempt.onTofuController(run) : attempt.onOperator(run));
  const hide = await redactorOfRun(api, ref);
  return { ...result, cause: result.cause && hide(result.cause), lines: result.lines?.map(hide) };
}

class Attempt {
  constructor(
    private readonly api: ClusterApi,
    private readonly ref: ObjectRef,
    private readonly options: RetryOptions,
  ) {}

  async onTofuController(run: TofuRun): Promise<Retried> {
    const { name } = this.ref;
    const { label, unlock, command } = this.options;
    if (run.spec?.suspend) return refused("it is suspended; unset `spec.suspend`");
    if (approvalOf(run) !== undefined)
      return refused(`it has an approval, which would cover the new plan too; \`${command("approve")}\` removes it`);

    const now = new Date().toISOString();
    const source = await this.api.get<Source>(sourceRefOf(run));
    if (source?.metadata.labels?.[STACK_LABEL] === label) await this.refetch(sourceRefOf(run), source, now);
    await this.patch({ runnerPodTemplate: { metadata: { annotations: { "slipway/retried-at": now } } } });

    // The lock in the status may be stale, so wait until this attempt fails on it.
    const isLocked = (live: TofuRun): boolean =>
      !isBehind(live) && Boolean(live.status?.lock?.pending) && conditionOf(live, "Ready")?.status === "False";
    const locked = unlock ? await this.until(isLocked) : await this.until();
    if (!("metadata" in locked)) return locked;

    const id = locked.status?.lock?.pending;
    const lock = { ...lockIn(conditionOf(locked, "Ready")?.message ?? ""), ID: id };
    const runner = `${name}-tf-runner`;
    // With `podSubdomains`, the host name is the run's.
    const hosts = [runner.slice(0, 63).replace(/-+$/, ""), name];
    const held = await whyHeld(this.api, this.ref, lock, (host) => (hosts.includes(host) ? runner : undefined));
    if (held) return refused(held);

    this.options.onProgress(`Breaking the lock ${id}, whose runner is gone.`);
    let ended: Retried | TofuRun;
    try {
      // The controller breaks no lock but the one with this id.
      await this.patch({ tfstate: { forceUnlock: "yes", lockIdentifier: id } });
      ended = await this.until((live) => live.status?.lock?.pending !== id);
    } finally {
      await this.patch({ tfstate: { forceUnlock: null, lockIdentifier: null } });
    }
    return "metadata" in ended ? { ...(await this.until()), unlocked: id } : ended;
  }

  async onOperator(run: OperatorRun): Promise<Retried> {
    const { name, namespace } = this.ref;
    // A new run would delete the Job of this one.
    const pods = await this.api.listWhole<Live<object, { phase?: string }>>(
      { apiVersion: "v1", kind: "Pod", namespace },
      { labelSelector: `terraformRunName=${name}` },
    );
    const alive = pods.find(({ status }) => status?.phase === "Running");
    if (alive) return refused(`its runner, the pod ${alive.metadata.name}, is still running; let it finish`);

    const released = this.options.unlock ? await this.releaseLease(run) : {};
    if (released.refusal) return refused(released.refusal);
    // An empty list means the same as a missing one, so toggling between them changes only the generation.
    const spec = run.spec as Partial<Record<string, unknown[]>>;
    const key = ["outputs", "variableFiles", "dependsOn"].find((one) => !spec[one]?.length);
    if (!key) return refused("no field of its spec is free to change; change an `env` value, and run `pulumi up`");
    await this.patch({ [key]: spec[key] ? null : [] });
    return { ...(await this.until()), unlocked: released.id };
  }

  /** Releases the default backend's lock, which is a Lease, as Terraform would. terraform-operator cannot do that. */
  private async releaseLease({ spec }: OperatorRun): Promise<{ id?: string; refusal?: string }> {
    const { name, namespace } = this.ref;
    if (spec?.backend) {
      const fix = `run \`terraform force-unlock ID\` on that backend, with the id that \`${this.options.command("logs")}\` shows`;
      return { refusal: `terraform-operator cannot break a lock in a backend outside the cluster; ${fix}` };
    }
    const leaseName = `lock-tfstate-${spec?.workspace || "default"}-${name}`;
    const ref = { apiVersion: "coordination.k8s.io/v1", kind: "Lease", namespace, name: leaseName };
    const lease = await this.api.get<Live<{ holderIdentity?: string }>>(ref);
    const id = lease?.spec?.holderIdentity;
    if (!id) return {};

    const lock = { ...(JSON.parse(lease.metadata.annotations?.[LOCK_INFO] ?? "{}") as Lock), ID: id };
    // A Job is named NAME-xxxxxx and its pod NAME-xxxxxx-yyyyy, shortened if needed to 63 characters.
    const isRunner = (host: string): boolean =>
      host.startsWith(`${name}-`) &&
      (host.length === 63 || /^[a-z0-9]{6}-[a-z0-9]{5}$/.test(host.slice(name.length + 1)));
    const held = await whyHeld(this.api, this.ref, lock, (host) => (isRunner(host) ? host : undefined));
    if (held) return { refusal: held };
    this.options.onProgress(`Breaking the lock ${id}, whose runner is gone.`);
    const metadata = { resourceVersion: lease.metadata.resourceVersion, annotations: { [LOCK_INFO]: null } };
    await this.api.patch(ref, "merge-patch+json", { metadata, spec: { holderIdentity: null } }, QUERY);
    return { id };
  }

  /** Makes Flux fetch the source now, as it may be in a long backoff. Then restores the annotation that `up` set. */
  private async refetch(ref: ObjectRef, source: Source, now: string): Promise<void> {
    const request = (value: string | null): Promise<unknown> =>
      this.api.patch(ref, "merge-patch+json", { metadata: { annotations: { [REQUESTED_AT]: value } } }, QUERY);
    const isDone = (live?: Source): boolean =>
      !live || live.spec?.suspend === true || live.status?.lastHandledReconcileAt === now;
    await request(now);
    try {
      while (!this.options.signal.aborted && !isDone(await this.api.get<Source>(ref))) await sleep(POLL_MS);
    } finally {
      await request(source.metadata.annotations?.[REQUESTED_AT] ?? null);
    }
  }

  private async patch(spec: object): Promise<void> {
    await this.api.patch(this.ref, "merge-patch+json", { spec }, QUERY);
  }

  /** Waits for the run's outcome. Returns the live run instead as soon as `stops` is true for it. */
  private until(): Promise<Retried>;
  private until(stops: (live: TofuRun) => boolean): Promise<Retried | TofuRun>;
  private async until(stops?: (live: TofuRun) => boolean): Promise<Retried | TofuRun> {
    const { signal, command, onProgress } = this.options;
    let [said, failedAt]: [string?, number?] = [];
    for (; !signal.aborted; await sleep(POLL_MS)) {
      const cluster = new Snapshot(this.api);
      const live = await cluster.get<TofuRun>(this.ref);
      const finding = await examine(cluster, this.ref, { command, hooks: catalog.hooksFor() });
      if (!live || !finding) return refused("it was deleted meanwhile; run `pulumi up`");
      if (stops?.(live)) return live;

      failedAt = finding.state === "failed" ? (failedAt ?? Date.now()) : undefined;
      const hasFailed = failedAt !== undefined && Date.now() - failedAt >= (finding.grace ?? 0) * 1000;
      const isOver = finding.state === "ready" || hasFailed || (finding.state === "waiting" && needsPerson(live));
      if (!isOver && finding.cause === said) continue;
      const { object, ...explained } = await explain(cluster, finding);
      if (isOver) return explained;
      said = finding.cause;
      onProgress(`Waiting: ${(await redactorOfRun(this.api, this.ref))(explained.cause ?? "")}`);
    }
    return { state: "unknown", cause: "it has not finished yet, and goes on", next: "see `slipway status`" };
  }
}

/** Whether the run has a plan that awaits approval, or has found drift that it is not allowed to repair. */
function needsPerson(run: TofuRun): boolean {
  const { spec, status } = run;
  if (isBehind(run) || spec?.approvePlan === "auto") return false;
  if (spec?.approvePlan === "disable") return conditionOf(run, "Ready")?.reason === "DriftDetected";
  return Boolean(status?.plan?.pending) && !isPlanOutdated(run);
}
