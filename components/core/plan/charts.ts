import { relative, resolve } from "node:path";
import type { Origin, Path, Report } from "../config/problems";
import { placeholders } from "../config/values";
import { coreRef, objectId, RBAC, releaseRef } from "./names";
import type { ChartSource, Expectation, ObjectRef, Plan, Release, ReleaseStep, Unit } from "./types";

/** Reads a `chart` that stands alone: an `oci://` address, an archive's URL or a path. */
export function locateChart(
  chart: string,
  version: string | undefined,
  path: Path,
  origin: Origin,
  report: Pick<Report, "error">,
): ChartSource {
  if (/^\w+:\/\/[^/]*@/.test(chart))
    report.error(path, "holds credentials, which would be stored in clear; remove them");
  if (/^https?:\/\//.test(chart)) return { name: chart };
  if (chart.startsWith("oci://")) {
    const slash = chart.lastIndexOf("/");
    const [name = "", tag] = chart.slice(slash + 1).split(":");
    if (tag !== undefined) report.error(path, "has a tag; remove it, and set `version`");
    return { repository: chart.slice(0, slash), name, version };
  }
  const location = resolve(origin.directory(path), chart);
  const found = origin.exists(location.endsWith(".tgz") ? location : resolve(location, "Chart.yaml"));
  if (!found)
    report.error(path, `there is no chart at ${chart}; give a chart's folder or .tgz from this file, or its address`);
  return { path: location, inProject: `./${relative(origin.root, location)}` };
}

/**
 * The object that records which stack owns an operator. It is cluster-wide, so that a second stack finds it whatever
 * namespace or method that stack uses.
 */
export function operatorMarker(operator: string): ObjectRef {
  return { apiVersion: RBAC, kind: "ClusterRole", name: `slipway-operator-${operator}` };
}

export function installedOperators({ units }: Plan): string[] {
  const installs = ({ key, steps }: Unit): boolean => steps.some(({ id }) => id === objectId(operatorMarker(key)));
  return units.filter((unit) => unit.kind === "operator" && installs(unit)).map(({ key }) => key);
}

/** The object that records which stack owns a workload's Helm release, since a release cannot carry our label. */
export function releaseMarker({ namespace, name }: Pick<Release, "namespace" | "name">): ObjectRef {
  return coreRef("ConfigMap", namespace, `slipway-release-${name}`);
}

export function isMarker(name: string): boolean {
  return /^slipway-(operator|release)-/.test(name);
}

export function markerOf(step: ReleaseStep): ObjectRef {
  return step.path[0] === "operators" ? operatorMarker(step.name) : releaseMarker(step);
}

/**
 * Whether a release can be imported. One with secret values cannot, because Pulumi's import stores and prints values in
 * clear.
 */
export function canImport({ values }: Pick<Release, "values">): boolean {
  return placeholders(values).length === 0;
}

/** What must hold to adopt a release. One that cannot be imported is installed again, over its existing objects. */
export function toAdopt(release: Release, marker: ObjectRef, path: Path): Expectation[] {
  const { name, namespace } = release;
  const message =
    "cannot adopt its Helm release, as that would show secret values in clear; drop the release's history, which keeps " +
    `its objects, with \`kubectl delete secret --namespace ${namespace} --selector owner=helm,name=${name}\`, and run this again`;
  return canImport(release)
    ? []
    : [{ type: "absent-unless-ours", object: releaseRef(namespace, name), marker, path, message }];
}
