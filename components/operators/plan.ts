// Installs each operator that something needs, once.
import { resolve } from "node:path";
import { seconds } from "../config/fields";
import { isSecret, merge, placeholders } from "../config/values";
import { Binder } from "../plan/bind";
import { locateChart, operatorMarker, toAdopt } from "../plan/charts";
import { unitId, type Draft, type UnitDraft } from "../plan/draft";
import { mirrorImage } from "../plan/mirror";
import { crdRef, describeObject, refOf, releaseRef, STACK_LABEL } from "../plan/names";
import { manifestOf, withMetadata } from "../plan/objects";
import type { SecretPlanner } from "../secrets/plan";
import { operatorTypes } from "./registry";
import { operatorSchema, type OperatorContext, type OperatorSpec, type OperatorType } from "./type";
import { ownCrds } from "./users";

const INSTALLED_AS = "slipway/installed-as";

export class OperatorPlanner {
  private readonly demands = new Map<string, { wants: Set<string>; watched: Set<string> }>();
  private readonly specs = new Map<string, OperatorSpec>();

  constructor(
    private readonly draft: Draft,
    private readonly secrets: SecretPlanner,
  ) {}

  /** Has `user` follow the operator, and says how the operator is set up. */
  require(
    name: string,
    user?: UnitDraft,
    namespace?: string,
    wants: string[] = [],
  ): OperatorSpec & { namespace: string } {
    const demand = this.demands.get(name) ?? { wants: new Set(), watched: new Set() };
    this.demands.set(name, demand);
    for (const want of wants) demand.wants.add(want);
    if (namespace !== undefined) demand.watched.add(namespace);
    user?.need(unitId("operator", name));
    return { ...this.specOf(name), namespace: this.namespaceOf(name) };
  }

  /** With `allDeclared`, naming an operator is enough to have it. */
  plan(allDeclared: boolean): void {
    for (const [name, spec] of this.draft.spec.operators)
      if (spec?.install || allDeclared || (spec && typeOf(name).isWanted?.(spec))) this.require(name);
    // A Map's iterator also visits what `require` adds on the way.
    for (const name of this.demands.keys()) {
      if (this.specOf(name).install !== false)
        for (const needed of typeOf(name).needs ?? []) this.require(needed, this.unit(name));
    }
    for (const [name, { wants, watched }] of this.demands) {
      const unit = this.unit(name);
      const context: OperatorContext = {
        spec: this.specOf(name),
        namespace: this.namespaceOf(name),
        wants,
        watched: [...watched].sort(),
        namespaceOf: (other) => this.namespaceOf(other),
        cluster: this.draft.cluster,
        grant: (account, grant) =>
          this.draft.cluster.grant?.(unit, { namespace: context.namespace, name: account }, grant, unit.unit.path) ??
          {},
        image: (image) => mirrorImage(image, this.draft.spec.mirror),
        error: (at, message) => this.draft.report.error([...unit.unit.path, ...at], message),
      };
      const type = typeOf(name);
      if (type.definitions) define(type, type.definitions(context), unit, context);
      if (context.spec.install === false) borrow(type, unit, context);
      else if (!type.definitions) this.install(type, unit, context);
      type.plan?.(context, unit, new Binder(this.draft, this.secrets, unit, context.namespace));
    }
    for (const [name, spec] of this.draft.spec.operators) {
      if (!spec || spec.install === false || this.demands.has(name) || this.draft.report.failed) continue;
      this.draft.report.warn(
        ["operators", name],
        "nothing needs it, so it is not installed; set `install: true` to have it anyway",
      );
    }
  }

