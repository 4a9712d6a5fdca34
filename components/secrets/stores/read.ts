// Turns the text stored in AWS Secrets Manager or Google Secret Manager into a secret's keys and values.
import { z } from "zod";
import { derive } from "../../core/config/derive";
import { dataKey } from "../../core/config/fields";
import { defineFunction } from "../../core/config/functions";
import { failAt } from "../../core/config/problems";
import { asText, isMap, mapValues, own, type Deferred, type Json, type ValueMap } from "../../core/config/values";

/** How a stored value becomes keys. */
export const selection = z.strictObject({
  keys: z
    .union([
      z.array(dataKey).min(1),
      z
        .record(dataKey, z.string().min(1))
        .refine((keys) => Object.keys(keys).length > 0, "is empty; name a key, or remove it"),
    ])
    .optional()
    .describe("For a JSON object: the keys to take, or a map from this secret's key to the stored one."),
  asKey: dataKey.optional().describe("For any text: the key that takes the whole value."),
});

type Selection = z.output<typeof selection>;

export function checkSelection({ keys, asKey }: Selection, ctx: z.RefinementCtx): void {
  if (keys && asKey) ctx.addIssue({ code: "custom", path: ["asKey"], message: "excludes `keys`; remove one of them" });
  if (keys || asKey) return;
  const message = "is required; list the JSON keys to take, or set `asKey` for a value that is not JSON";
  ctx.addIssue({ code: "custom", path: ["keys"], message });
}

/** Maps each of this secret's keys to its key in the stored JSON. */
function storedKeys({ keys = [] }: Selection): Record<string, string> {
  return Array.isArray(keys) ? Object.fromEntries(keys.map((key) => [key, key])) : keys;
}

export function selectedKeys(from: Selection): string[] {
  return from.asKey ? [from.asKey] : Object.keys(storedKeys(from)).sort();
}

/** Extracts the selected values. No error message quotes the stored text, not even its keys. */
export function selectedValues(from: Selection, stored: Deferred, secret: string): ValueMap {
  if (from.asKey) return { [from.asKey]: derive({ stored, secret }, storedText) };
  return mapValues(storedKeys(from), (key) => derive({ stored, secret, key }, storedField));
}

interface Stored {
  stored: Json;
  /** The secret's key under `secrets`, for error messages. */
  secret: string;
}

const storedText = defineFunction("stores/text", ({ stored, secret }: Stored) =>
  typeof stored === "string" && stored !== "" && !stored.includes("\uFFFD")
    ? stored
    : failAt(
        ["secrets", secret, "from", "id"],
        "names a secret that is binary or empty; store it as text, in base64 if need be",
      ),
);

const storedField = defineFunction("stores/field", ({ key, ...read }: Stored & { key: string }) => {
  const fail = (message: string): never => failAt(["secrets", read.secret, "from", "keys"], message);
  const fields =
    fieldsOf(storedText.run(read)) ?? fail("needs a JSON object, but the store holds none; use `asKey` instead");
  const field = own(fields, key) ?? fail(`the stored secret has no value for "${key}"; check its name`);
  if (typeof field === "number" && Math.abs(field) > Number.MAX_SAFE_INTEGER)
    fail(`"${key}" is a number too long to read exactly; store it in quotes`);
  return asText(field);
});

function fieldsOf(text: string): Record<string, Json> | undefined {
  try {
    const value: unknown = JSON.parse(text);
    return isMap(value) ? (value as Record<string, Json>) : undefined;
  } catch {
    // The parser's message would quote the value.
    return undefined;
  }
}
