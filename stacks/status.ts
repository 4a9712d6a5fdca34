// Holds a plan against the cluster, and says of each part whether it is ready.
import { ApiError, type ClusterApi } from "../components/cluster/api";
import { describeObject, groupOf, refOf, STACK_LABEL, stackLabel } from "../components/plan/names";
import type { ObjectRef, ObjectStep, Plan, ReleaseStep, Step, Unit } from "../components/plan/types";
import { Clues } from "../components/readiness/clues";
import { judge } from "../components/readiness/judges";
import { judgeObject } from "../components/readiness/objects";
import { Snapshot } from "../components/readiness/snapshot";
import { READY, UNSEEN, type Live, type Verdict } from "../components/readiness/verdict";

export interface UnitStatus extends Verdict {
  kind: Unit["kind"];
  name: string;
  /** The object that the cause is about. */
  object?: string;
}

type Finding = Omit<UnitStatus, "kind" | "name">;

const WORST_FIRST: Verdict["state"][] = ["failed", "waiting", "unknown", "ready"];
const MISSING: Verdict = { state: "waiting", cause: "it is not deployed", next: "run `pulumi up`" };
const RELEASE_KINDS = ["Deployment", "StatefulSet", "DaemonSet"];

/** In the order of creation. `command` gives the call of `slipway VERB` for a workload. */
export async function statusOf(
  plan: Plan,
  api: ClusterApi,
  command: (verb: string, workload: string) => string,
): Promise<UnitStatus[]> {
  const reader = new StatusReader(api, stackLabel(plan.identity), command);
  const findings = await Promise.all(plan.units.map((unit) => reader.unit(unit)));
  const states = new Map(plan.units.map(({ id }, index) => [id, findings[index]?.state]));
  return plan.units.map(({ kind, key, dependsOn }, index) => {
    const finding = findings[index] ?? READY;
    const blocker = dependsOn.find((id) => states.get(id) === "failed" || states.get(id) === "waiting");
    const isBlocked = finding.state === "waiting" && blocker !== undefined;
    const next = finding.next ?? (isBlocked ? `see to ${blocker} first` : reader.lookAt(finding));
    return { kind, name: key, ...finding, next };
  });
}

class StatusReader {
  private readonly clues: Clues;
  private readonly refs = new Map<string | undefined, ObjectRef>();

  constructor(
    private readonly api: ClusterApi,
    private readonly label: string,
    private readonly command: (verb: string, workload: string) => string,
  ) {
    this.clues = new Clues(api);
  }

  async unit(unit: Unit): Promise<Finding> {
    if (unit.steps.length > 0 && unit.steps.every(({ type }) => type === "cloud"))
      return { state: "cloud", cause: "it has nothing on the cluster to read", next: "run `pulumi preview --refresh`" };
    const needed = unit.expectations.map(async (expectation): Promise<Finding> => {
      if (expectation.type !== "present" || expectation.soft || (await this.api.get(expectation.object))) return READY;
      return {
        state: "waiting",
        object: describeObject(expectation.object),
        cause: "it is missing",
        next: expectation.fix,
      };
    });
    const findings = [...needed, ...unit.steps.map((step) => this.step(step, unit))];
    return worstOf(await Promise.all(findings.map((finding) => finding.catch(unreadable))));
  }

  /** The next step where nothing better is known. */
  lookAt({ object, state }: Finding): string | undefined {
    const ref = this.refs.get(object);
    if (!ref || state === "ready") return undefined;
    const kind = [ref.kind.toLowerCase(), groupOf(ref.apiVersion)].filter(Boolean).join(".");
    const look = `\`kubectl describe ${kind} ${ref.name}${ref.namespace ? ` --namespace ${ref.namespace}` : ""}\``;
    return state === "waiting" ? `wait, or read ${look}` : `read ${look}`;
  }

  private async step(step: Step, unit: Unit): Promise<Finding> {
    if (step.type === "object") return this.object(step, unit);
    if (step.type === "release") return this.release(step);
    if (step.type === "cloud") return READY;
    // Only kustomize knows the names of its objects.
    const found = await this.controllersIn(step.namespace, ({ labels }) => labels?.[STACK_LABEL] === this.label);
    return found.length > 0 ? worstOf(found) : MISSING;
  }