  private install(type: OperatorType, unit: UnitDraft, context: OperatorContext): void {
    const { spec, namespace } = context;
    const byHelm = spec.method === "helm" && type.helm !== undefined;
    if (!byHelm && !type.plain)
      return context.error(["method"], `${type.name} has only a chart; use helm, or remove this`);
    type.check?.(context);
    unit.defaults.adopt = spec.adopt ?? false;

    const marker = operatorMarker(type.name);
    const { path } = unit.unit;
    const message =
      "is installed by another method or in another namespace, and moving it at once would delete the new objects with the old; run `up` with `install: false`, then make this change";
    const installedAs = { [INSTALLED_AS]: `${byHelm ? "helm" : "objects"} in ${namespace}` };
    unit.add(withMetadata(manifestOf(marker), "annotations", installedAs), {
      stage: -1,
      pins: [{ annotation: INSTALLED_AS, path, message, severity: "error" }],
    });
    for (const object of spec.adopt
      ? []
      : [...(byHelm ? [releaseRef(namespace, type.name)] : []), ...(type.evidence?.(context) ?? [])]) {
      const found = `is already in this cluster (${describeObject(object)}); set \`install: false\` to use it, or \`adopt: true\` to take it over`;
      unit.unit.expectations.push({ type: "absent-unless-ours", object, marker, path, message: found });
    }
    unit.unit.expectations.push(...(type.expects?.(context) ?? []));
    for (const extra of type.extras?.(context) ?? []) unit.add(extra, { stage: 1 });
    const version = byHelm ? this.installChart(type, unit, context) : this.installPlain(type, unit, context);
    unit.unit.summary = `${type.title} ${version} in ${namespace}, by ${byHelm || spec.method !== "helm" ? spec.method : "manifests"}`;
  }

  private installChart({ name, helm }: OperatorType, unit: UnitDraft, context: OperatorContext): string {
    if (!helm) return "";
    const { spec, namespace } = context;
    const { origin, report } = this.draft;
    const version = spec.version ?? helm.version;
    const chart =
      spec.chart === undefined
        ? { repository: helm.repository, name: helm.chart, version }
        : locateChart(spec.chart, version, [...unit.unit.path, "chart"], origin, report);
    const versioned = "version" in chart;
    if (!versioned && spec.version)
      context.error(["version"], "has no effect, as `chart` is one fixed chart; remove it");

    const binder = new Binder(this.draft, this.secrets, unit, namespace);
    const values = binder.bindHelmValues(merge(helm.values(context), spec.values ?? {}));
    const timeoutSeconds = seconds(spec.timeout ?? "5m");
    const release = { name, namespace, chart, values, atomic: true, timeoutSeconds, crdValues: helm.crdValues ?? {} };
    unit.release(release, { stage: 1 });
    if (spec.adopt) unit.unit.expectations.push(...toAdopt(release, operatorMarker(name), unit.unit.path));
    return versioned ? version : `from ${spec.chart}`;
  }

  private installPlain({ name, plain }: OperatorType, unit: UnitDraft, context: OperatorContext): string {
    if (!plain) return "";
    const { spec, namespace } = context;
    const version = spec.version ?? plain.version;
    const objects = plain.objects(context, version);
    if (spec.timeout) context.error(["timeout"], "applies to `method: helm` only; remove it");
    for (const crd of plain.crds) unit.add(crd, { ownership: "fallback" });

    if (spec.method !== "kustomize") {
      for (const key of ["values", "chart"] as const) {
        if (spec[key])
          context.error([key], "has no effect on plain manifests; use `method: helm` or `method: kustomize`");
      }
      for (const object of objects) unit.add(object, { stage: object.kind === "Deployment" ? 1 : 0 });
      return version;
    }
    for (const { path } of placeholders(spec.values)) {
      const cause = placeholders(spec.values).some(isSecret)
        ? "cannot take a secret"
        : "must be known before deployment";
      this.draft.report.error(path, `a kustomization ${cause}; write a plain value, or use \`method: helm\``);
    }
    if (spec.chart && spec.version)
      context.error(["version"], "has no effect on a base of your own; set `values.images`");
    const labels = [{ pairs: { [STACK_LABEL]: this.draft.label } }];
    const overlay = { ...spec.values, namespace, labels: [...[spec.values?.labels ?? []].flat(), ...labels] };
    const base = spec.chart === undefined ? objects : this.locateBase(spec.chart, unit, context);
    unit.kustomize({ name, namespace, base, overlay }, { stage: 1 });
    return spec.chart === undefined ? version : `from ${spec.chart}`;
  }

