// Stands in for tofu-controller 0.16.5, with shorter pauses. It has the same passes, and writes the same status at the
// same points of each. It makes no runner pod.
import { setTimeout as sleep } from "node:timers/promises";
import { gzipSync } from "node:zlib";
import type { Cloud } from "./cloud";
import { SOURCES } from "./flux-sources";
import { pathOf, STEP_MS, TOFU, TofuObject } from "./tofu-object";

export { TOFU };

const FINALIZER = "finalizers.tf.contrib.fluxcd.io";
const HOLDS = "tf.dependency.of.";
const RETRY_MS = 2000;

/** `needs` are further objects without which no run works. */
export function tofuController(cloud: Cloud, needs = []) {
  const queue = new Map();
  let pause;
  return {
    apiVersion: TOFU,
    kind: "Terraform",
    /** Stands for the end of a run's `interval`. */
    wake: (name) => void (queue.get(name).due = 0),
    /** Writes no status while `work` runs, as if each step took that long. */
    paused: (work) => (pause = work()),
    async sync(run, cluster, controller) {
      const { name, namespace, uid, generation, annotations, deletionTimestamp } = run.metadata;
      const { kind, name: sourceName, namespace: home = namespace } = run.spec.sourceRef;
      if (queue.get(name)?.busy) return;
      const source = await cluster.get(SOURCES, kind, `${home}/${sourceName}`);
      const request = annotations?.["reconcile.fluxcd.io/requestedAt"];
      const trigger = [uid, generation, request, source?.status?.artifact?.revision, deletionTimestamp].join();
      if (queue.get(name)?.trigger === trigger && Date.now() < queue.get(name).due) return;

      const entry = { trigger, busy: true, due: Infinity };
      queue.set(name, entry);
      const ended = new Pass(cluster, controller, cloud, needs, () => pause?.catch(() => {}))
        .run(run.metadata, source)
        .then((again) => again && (entry.due = Date.now() + RETRY_MS))
        .catch((error) => controller.faults.add(String(error)))
        .finally(() => (entry.busy = false));
      cluster.beforeDown.push(() => ended);
    },
  };
}

class Pass extends TofuObject {
  constructor(
    cluster,
    controller,
    private readonly cloud: Cloud,
    private readonly needs,
    pause,
  ) {
    super(cluster, controller, pause);
  }

  /** True if it is to be tried again. */
  async run(metadata, source) {
    this.object = await this.cluster.api("GET", pathOf(metadata));
    if (!this.object || this.object.spec.suspend) return false;
    if (this.object.metadata.generation !== metadata.generation) return true;
    if (!metadata.deletionTimestamp) await this.setFinalizer(metadata, FINALIZER, true);
    this.status = { conditions: [], plan: {}, lock: {}, ...this.object.status };
    this.revision = source?.status?.artifact?.revision;
    this.note(metadata.deletionTimestamp ? "deleting" : "seen");
    // The old `Ready` stands for a while.
    await sleep(STEP_MS);
    const again = await this.reconcile(source);
    this.status.lastHandledReconcileAt = metadata.annotations?.["reconcile.fluxcd.io/requestedAt"];
    await this.save(0);
    return again;
  }