  private async object({ manifest, ownership, ready }: ObjectStep, unit: Unit): Promise<Finding> {
    const ref = refOf(manifest);
    const object = describeObject(ref);
    const live = await this.api.get<Live>(ref);
    if (!live) return { ...MISSING, object };
    const owner = live.metadata.labels?.[STACK_LABEL];
    if (ownership === "owned" && owner !== this.label) {
      const cause = owner === undefined ? "it is not Slipway's" : `it belongs to the stack ${owner}`;
      return { state: "failed", object, cause, next: "check the cluster; then rename it, or set `adopt: true`" };
    }
    const own = manifest.metadata.annotations?.["pulumi.com/waitFor"];
    const expression = typeof own === "string" ? own : ready;
    return this.explained(
      ref,
      live,
      await judge(
        { ref, live, cluster: new Snapshot(this.api), command: (verb) => this.command(verb, unit.key) },
        expression,
      ),
    );
  }

  private async release({ name, namespace }: ReleaseStep): Promise<Finding> {
    const object = `Helm release ${namespace}/${name}`;
    const [newest] = (await this.api.list({ apiVersion: "v1", kind: "Secret", namespace }))
      .flatMap(({ labels }) => (labels?.owner === "helm" && labels.name === name ? [labels] : []))
      .sort((a, b) => Number(b.version) - Number(a.version));
    if (!newest || newest.status === "uninstalled") return { ...MISSING, object };

    const parts = await this.controllersIn(
      namespace,
      ({ annotations }) => annotations?.["meta.helm.sh/release-name"] === name,
    );
    if (newest.status === "deployed") return worstOf(parts);
    const history = `\`helm history ${name} --namespace ${namespace}\``;
    const cause = `revision ${newest.version} is ${newest.status}`;
    const own: Finding =
      newest.status === "failed"
        ? { state: "failed", object, cause, next: `read ${history}, mend \`values\`, and run \`pulumi up\`` }
        : { state: "waiting", object, cause, next: `wait; if no \`pulumi up\` is running, read ${history}` };
    return worstOf([...parts.filter(({ state }) => state === "failed"), own]);
  }

  private async controllersIn(namespace: string, isOurs: (metadata: Live["metadata"]) => boolean): Promise<Finding[]> {
    const found = RELEASE_KINDS.map(async (kind) => {
      const collection = { apiVersion: "apps/v1", kind, namespace };
      const items = (await this.api.listWhole<Live>(collection)).filter(({ metadata }) => isOurs(metadata));
      return Promise.all(
        items.map((live) => {
          const ref = { ...collection, name: live.metadata.name };
          return this.explained(ref, live, judgeObject(ref, live));
        }),
      );
    });
    return (await Promise.all(found)).flat();
  }

  private async explained(ref: ObjectRef, live: Live, verdict: Verdict): Promise<Finding> {
    const object = describeObject(ref);
    const { deletionTimestamp, finalizers = [] } = live.metadata;
    this.refs.set(object, ref);
    if (deletionTimestamp) {
      const cause = `it is being deleted${finalizers.length > 0 ? `, and waits for ${finalizers.join(", ")}` : ""}`;
      return { state: "waiting", object, cause };
    }
    if (verdict.state === "ready") return READY;
    // Pods and events may be an earlier version's, until the controller has seen this one.
    const isNew = verdict === UNSEEN && live.status?.observedGeneration !== undefined;
    return { object, ...(isNew ? verdict : await this.clues.explain(ref, live, verdict)) };
  }
}

/** Among equals, the one made first, which is the likelier cause. */
function worstOf(findings: Finding[]): Finding {
  return findings.toSorted((a, b) => WORST_FIRST.indexOf(a.state) - WORST_FIRST.indexOf(b.state))[0] ?? READY;
}

function unreadable(error: unknown): Finding {
  if (!(error instanceof ApiError)) throw error;
  const next = error.status === 403 ? "use a context that may read it" : "try again";
  return { state: "unknown", cause: error.message, next };
}