  private locateBase(base: string, unit: UnitDraft, context: OperatorContext): string {
    if (/^(\w+:\/\/|git@|github\.com\/)/.test(base)) return base;
    const folder = resolve(this.draft.origin.directory([...unit.unit.path, "chart"]), base);
    if (this.draft.origin.glob("[kK]ustomization{,.yaml,.yml}", folder).length === 0) {
      context.error(
        ["chart"],
        `there is no kustomization.yaml in ${base}; give a base's folder from this file, or its URL`,
      );
    }
    return folder;
  }

  private unit(name: string): UnitDraft {
    return this.draft.unit({
      kind: "operator",
      key: name,
      component: "Operator",
      name: `operator/${name}`,
      path: ["operators", name],
    });
  }

  private specOf(name: string): OperatorSpec {
    const known = this.specs.get(name);
    if (known) return known;
    const schema = operatorSchema.extend(typeOf(name).settings ?? {});
    const given = this.draft.spec.operators.get(name) ?? (schema.parse({}) as OperatorSpec);
    const spec = merge(
      given.install === false ? {} : (this.draft.cluster.operators?.[name] ?? {}),
      given,
    ) as OperatorSpec;
    this.specs.set(name, spec);
    return spec;
  }

  private namespaceOf(name: string): string {
    const { namespace = name } = typeOf(name);
    return this.specOf(name).namespace ?? (typeof namespace === "string" ? namespace : this.namespaceOf(namespace.of));
  }
}

function define(
  { title }: OperatorType,
  { version, crds, fault }: ReturnType<NonNullable<OperatorType["definitions"]>>,
  unit: UnitDraft,
  { spec, error }: OperatorContext,
): void {
  unit.unit.summary = `${title}, for ${version}`;
  const given = { ...spec, method: spec.method === "helm" ? undefined : spec.method };
  for (const key of ["namespace", "method", "chart", "values", "timeout", "adopt"] as const) {
    if (given[key] !== undefined) error([key], "has no effect, as each workload runs this operator itself; remove it");
  }
  for (const crd of crds) {
    if (spec.install !== false) unit.add(crd, { ownership: "fallback" });
    const path = [...unit.unit.path, "version"];
    unit.unit.expectations.push({ type: "faultless", object: refOf(crd), path, fault: (live) => live && fault(live) });
  }
}

function borrow(type: OperatorType, { unit, defaults }: UnitDraft, context: OperatorContext): void {
  const { spec, error } = context;
  unit.summary = `${type.title}, already installed`;
  for (const key of ["chart", "values", "timeout", "adopt"] as const) {
    if (spec[key] !== undefined) error([key], "has no effect with `install: false`; remove one of them");
  }
  const message =
    "this stack installed it, so `up` removes it; until it is installed again, its workloads can be neither changed nor deleted";
  unit.expectations.push({
    type: "disowned",
    object: operatorMarker(type.name),
    path: [...unit.path, "install"],
    message,
  });
  const fix = `install ${type.name} first, or remove \`install: false\``;
  for (const crd of type.crds) {
    unit.expectations.push({ type: "present", object: crdRef(crd), path: [...unit.path, "install"], fix, soft: false });
  }
  const [crd] = type.definitions ? [] : ownCrds(type);
  if (crd === undefined) return;
  unit.expectations.push({
    type: "running",
    object: crdRef(crd),
    signs: [operatorMarker(type.name), ...(type.evidence?.(context) ?? [])],
    path: [...unit.path, "install"],
    message: `${type.name} has been removed from this cluster, and only its CRDs are left; ${fix}`,
    soft: !defaults.wait,
  });
}

function typeOf(name: string): OperatorType {
  const type = operatorTypes.get(name);
  if (!type) throw new Error(`A workload type needs the operator "${name}"; pass it to registerOperator first.`);
  return type;
}
