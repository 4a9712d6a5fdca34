// AKHQ's configuration as Micronaut reads it.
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
  /** The same for every spelling: nested or dotted, in camel case or with hyphens. */
  id: string;
  path: Path;
  value: Value;
}

export function settingId(name: string): string {
  return name.toLowerCase().replace(/[-_]|\[\d+\]/g, "");
}

/** Every value but a map. */
export function settingsIn(map: ValueMap, parent: Path = []): Setting[] {
  return Object.entries(map).flatMap(([key, value]) => {
    const path = [...parent, key];
    if (isMap(value)) return settingsIn(value, path);
    return value === undefined ? [] : [{ id: settingId(path.join(".")), path, value }];
  });
}

/** Whether one is the other, or holds it. */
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

/** The same for references alone, so that a placeholder in the user's own text still works. */
export function literalReferences(map: ValueMap): ValueMap {
  return replaceDeferred(map, literal) as ValueMap;
}

/** What is known now, for the ConfigMap, and the rest, for the Secret. A list stays whole, as lists do not merge. */
export function split(map: ValueMap): { open: ValueMap; sealed: ValueMap } {
  const open: [string, Value][] = [];
  const sealed: [string, Value][] = [];
  for (const [key, value] of Object.entries(map)) {
    if (isPlain(value)) open.push([key, value]);
    else if (!isMap(value)) sealed.push([key, value]);
    else {
      const inner = split(value);
      if (settingsIn(inner.open).length > 0) open.push([key, inner.open]);
      sealed.push([key, inner.sealed]);
    }
  }
  return { open: Object.fromEntries(open), sealed: Object.fromEntries(sealed) };
}

const quotedYaml = defineFunction("akhq/yaml", (value: Json) => {
  const style = { defaultStringType: "QUOTE_DOUBLE", doubleQuotedAsJSON: true, sortMapEntries: true } as const;
  return stringify(value, { ...style, aliasDuplicateObjects: false });
});

/** All text is quoted, since Micronaut reads YAML 1.1, where `no` and `0123` are none. */
export function asYaml(map: ValueMap): string | Deferred {
  return derive(map, quotedYaml);
}
