// Looks at the cluster before anything is registered, and refuses what would fail or take over another's object.
import { callFunction } from "../core/config/functions";
import { suggest, type Report } from "../core/config/problems";
import { own, type ValueMap } from "../core/config/values";
import { markerOf } from "../core/plan/charts";
import { coreRef, describeObject, groupOf, objectId, refOf, releaseRef, STACK_LABEL } from "../core/plan/names";
import type { Expectation, ObjectRef, ObjectStep, ReleaseStep, Unit } from "../core/plan/types";
import type { Catalog } from "../core/plugins/catalog";
import type { Check, MergedHooks } from "../core/plugins/hooks";
import type { LiveMetadata, LiveObject } from "../core/plugins/live";
import { ApiError, type ClusterApi } from "./api";
import { recordsAmong } from "./helm-record";
import { isUnderWay, wasInterrupted } from "./interrupted-release";
import { operatorsInUse } from "./operator-users";
import { isOwnedBy, platformOf, URN } from "./ownership";
import { isOperatorRemoved } from "./readiness/operator";

export interface Survey {
  /** By id: the objects that are there already. For a Helm release, its newest record. */
  live: Map<string, LiveMetadata>;
  /** By id: the data of the Secrets and ConfigMaps that the stack reads but does not make. */
  data: Map<string, Record<string, string>>;
  /** The config removes an operator that another stack needs, and says so with `install: false`. */
  abandons?: boolean;
}

interface Task {
  units: Pick<Unit, "plugin" | "steps" | "expectations">[];
  catalog: Catalog;
  label: string;
  platform: string;
  report: Report;
  /** The operators that the plan installs, and those with `install: false`. Set only if the plan is complete. */
  operators?: { installed: string[]; borrowed: string[] };
}

export async function survey(api: ClusterApi | undefined, task: Task): Promise<Survey> {
  const surveyor = api && new Surveyor(api, task);
  await surveyor?.run();
  task.report.throwIfFailed();
  return surveyor?.result ?? { live: new Map(), data: new Map() };
}

class Surveyor {
  readonly result: Survey = { live: new Map(), data: new Map() };
  private readonly lists = new Map<string, Promise<Map<string, LiveMetadata>>>();
  private readonly wholeLists = new Map<string, Promise<LiveObject[]>>();
  private readonly reads = new Map<string, ReturnType<ClusterApi["get"]>>();

  constructor(
    private readonly api: ClusterApi,
    private readonly task: Task,
  ) {}

  async run(): Promise<void> {
    const { units, catalog, report } = this.task;
    const checks = [
      ...units
        .flatMap(({ steps }) => steps)
        .map((step) =>
          step.type === "object"
            ? this.checkObject(step)
            : step.type === "release"
              ? this.checkRelease(step)
              : undefined,
        ),
      ...units.flatMap((unit) => unit.expectations.map((one) => this.checkExpectation(one, catalog.hooksFor(unit)))),
      this.checkLeavingOperators(),
    ];
    for (const outcome of await Promise.allSettled(checks)) {
      if (outcome.status === "fulfilled") continue;
      if (!(outcome.reason instanceof ApiError)) throw outcome.reason;
      const fix =
        outcome.reason.status === 403
          ? "grant that, as Slipway must see what is there before it applies anything"
          : "try again";
      report.error(["cluster"], `cannot be read: ${outcome.reason.message}; ${fix}`);
    }
  }

  /** The metadata of the objects by name, listed once for each kind and namespace. */
  private list({ apiVersion, kind, namespace }: ObjectRef): Promise<Map<string, LiveMetadata>> {
    const key = `${apiVersion} ${kind} ${namespace}`;
    const list =
      this.lists.get(key) ??
      this.api.list({ apiVersion, kind, namespace }).then((items) => new Map(items.map((item) => [item.name, item])));
    this.lists.set(key, list);
    return list;
  }

