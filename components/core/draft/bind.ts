// Checks references to secrets, ConfigMaps and outputs, and finds the object that holds each one.
import { suggest, type Path } from "../config/problems";
import { Deferred, INVALID, own, replaceDeferred, type ObjectKey, type Value, type ValueMap } from "../config/values";
import { coreRef, objectId } from "../plan/names";
import type { Output, Workload } from "../spec/workload";
import { unitId, type Draft, type UnitDraft } from "./draft";

export interface SecretUse {
  /** The Kubernetes Secret's name. */
  name: string;
  namespace?: string;
  /** Every key, where they are known. */
  keys?: string[];
}

export interface SecretRequest {
  name: string;
  path: Path;
  keys: string[];
  optional?: boolean;
  namespace?: string;
  user?: UnitDraft;
}

/** Notes where each secret is needed. */
export interface SecretPlacer {
  use(request: SecretRequest): SecretUse;
  /** A placeholder for the value itself. One that Slipway does not keep is read from the cluster. */
  valueOf(secret: { name: string; key: string }, path: Path, namespace?: string, user?: UnitDraft): Deferred;
}

/** Binds the references of one unit. Without a namespace, it serves the stack's outputs or a secret's data. */
export class Binder {
  /** The ids of the objects that the unit reads. */
  readonly read = new Set<string>();

  constructor(
    private readonly draft: Draft,
    private readonly secrets: SecretPlacer,
    private readonly user?: UnitDraft,
    private readonly namespace?: string,
  ) {}

  /** A binder for another namespace. With `undefined`, it only checks references, and places no secret. */
  in(namespace: string | undefined): Binder {
    return new Binder(this.draft, this.secrets, this.user, namespace);
  }

  /** Places a declared secret in a namespace. */
  secret(
    name: string,
    path: Path,
    keys: string[] = [],
    { namespace = this.namespace, optional = false } = {},
  ): SecretUse {
    const use = this.secrets.use({ name, path, keys, optional, namespace, user: this.user });
    if (use.namespace) this.read.add(objectId(coreRef("Secret", use.namespace, use.name)));
    return use;
  }

  configMap(name: string, path: Path, keys: string[] = [], { optional = false } = {}): void {
    const object = coreRef("ConfigMap", this.namespace, name);
    const fix = "create it first, or add a workload that makes it";
    this.user?.expect({ type: "present", object, keys, path, fix, soft: optional });
    this.read.add(objectId(object));
  }

  /** Finds the enabled workload with this key, and orders this unit after it. */
  workload(key: string, path: Path): Workload | undefined {
    const { workloads } = this.draft.spec;
    const entry = workloads.get(key);
    if (entry === undefined) {
      this.draft.report.error(
        path,
        `there is no workload "${key}"; ${suggest(key, workloads.keys(), "check its key")}`,
      );
    } else if (entry === "disabled") {
      this.draft.report.error(path, `workload "${key}" has \`enabled: false\`; enable it, or remove this`);
    } else if (unitId("workload", key) === this.user?.unit.id) {
      this.draft.report.error(path, `depends on itself: ${key} -> ${key}; remove this`);
    } else if (entry !== "invalid") {
      this.user?.need(unitId("workload", key));
      return entry;
    }
    return undefined;
  }

  /** What `${outputs.name.key}` means, if this placeholder is one and is valid. */
  output({ source, path }: Deferred): (Output & { workload: Workload }) | undefined {
    if (source.type !== "output") return undefined;
    const workload = this.workload(source.name, path);
    if (!workload) return undefined;
    const outputs = workload.type.outputs?.(workload, [source.key]) ?? {};
    const output = own(outputs, source.key);
    if (output) {
      this.read.add(objectId(output.madeBy));
      return { ...output, workload };
    }
    const fix = suggest(source.key, Object.keys(outputs), "list it under that workload's `outputs`");
    this.draft.report.error(path, `workload "${source.name}" has no output "${source.key}"; ${fix}`);
    return undefined;
  }

  /**
   * The key of a Secret or ConfigMap in this namespace that holds exactly this value, so that a pod can read it by
   * reference.
   */
  keyOf(value: Value, namespace = this.namespace): ObjectKey | undefined {
    if (!(value instanceof Deferred) || namespace === undefined) return undefined;
    const { source, path } = value;
    if (source.type === "secret") {
      return {
        kind: "Secret",
        namespace,
        name: this.secret(source.name, path, [source.key], { namespace }).name,
        key: source.key,
      };
    }
    if (source.type === "configMap" && namespace === this.namespace) {
      this.configMap(source.name, path, [source.key]);
      return { kind: "ConfigMap", namespace, name: source.name, key: source.key };
    }
    const output = this.output(value);
    return output?.holder.namespace === namespace && !output.json ? output.holder : undefined;
  }

  /** Makes each reference in a value one that can be read at deployment. */
  bind<T extends Value>(value: T): T {
    return replaceDeferred(value, (deferred) => this.bindOne(deferred)) as T;
  }

  /**
   * Like `bind`, but also puts each secret that is a whole value in the namespace, where a rendered HelmRelease reads
   * it with `valuesFrom`.
   */
  bindHelmValues(values: ValueMap): ValueMap {
    replaceDeferred(values, (deferred) => deferred.source.type === "secret" && this.keyOf(deferred));
    return this.bind(values);
  }

  private bindOne(deferred: Deferred): Deferred {
    const { source, path } = deferred;
    if (source.type === "derived") return new Deferred({ ...source, from: this.bind(source.from) }, path);
    if (source.type === "secret") return this.secrets.valueOf(source, path, this.namespace, this.user);
    if (source.type === "configMap") {
      const holder = this.keyOf(deferred);
      if (holder) return new Deferred({ type: "live", ...holder, json: false, sensitive: false }, path);
      this.draft.report.error(
        path,
        "cannot refer to a ConfigMap, as only workloads have a namespace to find it in; use a var",
      );
      return INVALID;
    }
    if (source.type !== "output") return deferred;

    const output = this.output(deferred);
    if (!output) return INVALID;
    if (this.user && !output.awaited) {
      this.draft.report.error(
        path,
        `needs the value of this output during deployment, but nothing waits for "${source.name}"; let it wait ` +
          "(`wait: true`, automatic approval), or use the output as the whole value of a variable in its own namespace",
      );
    }
    const { holder, json, sensitive, madeBy } = output;
    return new Deferred({ type: "live", ...holder, json, sensitive, after: objectId(madeBy) }, path);
  }
}
