// What may be written for a schema, in the reference's words.
import { z } from "zod";
import { callersInput, dnsLabel, duration, secretReference } from "../../components/core/config/fields";
import { hidden } from "../../components/workloads/login";

/** A JSON Schema, as far as the reference reads it. `title` is the name of a type that is explained elsewhere. */
export interface Shape {
  title?: string;
  description?: string;
  default?: unknown;
  type?: string | string[];
  const?: unknown;
  enum?: unknown[];
  not?: object;
  minimum?: number;
  maximum?: number;
  anyOf?: Shape[];
  /** Alternatives that are chosen by a key, such as `type`. */
  oneOf?: Shape[];
  items?: Shape;
  properties?: Record<string, Shape>;
  required?: string[];
  additionalProperties?: Shape | boolean;
}

export type Titles = [schema: z.ZodType, title: string][];

const SCALARS: Titles = [
  [hidden, "secret reference"],
  [secretReference, "secret reference"],
  [dnsLabel, "name"],
  [duration, "duration"],
];
const NOUNS: Record<string, string> = { string: "text", object: "map", array: "list" };
/** zod bounds every integer, and Kubernetes many; such bounds tell a reader nothing. */
const HUGE = 2 ** 31 - 1;

export function shapeOf(schema: z.ZodType, titles: Titles = []): Shape {
  return z.toJSONSchema(schema, {
    io: "input",
    unrepresentable: "any",
    override({ zodSchema, jsonSchema }) {
      const { def } = zodSchema._zod;
      // `describe` copies a schema, but keeps its definition.
      const [, title] = [...SCALARS, ...titles].find(([known]) => known._zod.def === def) ?? [];
      if (title ?? def.type === "custom") jsonSchema.title = title ?? "reference";
      // zod leaves out the default of what it transforms.
      if (def.type === "default") jsonSchema.default = def.defaultValue;
      // Neither can be written in a file.
      if (def.type === "undefined" || def === callersInput._zod.def) jsonSchema.not = {};
    },
  }) as Shape;
}

export function code(value: unknown): string {
  return `\`${typeof value === "string" ? value : JSON.stringify(value).replaceAll(",", ", ")}\``;
}

export function typeOf(shape: Shape): string {
  const all = [...new Set(nounsOf(shape))];
  // Such text may be written without quotes.
  const isText = ["text", "number", "boolean"].every((noun) => all.includes(noun));
  const nouns = isText ? all.filter((noun) => noun !== "number" && noun !== "boolean") : all;
  return [nouns.slice(0, -1).join(", "), nouns.at(-1)].filter(Boolean).join(" or ");
}

function nounsOf(shape: Shape): string[] {
  if (shape.not) return [];
  if (shape.title) return [shape.title];
  if (shape.anyOf) return shape.anyOf.flatMap(nounsOf);
  if (shape.oneOf) return ["map, by `type`"];
  if (shape.const !== undefined) return [code(shape.const)];
  if (shape.enum) return shape.enum.map(code);
  if (shape.type === undefined) return ["any"];
  const inner = shape.items ?? shape.additionalProperties;
  const item = typeof inner === "object" ? typeOf(inner) : "any";
  const items = item.includes(" or ") ? `(${item})` : item.replace(/^(name|map|list|integer)\b/, "$1s");
  const detail = item === "any" ? rangeOf(shape) : ` of ${items}`;
  return [shape.type].flat().flatMap((type) => (type === "null" ? [] : `${NOUNS[type] ?? type}${detail}`));
}

function rangeOf({ minimum = -HUGE, maximum = HUGE }: Shape): string {
  if (maximum >= HUGE) return minimum > -HUGE ? ` from ${minimum}` : "";
  return minimum > -HUGE ? ` from ${minimum} to ${maximum}` : ` up to ${maximum}`;
}