  /** Whole objects, listed once for each kind and namespace. Of a cluster-wide kind, it reads only this one. */
  private async whole(ref: ObjectRef): Promise<LiveObject[]> {
    if (ref.namespace === undefined) return [(await this.api.get(ref)) ?? []].flat();
    const key = `${ref.apiVersion} ${ref.kind} ${ref.namespace}`;
    const list = this.wholeLists.get(key) ?? this.api.listWhole(ref);
    this.wholeLists.set(key, list);
    return list;
  }

  /** An object's metadata or, for a Helm release, that of its newest record. */
  private async find(ref: ObjectRef): Promise<LiveMetadata | undefined> {
    if (objectId(ref) !== objectId(releaseRef(ref.namespace ?? "", ref.name)))
      return (await this.list(ref)).get(ref.name);
    const secrets = await this.list(coreRef("Secret", ref.namespace, ""));
    return recordsAmong(secrets.values(), ref.name)[0];
  }

  private async checkObject({ id, manifest, ownership, adopt, path, pins = [] }: ObjectStep): Promise<void> {
    if (ownership === "shared") return;
    const { label, report } = this.task;
    const ref = refOf(manifest);
    const served = await this.api.kind(ref);
    if (served && served.namespaced !== (ref.namespace !== undefined)) {
      const fix = served.namespaced ? "takes a namespace; remove it from" : "takes no namespace; list it under";
      return report.error(path, `${ref.kind} ${fix} \`clusterScoped\``);
    }
    if (!served && !groupOf(ref.apiVersion).includes(".")) {
      return report.error(
        path,
        `this cluster has no ${ref.kind} in ${ref.apiVersion}; check the kind, and use a version that it serves`,
      );
    }

    const live = await this.find(ref);
    if (live) this.result.live.set(id, live);
    if (!live || ownership !== "owned") return;
    const owner = live.labels?.[STACK_LABEL];
    const platform = platformOf(live, ref) ?? this.task.platform;
    if ((owner !== label || platform !== this.task.platform) && !adopt) {
      const holder = owner === label ? `this stack's platform ${platform}` : `the stack ${owner}`;
      const whose = owner === undefined ? "is not Slipway's" : `belongs to ${holder}`;
      const fix =
        path[0] === "operators" ? "set `install: false` to use that installation" : "choose another name or namespace";
      return report.error(
        path,
        `${describeObject(ref)} is already there and ${whose}; ${fix}, or set \`adopt: true\` to take it over`,
      );
    }
    if (live.deletionTimestamp) {
      const fix = "once it is gone, run `pulumi up --refresh` to make it again";
      report.warn(path, `${describeObject(ref)} is being deleted, which \`up\` cannot undo; ${fix}`);
    }
    for (const { annotation, path, message, severity, when } of pins) {
      const [was, now] = [live.annotations?.[annotation], manifest.metadata.annotations?.[annotation]];
      const way = Number(now) < Number(was) ? "lower" : "higher";
      if (was !== undefined && was !== now && (when ?? way) === way)
        report[severity === "error" ? "error" : "warn"](path, message);
    }
  }

  private isOurs(live: LiveMetadata | undefined, ref: ObjectRef): boolean {
    return isOwnedBy(live, ref, this.task.label, this.task.platform);
  }

  private async checkRelease(step: ReleaseStep): Promise<void> {
    const { id, name, namespace, path } = step;
    const { label, platform, report } = this.task;
    const markerRef = markerOf(step);
    const [record, marker] = await Promise.all([this.find(releaseRef(namespace, name)), this.find(markerRef)]);
    if (record) this.result.live.set(id, record);
    const status = record?.labels?.status ?? "";
    if (wasInterrupted({ record, marker, markerRef }, label, platform)) {
      report.warn(
        path,
        `${status === "failed" ? "an earlier" : "an interrupted"} run left its Helm release ${status}; \`up\` runs Helm again`,
      );
    } else if (isUnderWay(record)) {
      const command = `helm ${status === "pending-upgrade" || status === "pending-rollback" ? "rollback" : "uninstall"} ${name} --namespace ${namespace}`;
      report.error(
        path,
        `its Helm release is stuck in ${status}, and not by a run of this stack; unless \`helm\` is still at work on it, run \`${command}\``,
      );
    }
  }

