// Helpers for AKHQ's configuration, which follows the rules of its framework, Micronaut.
import { stringify } from "yaml";
import { derive } from "../../core/config/derive";
import { defineFunction } from "../../core/config/functions";
import type { Path } from "../../core/config/problems";
import {
  isMap,
  isPlain,
  mapValues,
  replaceDeferred,
  type Deferred,
  type Json,
  type Value,
  type ValueMap,
} from "../../core/config/values";

export interface Setting {
  /** The setting's name, normalised to be the same whether it is nested or dotted, in camel case or with hyphens. */
  id: string;
  path: Path;
  value: Value;
}

export function settingId(name: string): string {
  return name.toLowerCase().replace(/[-_]|\[\d+\]/g, "");
}

/** Flattens nested maps into a list of settings. */
export function settingsIn(map: ValueMap, parent: Path = []): Setting[] {
  return Object.entries(map).flatMap(([key, value]) => {
    const path = [...parent, key];
    if (isMap(value)) return settingsIn(value, path);
    return value === undefined ? [] : [{ id: settingId(path.join(".")), path, value }];
  });
}

/** Whether two ids are equal, or one is a parent of the other, as `a.b` is of `a.b.c`. */
export function overlap(one: string, other: string): boolean {
  return `${one}.`.startsWith(`${other}.`) || `${other}.`.startsWith(`${one}.`);
}

const escaped = defineFunction("akhq/literal", (value: Json) =>
  typeof value === "string" ? value.replaceAll("${", () => "${:$}{") : value,
);

/** Keeps Micronaut from expanding `${…}` in a value. It has no escape, but `${:$}` gives a dollar sign. */
export function literal(value: Value): Value {
  if (Array.isArray(value)) return value.map(literal);
  if (isMap(value)) return mapValues(value, literal);
  return derive(value, escaped);
}

/** Like `literal`, but escapes only the values of references, so that the user's own Micronaut placeholders work. */
export function literalReferences(map: ValueMap): ValueMap {
  return replaceDeferred(map, literal) as ValueMap;
}

/**
 * Splits the config into plain values, for the ConfigMap, and values that are secret or known only at deployment, for
 * the Secret. A list stays whole, because Micronaut does not merge lists.
 */
export function split(map: ValueMap): { plain: ValueMap; deferred: ValueMap } {
  const plain: [string, Value][] = [];
  const deferred: [string, Value][] = [];
  for (const [key, value] of Object.entries(map)) {
    if (isPlain(value)) plain.push([key, value]);
    else if (!isMap(value)) deferred.push([key, value]);
    else {
      const inner = split(value);
      if (settingsIn(inner.plain).length > 0) plain.push([key, inner.plain]);
      deferred.push([key, inner.deferred]);
    }
  }
  return { plain: Object.fromEntries(plain), deferred: Object.fromEntries(deferred) };
}

const quotedYaml = defineFunction("akhq/yaml", (value: Json) => {
  const style = { defaultStringType: "QUOTE_DOUBLE", doubleQuotedAsJSON: true, sortMapEntries: true } as const;
  return stringify(value, { ...style, aliasDuplicateObjects: false });
});

/** All text is quoted, because Micronaut reads YAML 1.1, where a bare `no` or `0123` is not text. */
export function asYaml(map: ValueMap): string | Deferred {
  return derive(map, quotedYaml);
}
