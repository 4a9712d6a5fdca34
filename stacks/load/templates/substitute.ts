// Rewrites `${params.x}` as a reference to one hidden var. Parameters are then expanded in the same pass as all other
// references, and in inline manifests only after the YAML is parsed. So a parameter's value can never inject a
// reference or YAML structure.
import { isMap, own, type Value, type ValueMap } from "../../../components/core/config/values";
import type { Params } from "./params";

/** The hidden var. It maps the key of each workload that uses a template to that workload's parameters. */
export const PARAMS_VAR = "(params)";

function mapTexts(value: Value, change: (text: string) => string): Value {
  if (typeof value === "string") return change(value);
  if (Array.isArray(value)) return value.map((item) => mapTexts(item, change));
  if (!isMap(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [change(key), mapTexts(item, change)]));
}

/** Escapes each `${`, so that expanding the result gives back exactly this value. */
export function escaped(value: Value): Value {
  return mapTexts(value, (text) => text.replaceAll("${", () => "$${"));
}

/** Points each `${params.…}` at the parameters of the workload `key`. */
export function bindParams<T extends Value>(value: T, key: string): T {
  const point = (token: string): string => (token === "$${" ? token : `\${vars.${PARAMS_VAR}.${key}.`);
  return mapTexts(value, (text) => text.replace(/\$\$\{|\$\{params\./g, point)) as T;
}

/** Reverses `bindParams` in a message, so that references appear as the template wrote them. */
export function unbindParams(message: string): string {
  return message.replace(/\$\{vars\.\(params\)\.[^.]+\./g, () => "${params.");
}

/** The parameter's name, if the value is exactly `${params.NAME}`. */
export function wholeParam(value: Value): string | undefined {
  return typeof value === "string" ? /^\$\{params\.([\w-]+)\s*\}$/.exec(value)?.[1] : undefined;
}

/** Drops each key and list item whose whole value is a reference to a parameter that is not set. */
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
