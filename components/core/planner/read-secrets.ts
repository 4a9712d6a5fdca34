// The `secrets` section. Its keys are listed before any entry is read, as one secret can refer to another.
import { dnsLabel } from "../config/fields";
import { parse } from "../config/parse";
import { formatPath, type Report } from "../config/problems";
import { expand, expandKey, type Scope } from "../config/references";
import { isMap, sortedEntries, type Value, type ValueMap } from "../config/values";
import type { Catalog } from "../plugins/catalog";
import type { Spec } from "../spec/stack";
import { itemsOf } from "./read-workloads";

interface Entry {
  pattern: string;
  settings: Value;
  each?: Scope["each"];
}

/** The entries by key, with `forEach` expanded. */
export function listSecrets(section: ValueMap, scope: Scope, report: Report): Map<string, Entry> {
  const entries = new Map<string, Entry>();
  const add = (key: string, entry: Entry): void => {
    const other = entries.get(key)?.pattern;
    const path = ["secrets", entry.pattern];
    if (other === undefined) entries.set(key, entry);
    else if (other === entry.pattern)
      report.error(path, `gives the key "${key}" more than once; put \${each.key} in it, and repeat no item`);
    else report.error(path, `gives the key "${key}", as ${formatPath(["secrets", other])} does; rename one`);
  };
  for (const [pattern, config] of sortedEntries(section)) {
    if (!isMap(config) || config.forEach === undefined) {
      add(pattern, { pattern, settings: config ?? {} });
      continue;
    }
    const { forEach, ...settings } = config;
    for (const each of itemsOf(forEach, ["secrets", pattern, "forEach"], scope, report)) {
      const key = expandKey(pattern, ["secrets", pattern], { ...scope, each }, report);
      if (key !== undefined) add(key, { pattern, settings, each });
    }
  }
  return new Map(sortedEntries(Object.fromEntries(entries)));
}

export function readSecrets(
  entries: Map<string, Entry>,
  catalog: Catalog,
  report: Report,
  scope: Scope,
): Spec["secrets"] {
  return new Map(
    [...entries].map(([key, { pattern, settings, each }]) => {
      const path = ["secrets", pattern];
      const isNamed = parse(dnsLabel, key, path, report) !== undefined;
      const spec = parse(catalog.secretSchema(), expand(settings, path, { ...scope, each }, report), path, report);
      return [key, isNamed && spec ? { ...spec, ...(each && { pattern }) } : undefined];
    }),
  );
}
