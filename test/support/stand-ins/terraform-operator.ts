// Stands in for kuptan's Terraform Operator 0.1.3, with shorter pauses. It makes a Job for each generation, looks at it
// now and then, and records nothing but its end.
import { randomBytes } from "node:crypto";
import type { Rule } from "../controller";
import type { Cloud } from "./cloud";

export const KUPTAN = "run.terraform-operator.io/v1alpha1";
const FINALIZER = "finalizers.terraform-operator.io";
const [LOOK_MS, JOB_MS] = [500, 700];

/**
 * `needs` gives, for a run's metadata, the objects without which the operator is not there. With `image`, the Job's pod runs on a node, and
 * prints Terraform's error. Without, this plays the Job's controller too.
 */
export function terraformOperator(cloud: Cloud, { needs = undefined, image = undefined } = {}): Rule {
  const [lookedAt, attempts] = [new Map(), new Map()];
  return {
    apiVersion: KUPTAN,
    kind: "Terraform",
    async sync(run, cluster, controller) {
      const { name, namespace, uid, generation, resourceVersion, deletionTimestamp, finalizers = [] } = run.metadata;
      const { spec, status = {} } = run;
      const path = `/apis/${KUPTAN}/namespaces/${namespace}/terraforms/${name}`;
      const jobs = `/apis/batch/v1/namespaces/${namespace}/jobs`;
      const note = (what) => controller.events.push(`${what} Terraform ${namespace}/${name}`);
      const report = (more) =>
        cluster.api("PATCH", `${path}/status`, { status: { currentRunId: "", ...status, ...more } });
      const hold = (list) => cluster.api("PATCH", path, { metadata: { resourceVersion, finalizers: list } });

      if (!deletionTimestamp && !finalizers.includes(FINALIZER)) return hold([...finalizers, FINALIZER]);
      if (Date.now() - (lookedAt.get(uid) ?? 0) < LOOK_MS) return;
      lookedAt.set(uid, Date.now());
      const isStarted = ["Started", "Running"].includes(status.runStatus);
      const isDue = status.runStatus === "WaitingForDependency" || generation > (status.observedGeneration ?? 0);
      if (!deletionTimestamp && !isStarted && !isDue) return;
      for (const need of needs?.(run.metadata) ?? [])
        if (!(await cluster.get(...need))) return controller.faults.add(`${name} needs ${need}`);
      if (deletionTimestamp) return (await hold(finalizers.filter((one) => one !== FINALIZER))) && note("released");

      // A change waits for the Job of the last one.
      if (isStarted) {
        const jobPath = `${jobs}/${name}-${status.currentRunId}`;
        const { attempt, fault, due } = attempts.get(uid);
        if (!image && Date.now() > due) await cluster.api("PATCH", `${jobPath}/status`, { status: ended(fault) });
        const { active, succeeded, failed } = (await cluster.api("GET", jobPath)).status;
        if (active || !(succeeded || failed)) return report({ runStatus: "Running" });
        if (!succeeded) return report({ runStatus: "Failed" });
        cloud.apply(attempt);
        // After a destroy, the old outputs stay.
        if (!spec.destroy) {
          const outputs = Object.entries(cloud.outputs(attempt)).map(([key, value]) => [key, JSON.stringify(value)]);
          const stringData = Object.fromEntries(outputs);
          await cluster.api("PATCH", `/api/v1/namespaces/${namespace}/secrets/${name}-outputs`, { stringData });
        }
        note("ready");
        return report({ runStatus: "Completed" });
      }

      for (const other of spec.dependsOn ?? []) {
        const live = await cluster.get(KUPTAN, "Terraform", `${other.namespace ?? namespace}/${other.name}`);
        if (live?.status?.runStatus !== "Completed" || live.status.observedGeneration !== live.metadata.generation)
          return report({ runStatus: "WaitingForDependency", observedGeneration: generation });
      }
      note("seen");
      const variables = {};
      for (const { key, value, valueFrom: { secretKeyRef: from } = {} } of spec.variables ?? [])
        variables[key] = from ? (await cluster.secret(`${namespace}/${from.name}`))?.[from.key] : value;
      const attempt = { name, revision: spec.module.source, variables, destroy: spec.destroy };
      const lease = await cluster.get(
        "coordination.k8s.io/v1",
        "Lease",
        `${namespace}/lock-tfstate-${spec.workspace ?? "default"}-${name}`,
      );
      const fault = lease?.spec.holderIdentity
        ? "Error: Error acquiring the state lock"
        : cloud.fault({ ...attempt, step: "apply" });
      attempts.set(uid, { attempt, fault, due: Date.now() + JOB_MS });

      const id = randomBytes(3).toString("hex");
      const labels = { terraformRunName: name, terraformRunId: id };
      const script = 'echo "Initializing the backend..."; echo "$FAULT"; test -z "$FAULT"';
      const container = {
        name: "terraform",
        image: image ?? "runner",
        command: ["sh", "-c", script],
        env: [{ name: "FAULT", value: fault }],
      };
      await cluster.api("POST", `/api/v1/namespaces/${namespace}/secrets`, { metadata: { name: `${name}-outputs` } });
      await cluster.api("POST", jobs, {
        metadata: {
          name: `${name}-${id}`,
          labels,
          ownerReferences: [{ apiVersion: KUPTAN, kind: "Terraform", name, uid }],
        },
        spec: {
          backoffLimit: spec.retryLimit ?? 0,
          template: { metadata: { labels }, spec: { restartPolicy: "Never", containers: [container] } },
        },
      });
      if (status.currentRunId)
        await cluster.api("DELETE", `${jobs}/${name}-${status.currentRunId}?propagationPolicy=Background`);
      await report({ runStatus: "Started", currentRunId: id, observedGeneration: generation });
    },
  };
}

/** A Job's last status, with all that the API server demands of one. */
function ended(fault) {
  const now = new Date().toISOString();
  const types = fault ? ["FailureTarget", "Failed"] : ["SuccessCriteriaMet", "Complete"];
  const conditions = types.map((type) => ({ type, status: "True" }));
  return { startTime: now, conditions, ...(fault ? { failed: 1 } : { succeeded: 1, completionTime: now }) };
}