  private async reconcile(source) {
    const { status, revision } = this;
    const { metadata, spec } = this.object;
    if (metadata.deletionTimestamp && metadata.finalizers.some((one) => one.startsWith(HOLDS))) return true;
    if (!revision) {
      if (metadata.deletionTimestamp) this.controller.faults.add(`${metadata.name} needs its source's artifact`);
      this.set("Ready", "False", "ArtifactFailed", source ? "Source is not ready, artifact not found" : "not found");
      return true;
    }
    if (metadata.deletionTimestamp) return this.finalize();
    for (const other of spec.dependsOn ?? []) {
      const live = await this.setFinalizer(other, HOLDS + metadata.name, true);
      const isReady = live?.status?.conditions?.some(({ type, status }) => type === "Ready" && status === "True");
      if (isReady && live.status.observedGeneration === live.metadata.generation) continue;
      this.report("False", "DependencyNotReady", `dependency '${other.namespace}/${other.name}' is not ready`);
      return true;
    }

    if (this.get("Ready")?.status !== "Unknown")
      this.set("Ready", "Unknown", "Progressing", "Reconciliation in progress");
    const isNewRevision = revision !== status.lastAttemptedRevision;
    if (isNewRevision || metadata.generation !== status.observedGeneration) this.resetRetries();
    if (!this.shouldApply() && (isNewRevision || metadata.generation !== status.lastPlannedGeneration))
      status.plan.pending = "";
    if (status.plan.pending && !this.shouldApply()) return false;
    await this.save();
    // This pass has put Unknown over the last error.
    if (status.reconciliationFailures >= spec.remediation?.retries) {
      this.set("Stalled", "True", "RetryLimitReached", "Resource reached maximum number of retries.");
      return false;
    }

    const error = await this.work();
    if (error === undefined) this.resetRetries();
    else status.reconciliationFailures = (status.reconciliationFailures ?? 0) + 1;
    await this.save(0);
    if (error && error !== "DriftDetected") await this.warn("ReconciliationFailed", error);
    if (this.get("Ready").status === "True") this.note("ready");
    return error !== undefined;
  }

  /** Gives the error, if there is one. */
  private async work() {
    const { status, revision, cloud } = this;
    const { metadata, spec } = this.object;
    await this.progress("Initializing");
    if (!(await this.hasAll())) return this.fail("VarsGenerationFailed", "something that it needs is missing");
    const attempt = { name: metadata.name, revision, variables: await this.variables(), destroy: spec.destroy };
    if (spec.tfstate?.forceUnlock === "yes" && spec.tfstate.lockIdentifier === status.lock.pending) {
      if (cloud.locks.get(metadata.name)?.ID !== status.lock.pending) return "failed to unlock state";
      cloud.locks.delete(metadata.name);
      status.lock.pending = "";
    }

    const isPlanned = revision === status.lastPlannedRevision && revision === status.lastAttemptedRevision;
    const isSettled = isPlanned && metadata.generation === status.observedGeneration && !status.plan.pending;
    if (!spec.disableDriftDetection && !spec.destroy && (isSettled || spec.approvePlan === "disable")) {
      const error = this.planError(attempt, "DriftDetectionFailed");
      if (error) return error;
      if (!cloud.plan(attempt)) return this.report("True", "NoDrift", `No drift: ${revision}`);
      const text = `OpenTofu will perform the following actions:\n${JSON.stringify(cloud.plan(attempt), null, 2)}`;
      await this.warn("DriftDetected", `Drift detected.\n${text}`);
      this.report("False", "DriftDetected", text);
      if (spec.approvePlan !== "auto") return "DriftDetected";
      await this.save();
    }
    if (spec.approvePlan === "disable") return undefined;

    // An approved plan is made once more.
    const error = (!status.plan.pending || spec.approvePlan !== "auto") && (await this.plan(attempt));
    if (error) return error;
    if (this.shouldApply()) {
      this.set("Apply", "Unknown", "Progressing", "Apply started");
      await this.progress("Applying");
      const [fault, lastApplied] = [cloud.fault({ ...attempt, step: "apply" }), status.plan.pending];
      status.plan.pending = "";
      if (fault) this.set("Apply", "False", "TerraformAppliedFail", fault);
      if (fault) return this.fail("TFExecApplyFailed", `error running Apply: exit status 1\n\n${fault}`);
      cloud.apply(attempt);
      Object.assign(status, { lastAppliedRevision: revision, plan: { pending: "", lastApplied } });
      this.set("Apply", "True", "TerraformAppliedSucceed", "Applied successfully");
      this.report("Unknown", "TerraformAppliedSucceed", `Applied successfully: ${revision}`);
      await this.save();
    }
    // With older outputs, `Ready` turns True though a plan is pending.
    if (spec.writeOutputsToSecret && status.lastAppliedRevision) {
      if (!spec.destroy && !status.plan.pending) await this.writeOutputs(cloud.outputs(attempt));
      return this.report("True", "TerraformOutputsWritten", `Outputs written: ${revision}`);
    }
    if (!status.plan.pending) this.get("Ready").status = "True";
  }

