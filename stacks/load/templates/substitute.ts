// Parameters reach a template's workloads as one hidden var. They are then substituted with all other references, in
// one pass, and inside inline manifests only after the YAML is parsed: a value never becomes a reference or structure.
import { isMap, own, type Value, type ValueMap } from "../../../components/core/config/values";
import type { Params } from "./params";

/** Holds the parameters of each workload that is made from a template, by its key. */
export const PARAMS_VAR = "(params)";

function mapTexts(value: Value, change: (text: string) => string): Value {
  if (typeof value === "string") return change(value);
  if (Array.isArray(value)) return value.map((item) => mapTexts(item, change));
  if (!isMap(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [change(key), mapTexts(item, change)]));
}

/** What expands to exactly this value. */
export function escaped(value: Value): Value {
  return mapTexts(value, (text) => text.replaceAll("${", () => "$${"));
}

/** Points each `${params.…}` at the parameters of the workload `key`. */
export function bound<T extends Value>(value: T, key: string): T {
  const point = (token: string): string => (token === "$${" ? token : `\${vars.${PARAMS_VAR}.${key}.`);
  return mapTexts(value, (text) => text.replace(/\$\$\{|\$\{params\./g, point)) as T;
}

/** A message, with references as the template wrote them. */
export function unbound(message: string): string {
  return message.replace(/\$\{vars\.\(params\)\.[^.]+\./g, () => "${params.");
}

/** The parameter that is the whole of this value. */
export function wholeParam(value: Value): string | undefined {
  return typeof value === "string" ? /^\$\{params\.([\w-]+)\s*\}$/.exec(value)?.[1] : undefined;
}

/** Leaves out each key and item whose whole value is a parameter that has none. */
export function withoutUnset<T extends Value>(value: T, params: Params, given: ValueMap): T {
  const isSet = (item: Value): boolean => {
    const name = wholeParam(item);
    return name === undefined || !own(params, name) || own(given, name) !== undefined;
  };
  const inner = (item: Value): Value => withoutUnset(item, params, given);
  if (Array.isArray(value)) return value.filter(isSet).map(inner) as T;
  if (!isMap(value)) return value;
  const kept = Object.entries(value).filter(([, item]) => isSet(item));
  return Object.fromEntries(kept.map(([key, item]) => [key, inner(item)])) as T;
}
