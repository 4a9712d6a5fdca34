// What the first release let a user's type call. Each still works, by way of what has taken its place.
import type * as core from "../core/plugins/workload";
import type * as described from "../operators/type";
import { nameClosure } from "../core/config/functions";
import type { Origin, Path } from "../core/config/problems";
import type { ValueMap } from "../core/config/values";
import type { Binder } from "../core/draft/bind";
import type { StepOptions } from "../core/draft/draft";
import type { Expectation, Manifest, ObjectRef, RenderedChart } from "../core/plan/types";
import type { Existing } from "../core/plugins/hooks";
import type { OperatorContext } from "../core/plugins/operator";
import type {
  WorkloadChecks,
  WorkloadCluster,
  WorkloadFiles,
  WorkloadObjects,
  WorkloadReaders,
  WorkloadResources,
} from "../core/plugins/workload";
import type { Spec } from "../core/spec/stack";
import type { CommonSpec } from "../core/spec/workload";
import { vaultsOf } from "../secrets/vault/connection";

/** A refusal by a closure. A plan that holds one cannot be stored. */
interface ClosureCheck {
  /** @deprecated Use `type: "check"`, with a hook. */
  type: "faultless";
  object: ObjectRef;
  path: Path;
  fault(live: ValueMap | undefined, others: ValueMap[], all: ValueMap[]): string | undefined;
}

type ClosureChart = Omit<RenderedChart, "postRenderers"> & { mend(objects: Manifest[]): Manifest[] };

/** What a workload type may ask of the planner. */
export interface WorkloadContext extends core.WorkloadContext {
  readonly stack: Spec & { vaults: ReturnType<typeof vaultsOf> };
  /** @deprecated Use `files`. */
  readonly origin: Origin;
  /** @deprecated Use `files.resolve`. */
  resolve: WorkloadFiles["resolve"];
  /** @deprecated Use `refs.in`. */
  refsIn: Binder["in"];
  /** @deprecated Use `refs.readersOf`. */
  readersOf: WorkloadReaders["readersOf"];
  /** @deprecated Use `objects.release`. */
  release: WorkloadObjects["release"];
  /** @deprecated Use `objects.chart`. */
  chart(chart: ClosureChart, options?: StepOptions): void;
  /** @deprecated Use `objects.share`. */
  share: WorkloadObjects["share"];
  /** @deprecated Use `objects.sharedName`. */
  sharedName: WorkloadObjects["sharedName"];
  /** @deprecated Use `objects.namespace`. */
  namespace: WorkloadObjects["namespace"];
  /** @deprecated Use `objects.reserve`. */
  reserve: WorkloadObjects["reserve"];
  /** @deprecated Use `objects.revision`. */
  revision: WorkloadObjects["revision"];
  /** @deprecated Use `resources.add`. */
  cloud: WorkloadResources["add"];
  /** @deprecated Use `resources.common`. */
  common: WorkloadResources["common"];
  /** @deprecated Use `resources.password`. */
  generate: WorkloadResources["password"];
  /** @deprecated Use `cluster.grant`. */
  grant: WorkloadCluster["grant"];
  /** @deprecated Use `cluster.shareGrant`. */
  shareGrant: WorkloadCluster["shareGrant"];
  /** @deprecated Use `checks.expect`. */
  expect(expectation: Expectation | ClosureCheck): void;
  /** @deprecated Use `checks.claim`. */
  claim: WorkloadChecks["claim"];
  /** @deprecated Use `checks.failed`. */
  readonly failed: boolean;
}

/** One value of a workload's `type`. Its schema extends `workloadSchema`. */
export type WorkloadType<Settings extends CommonSpec = CommonSpec> = core.WorkloadType<Settings, WorkloadContext>;

type Definitions = ReturnType<NonNullable<described.OperatorType["definitions"]>>;

/** Describes an operator and how it is installed. */
export interface OperatorType extends Omit<described.OperatorType, "expects" | "definitions"> {
  /** What must hold in the cluster before it is installed or changed. */
  expects?(context: OperatorContext): (Expectation | ClosureCheck)[];
  /** For an operator that each workload runs for itself: only its CRDs are installed. */
  definitions?(context: OperatorContext): Definitions & {
    /** @deprecated Use `check`, with a hook. */
    fault?(crd: ValueMap): string | undefined;
  };
}

export function currentWorkload(type: WorkloadType): core.WorkloadType {
  return overriding<core.WorkloadType>(type, {
    plan: (workload, context) => type.plan(workload, withFlatMembers(context)),
  });
}

export function currentOperator(type: OperatorType): described.OperatorType {
  const definitions = (context: OperatorContext): Definitions => {
    const { fault, ...rest } = type.definitions?.(context) ?? { version: "", crds: [] };
    return fault ? { ...rest, check: { hook: nameClosure(({ live }: Existing) => live && fault(live)) } } : rest;
  };
  return overriding<described.OperatorType>(type, {
    expects: (context) => type.expects?.(context).map(asData) ?? [],
    definitions: type.definitions && definitions,
  });
}

/** Not a copy, as the type may be an instance of a class. */
export function overriding<Type extends object>(type: object, members: Partial<Type>): Type {
  return Object.assign(Object.create(type) as Type, members);
}

function asData(expectation: Expectation | ClosureCheck): Expectation {
  if (expectation.type !== "faultless") return expectation;
  const hook = nameClosure(({ live, others, all }: Existing) => expectation.fault(live, others, all));
  return { type: "check", object: expectation.object, path: expectation.path, hook };
}

function withFlatMembers(context: core.WorkloadContext): WorkloadContext {
  const { stack, refs, objects, resources, cluster, checks, files } = context;
  return {
    ...context,
    ...objects,
    stack: { ...stack, vaults: vaultsOf(stack) },
    origin: files,
    resolve: files.resolve,
    refsIn: (namespace) => refs.in(namespace),
    readersOf: refs.readersOf,
    chart({ mend, ...chart }, options) {
      const name = nameClosure(([rendered]: [Manifest[]]) => mend(rendered));
      objects.chart({ ...chart, postRenderers: [{ name, args: null }] }, options);
    },
    cloud: resources.add,
    common: resources.common,
    generate: resources.password,
    grant: cluster.grant,
    shareGrant: cluster.shareGrant,
    expect: (expectation) => checks.expect(asData(expectation)),
    claim: checks.claim,
    get failed() {
      return checks.failed;
    },
  };
}