  private async plan(attempt) {
    const { status, revision } = this;
    const { metadata, spec } = this.object;
    await this.progress("Terraform Planning");
    const error = this.planError(attempt, "TFExecPlanFailed");
    if (error) return error;
    const change = this.cloud.plan(attempt);
    const id = `plan-${revision.replace(/@\w+:(.{10}).*/, "-$1")}`;
    if (spec.storeReadablePlan === "json") {
      const resources = change ? [{ address: "cloud_thing.main", change }] : [];
      const about = { name: `${metadata.name}.json`, workspace: spec.workspace ?? "default" };
      const marks = (prefix) =>
        Object.fromEntries(
          Object.entries(about).map(([key, value]) => [`infra.contrib.fluxcd.io/${prefix}-${key}`, value]),
        );
      await this.putSecret(
        `tfplan-${about.workspace}-${about.name}`,
        { tfplan: gzipSync(JSON.stringify({ resource_changes: resources })) },
        { labels: marks("plan"), annotations: { ...marks("plan-full"), savedPlan: id } },
      );
    }
    Object.assign(status.plan, { pending: change ? id : "", isDestroyPlan: spec.destroy });
    Object.assign(status, { lastPlannedRevision: revision, lastPlannedGeneration: metadata.generation });
    if (change) this.report("Unknown", "TerraformPlannedWithChanges", "Plan generated");
    else this.report("True", "TerraformPlannedNoChanges", `Plan no changes: ${revision}`);
    await this.save(0);
  }

  private planError(attempt, reason) {
    const lock = this.cloud.locks.get(attempt.name);
    const info = lock && Object.entries(lock).map(([key, value]) => `  ${key}:  ${value}\n`);
    const fault = info ? `Lock Info:\n${info.join("")}` : this.cloud.fault({ ...attempt, step: "plan" });
    if (lock || !fault) this.status.lock.pending = lock?.ID ?? "";
    return fault && this.fail(reason, `error running Plan: rpc error: code = Internal desc = ${fault}`);
  }

  private async finalize() {
    const { metadata, spec } = this.object;
    if (!(await this.hasAll())) return true;
    if (spec.destroyResourcesOnDeletion) this.cloud.resources.delete(metadata.name);
    for (const other of spec.dependsOn ?? []) await this.setFinalizer(other, HOLDS + metadata.name, false);
    this.note("released");
    await this.setFinalizer(metadata, FINALIZER, false);
  }

  private async hasAll() {
    const { namespace, name } = this.object.metadata;
    const { serviceAccountName, dependsOn = [], varsFrom = [], fileMappings = [] } = this.object.spec;
    for (const need of [
      ...this.needs,
      ["v1", "ServiceAccount", `${namespace}/${serviceAccountName}`],
      ["rbac.authorization.k8s.io/v1", "RoleBinding", `${namespace}/${serviceAccountName}`],
      ...dependsOn.map((run) => [TOFU, "Terraform", `${run.namespace}/${run.name}`]),
      ...varsFrom.map(({ kind, name }) => ["v1", kind, `${namespace}/${name}`]),
      ...fileMappings.map(({ secretRef }) => ["v1", "Secret", `${namespace}/${secretRef.name}`]),
    ]) {
      if (!(await this.cluster.get(...need))) return void this.controller.faults.add(`${name} needs ${need}`);
    }
    return true;
  }

  private shouldApply() {
    const [approval, pending] = [this.object.spec.approvePlan, this.status.plan.pending];
    return Boolean(approval && pending) && (approval === "auto" || pending.startsWith(approval));
  }
}
