// A plan as Kubernetes objects, for review or for another tool to apply.
import { stringify } from "yaml";
import { formatPath } from "../components/config/problems";
import {
  Deferred,
  isMap,
  isSecret,
  placeholders,
  unlessEmpty,
  type Json,
  type Value,
  type ValueMap,
} from "../components/config/values";
import { describeObject, refOf, STACK_LABEL, stackLabel } from "../components/plan/names";
import { StandIns, standIn } from "../components/plan/stand-ins";
import type { ChartSource, KustomizeStep, Manifest, ObjectStep, Plan, ReleaseStep } from "../components/plan/types";

export interface Rendered {
  /** In apply order. */
  objects: Json[];
  /** What is left out or stood in for. */
  notes: string[];
}

const SOURCE_API = "source.toolkit.fluxcd.io/v1";
const INTERVAL = "1h";

export function render(plan: Plan): Rendered {
  const steps = plan.units.flatMap((unit) => unit.steps);
  const standIns = new StandIns(new Map(steps.map((step) => [step.id, step])));
  const labels = { [STACK_LABEL]: stackLabel(plan.identity) };
  const notes = new Set<string>();

  const manifests = steps.flatMap((step) => {
    if (step.type === "cloud") {
      notes.add("Cloud resources are left out; `pulumi up` makes them.");
      return [];
    }
    if (step.type === "chart") {
      notes.add(
        `The objects of the chart ${step.namespace}/${step.name} are left out, as Helm renders them and Slipway mends them at deployment.`,
      );
      return [];
    }
    if (step.type === "object") return renderObject(step, notes);
    return step.type === "release" ? renderRelease(step, labels, notes) : renderKustomization(step, labels, notes);
  });
  for (const placeholder of placeholders(manifests).filter(({ source }) => source.type !== "revision")) {
    notes.add(
      `${formatPath(placeholder.path)} is known only at deployment; "${standIn(placeholder)}" stands in for it.`,
    );
  }
  return { objects: manifests.map((manifest) => standIns.fill(manifest)), notes: [...notes] };
}

export function toYaml(objects: Json[]): string {
  // kubectl reads YAML 1.1, where `on`, `0123` and `1:30` are not text unless they are quoted.
  return objects
    .map((object) => stringify(object, { compat: "yaml-1.1", aliasDuplicateObjects: false, lineWidth: 0 }))
    .join("---\n");
}

function renderObject({ manifest, ownership }: ObjectStep, notes: Set<string>): Manifest[] {
  const name = describeObject(refOf(manifest));
  if (ownership === "fallback") notes.add(`${name} is Slipway's own; leave it out where upstream's is installed.`);
  if (manifest.kind !== "Secret" || placeholders(manifest.data).length === 0) return [manifest];
  // Applying it without its values would empty it.
  notes.add(
    `${name} is left out, as it holds secret values; supply it with the keys ${Object.keys(manifest.data ?? {}).join(", ")}.`,
  );
  return [];
}

function renderKustomization({ name, base, overlay }: KustomizeStep, labels: ValueMap, notes: Set<string>): Manifest[] {
  if (typeof base === "string") {
    notes.add(`The objects of ${name} are left out, as kustomize makes them from ${base} at deployment.`);
    return [];
  }
  if (Object.keys(overlay).length > 2)
    notes.add(`The objects of ${name} are shown before kustomize applies its \`values\`.`);
  return base.map((object) => ({
    ...object,
    metadata: { ...object.metadata, labels: { ...object.metadata.labels, ...labels } },
  }));
}

function renderRelease(step: ReleaseStep, labels: ValueMap, notes: Set<string>): Manifest[] {
  const { name, namespace, chart, atomic, wait, crdValues } = step;
  const source = chartSource(chart, { name: `${name}-chart`, namespace, labels });
  if (!source.objects.length)
    notes.add(
      `HelmRelease ${namespace}/${name} has a chart that is in no repository; give it a source named ${name}-chart.`,
    );

  const valuesFrom: ValueMap[] = [];
  const values = withoutSecrets({ ...step.values, ...crdValues }, [], (deferred, targetPath) => {
    const { source } = deferred;
    if (source.type === "secret" || source.type === "live")
      valuesFrom.push({ kind: "Secret", name: source.name, valuesKey: source.key, targetPath });
    else {
      const valuesKey = targetPath.replace(/[^\w.-]/g, "-");
      valuesFrom.push({ kind: "Secret", name: `${name}-values`, valuesKey, targetPath });
      notes.add(
        `Secret ${namespace}/${name}-values is left out, as it holds secret values; supply it with the key ${valuesKey}.`,
      );
    }
  });
  const action = { crds: crdValues ? "CreateReplace" : "Skip", disableWait: !wait || undefined };
  const spec = {
    interval: INTERVAL,
    releaseName: name,
    timeout: `${step.timeoutSeconds}s`,
    ...source.reference,
    install: { ...action, remediation: atomic ? { remediateLastFailure: true } : undefined },
    upgrade: { ...action, remediation: atomic ? { remediateLastFailure: true } : undefined },
    values: unlessEmpty(values as ValueMap),
    valuesFrom: unlessEmpty(valuesFrom),
  };
  return [
    ...source.objects,
    { apiVersion: "helm.toolkit.fluxcd.io/v2", kind: "HelmRelease", metadata: { name, namespace, labels }, spec },
  ];
}

function chartSource(chart: ChartSource, metadata: Manifest["metadata"]): { objects: Manifest[]; reference: ValueMap } {
  if ("path" in chart || chart.repository === undefined) {
    const location = "path" in chart ? chart.inProject : chart.name.replace(/^.*\//, "./");
    return {
      objects: [],
      reference: { chart: { spec: { chart: location, sourceRef: { kind: "GitRepository", name: metadata.name } } } },
    };
  }
  const { repository: url, name, version } = chart;
  const spec = { url, interval: INTERVAL, type: url.startsWith("oci://") ? "oci" : undefined };
  return {
    objects: [{ apiVersion: SOURCE_API, kind: "HelmRepository", metadata, spec }],
    reference: {
      chart: { spec: { chart: name, version, sourceRef: { kind: "HelmRepository", name: metadata.name } } },
    },
  };
}

/** Takes each secret out of Helm values, and reports its place as Helm's --set writes it. */
function withoutSecrets(value: Value, path: string[], found: (secret: Deferred, targetPath: string) => void): Value {
  if (value instanceof Deferred && placeholders(value).some(isSecret)) return void found(value, path.join("").slice(1));
  if (Array.isArray(value))
    return value.map((item, index) => withoutSecrets(item, [...path, `[${index}]`], found) ?? null);
  if (!isMap(value)) return value;
  const entries = Object.entries(value).map(([key, item]) => [
    key,
    withoutSecrets(item, [...path, `.${key.replace(/[.,=[\\]/g, "\\$&")}`], found),
  ]);
  return Object.fromEntries(entries) as ValueMap;
}
