// Values that are computed from others, which may be known only at deployment.
import { callFunction, defineFunction, type PlanFunction } from "./functions";
import { asText, Deferred, placeholders, stableJson, type Json, type Source, type Value } from "./values";

/** Applies a function now if the value is known, and otherwise at deployment. */
export function derive<Result extends Json>(
  from: Value,
  { name, run }: PlanFunction<never, Result>,
): Result | Deferred {
  const [first] = placeholders(from);
  return first ? new Deferred({ type: "derived", by: name, from }, first.path) : run(from as never);
}

/** The value of a derived placeholder, once what it is derived from is known. */
export function evaluate({ by }: Extract<Source, { type: "derived" }>, known: Json): Json {
  return callFunction(by, known);
}

export const toText = defineFunction("text", asText);
export const toJson = defineFunction("json", (value: Json) => stableJson(value));
const joined = defineFunction("concat", (parts: Json[]) => parts.map(asText).join(""));
const encoded = defineFunction("base64", (value: Json) => Buffer.from(asText(value)).toString("base64"));

/** The parts as one text. */
export function concat(parts: Value[]): string | Deferred {
  return derive(parts, joined);
}

/** A template literal whose parts may be known only at deployment. */
export function interpolate(literals: TemplateStringsArray, ...parts: Value[]): string | Deferred {
  return concat(literals.flatMap((literal, index) => (index < parts.length ? [literal, parts[index]] : [literal])));
}

export function base64(value: Value): string | Deferred {
  return derive(value, encoded);
}
