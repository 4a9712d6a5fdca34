// What may be written for a schema, as a TypeScript type with a doc comment on every key.
import { z } from "zod";
import { anyValue, secretReference } from "../../components/core/config/fields";
import { prose } from "./tables";

type Schema = z.core.$ZodType;

const definitionOf = (schema: Schema): z.core.$ZodTypes["_zod"]["def"] => (schema as z.core.$ZodTypes)._zod.def;

/** `path` names the key in errors. Throws for a key without a description, and for a kind of schema that is new here. */
export function typeText(schema: Schema, path: string): string {
  const all = [...new Set(alternatives(schema, path))];
  // `Input<string>` includes `string`.
  return all.filter((one) => one !== "string" || !all.includes("Input<string>")).join(" | ");
}

/** An object type with these keys. */
export function objectText(shape: z.core.$ZodShape, path: string): string {
  const members = Object.entries(shape).map(([key, schema]) => {
    const at = `${path}.${key}`;
    const type = typeText(schema, at);
    const name = JSON.stringify(key);
    // With `undefined`, so that it may be passed under `exactOptionalPropertyTypes` too.
    const member = schema._zod.optin
      ? `${name}?: ${type === "undefined" ? "" : `${type} | `}undefined`
      : `${name}: ${type}`;
    return `${commentFor(schema, at)}\n${member};`;
  });
  return members.length === 0 ? "Record<string, never>" : `{\n${members.join("\n")}\n}`;
}

export function docComment(description: string, ...tags: string[]): string {
  const lines = [prose(description), ...tags].map((line) => line.replaceAll("*/", "*\\/"));
  return lines.length === 1 ? `/** ${lines[0]} */` : `/**\n${lines.map((line) => ` * ${line}\n`).join("")} */`;
}

function alternatives(schema: Schema, path: string): string[] {
  const def = definitionOf(schema);
  // `describe` copies a schema, but keeps its definition.
  if (def === definitionOf(anyValue)) return ["AnyInput"];
  if (def === definitionOf(secretReference)) return ["string", "Output<string>"];
  switch (def.type) {
    case "string":
    case "number":
    case "boolean":
    case "null":
    case "undefined":
      return [def.type];
    case "literal":
      return def.values.map((value) => JSON.stringify(value));
    case "enum":
      return Object.values(def.entries).map((value) => JSON.stringify(value));
    // Every custom schema takes a placeholder, which a program writes as a reference or as an output.
    case "custom":
      return ["Input<string>"];
    case "optional":
    case "default":
    case "prefault":
      return alternatives(def.innerType, path);
    case "nullable":
      return [...alternatives(def.innerType, path), "null"];
    case "pipe":
      // `z.preprocess` starts with a function, which has no type of its own.
      return alternatives(definitionOf(def.in).type === "transform" ? def.out : def.in, path);
    case "union":
      return def.options.flatMap((option) => alternatives(option, path));
    case "array":
      return [`(${typeText(def.element, `${path}[]`)})[]`];
    case "record":
      return [`Record<${typeText(def.keyType, path)}, ${typeText(def.valueType, `${path}.NAME`)}>`];
    case "object":
      return [objectText(def.shape, path)];
    default:
      throw new Error(`${path} is a zod ${def.type}, which has no TypeScript form yet; add one to type-text.ts`);
  }
}

function commentFor(schema: Schema, path: string): string {
  const layers = layersOf(schema);
  const description = layers.map((layer) => z.globalRegistry.get(layer)?.description?.trim()).find(Boolean);
  if (!description) throw new Error(`${path} has no description; say what it is for with .describe()`);
  const preset = layers.map(definitionOf).find((def) => def.type === "default" || def.type === "prefault");
  return preset ? docComment(description, `@default ${JSON.stringify(preset.defaultValue)}`) : docComment(description);
}

/** The schema, and each that it wraps, as `optional` does. */
function layersOf(schema: Schema): Schema[] {
  const def = definitionOf(schema);
  return [schema, ...("innerType" in def ? layersOf(def.innerType) : [])];
}