  private async checkLeavingOperators(): Promise<void> {
    const { operators, report } = this.task;
    if (!operators) return;
    const leaving = await operatorsInUse(this.api, this.task.catalog, this.task, (name) =>
      operators.installed.includes(name),
    );
    for (const { operator, users } of leaving) {
      const path = ["operators", operator];
      if (operators.borrowed.includes(operator)) {
        this.result.abandons = true;
        report.warn(path, `${users}, which cannot be changed or deleted until it is installed again`);
      } else {
        const fix = "set `install: true` to keep it, or `install: false` to remove it all the same";
        report.error(path, `would be removed, as this stack no longer needs it, but ${users}; ${fix}`);
      }
    }
  }

  private async checkExpectation(expectation: Expectation, hooks: MergedHooks): Promise<void> {
    const { report } = this.task;
    const { object, path } = expectation;
    if (expectation.type === "vacated") {
      const { kept, served, fix } = expectation;
      for (const { name, namespace = "" } of await this.api.list(served)) {
        if (kept.includes(namespace) || !(await this.find({ ...object, namespace }))) continue;
        const orphan = describeObject({ ...served, namespace, name });
        report.error(path, `would stop serving ${namespace} while ${orphan} is there; ${fix}`);
      }
      return;
    }
    if (expectation.type === "check") {
      const all = (await this.whole(object)) as (LiveObject & ValueMap)[];
      const live = all.find(({ metadata }) => metadata.name === object.name);
      const others = all.filter(({ metadata }) => metadata.labels?.[STACK_LABEL] !== this.task.label);
      const { hook, args } = expectation;
      const check: Check = own(hooks.checks, hook) ?? ((existing) => callFunction(hook, existing));
      const fault = check({ live, others, all }, args as never);
      return fault === undefined ? undefined : report.error(path, fault);
    }
    if (expectation.type === "running") {
      if (await isOperatorRemoved(this.api, expectation))
        report[expectation.soft ? "warn" : "error"](path, expectation.message);
      return;
    }
    if (expectation.type === "disowned") {
      if (this.isOurs(await this.find(object), object)) report.warn(path, expectation.message);
      return;
    }
    if (expectation.type !== "present") {
      if (!(await this.find(object))) return;
      // If another stack has labelled the marker, `checkObject` reports the marker and names that stack.
      const marker = expectation.type === "absent-unless-ours" ? await this.find(expectation.marker) : undefined;
      if (!marker?.labels?.[STACK_LABEL]) report.error(path, expectation.message);
      return;
    }

    const { keys = [], soft, fix } = expectation;
    const say = (message: string): void =>
      report[soft ? "warn" : "error"](path, `${describeObject(object)} ${message}`);
    const live = await this.find(object);
    if (!live) return say(`is not in the cluster; ${fix}`);
    if (this.isOurs(live, object)) {
      const unlabel = `kubectl label ${objectId(object).split("/")[0]?.toLowerCase()} ${object.name}${object.namespace ? ` --namespace ${object.namespace}` : ""} ${STACK_LABEL}-`;
      const handOver = `\`pulumi state delete --target-dependents '${live.annotations?.[URN]}'\` and \`${unlabel}\``;
      const message = `is this stack's own, and would be deleted as the config no longer makes it; put it back, or hand it over with ${handOver}`;
      return report.error(path, `${describeObject(object)} ${message}`);
    }
    if (object.kind !== "Secret" && object.kind !== "ConfigMap") return;

    const id = objectId(object);
    const read = this.reads.get(id) ?? this.api.get(object);
    this.reads.set(id, read);
    const data = (await read)?.data ?? {};
    // Leave out an object that may be created during this run. Its data would change its readers' revision next time.
    if (!soft) this.result.data.set(id, data);
    for (const key of keys.filter((key) => !Object.hasOwn(data, key)))
      say(`has no key "${key}"; ${suggest(key, Object.keys(data), "add it")}`);
  }
}
