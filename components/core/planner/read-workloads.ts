// The `workloads` section, with `forEach` and references expanded and each entry held to its type's schema.
import { dnsLabel } from "../config/fields";
import { holdTo, LimitError } from "../config/limits";
import { notAmong, parse } from "../config/parse";
import { formatPath, suggest, type Path, type Report } from "../config/problems";
import { expand, expandKey, type Scope } from "../config/references";
import { INVALID, isMap, mapValues, sortedEntries, type Value, type ValueMap } from "../config/values";
import type { Catalog } from "../plugins/catalog";
import type { Spec } from "../spec/stack";
import type { Refused, WorkloadEntry } from "../spec/workload";

interface Reading {
  scope: Scope;
  /** The cluster's `wait`. */
  wait: boolean;
  catalog: Catalog;
  report: Report;
}

export function readWorkloads(section: ValueMap, reading: Reading): Pick<Spec, "workloads" | "refused"> {
  const { scope, report } = reading;
  const refused: Refused[] = [];
  const entries = new Map<string, WorkloadEntry>();
  const paths = new Map<string, Path>();
  let count = 0;
  for (const [pattern, config] of sortedEntries(section)) {
    const path = ["workloads", pattern];
    if (!isMap(config)) {
      if (config !== INVALID)
        report.error(path, "is not a map; give it a `type` and that type's settings, or remove it");
      entries.set(pattern, "invalid");
      continue;
    }
    const { forEach, ...settings } = config;
    const items = forEach === undefined ? [undefined] : itemsOf(forEach, [...path, "forEach"], scope, report);
    holdTo("workloads", (count += items.length), forEach === undefined ? path : [...path, "forEach"]);
    for (const each of items) {
      const itemScope = { ...scope, each };
      const key = expandKey(pattern, path, itemScope, report);
      if (key === undefined) continue;
      const other = paths.get(key);
      if (other === path)
        report.error(path, `gives the key "${key}" more than once; put \${each.key} in it, and repeat no item`);
      else if (other) report.error(path, `gives the key "${key}", as ${formatPath(other)} does; rename one`);
      else {
        const read = readWorkload(key, settings, path, { ...reading, scope: itemScope });
        const isRefused = typeof read === "object" && "settings" in read;
        if (isRefused) refused.push(read);
        entries.set(key, isRefused ? "invalid" : read);
      }
      paths.set(key, other ?? path);
    }
  }
  return { workloads: new Map(sortedEntries(Object.fromEntries(entries))), refused };
}

export function itemsOf(forEach: Value, path: Path, scope: Scope, report: Report): Scope["each"][] {
  const items = expand(forEach, path, scope, report);
  if (Array.isArray(items))
    return items.map((value) => ({ key: typeof value === "object" ? undefined : String(value), value }));
  if (isMap(items)) return sortedEntries(items).map(([key, value]) => ({ key, value }));
  if (items !== INVALID)
    report.error(path, "must be a list or a map that is known before deployment; write it as [one, two]");
  return [];
}

function readWorkload(
  key: string,
  config: ValueMap,
  path: Path,
  { scope, wait, catalog, report }: Reading,
): WorkloadEntry | Refused {
  const { type: written, ...settings } = config;
  const typeName = expand(written, [...path, "type"], scope, report);
  const type = typeof typeName === "string" ? catalog.workloads.get(typeName) : undefined;
  if (!type) {
    const typo =
      typeName === undefined
        ? Object.keys(settings).find((key) => suggest(key, ["type"]).startsWith("did"))
        : undefined;
    if (typo) report.error([...path, typo], 'unknown key; did you mean "type"?');
    else if (typeName !== INVALID) report.error([...path, "type"], notAmong(typeName, [...catalog.workloads.keys()]));
    return "invalid";
  }
  // What only a disabled workload refers to need not exist in this environment.
  if (expand(settings.enabled, [...path, "enabled"], scope, report) === false) return "disabled";

  const expanded = mapValues(settings, (value, name) =>
    type.verbatim?.includes(name) ? value : expand(value, [...path, name], scope, report),
  );
  const spec = parse(type.schema, expanded, path, report);
  if (parse(dnsLabel, key, path, report) === undefined || !spec) return { path, settings: expanded };
  const name = spec.renamedFrom ?? key;
  return {
    key,
    name,
    namespace: spec.namespace ?? name,
    path,
    spec,
    type,
    wait: spec.wait ?? wait,
    expand(value, errors) {
      try {
        return expand(value, [], scope, errors) as ValueMap;
      } catch (error) {
        // The error's path points inside the expanded value, which the config does not have.
        throw error instanceof LimitError ? new LimitError(path, error.reason) : error;
      }
    },
  };
}
