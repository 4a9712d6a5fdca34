import { z } from "zod";
import { dataKey, dnsLabel, labels, looseText } from "../config/fields";

const generate = z.strictObject({
  length: z.int().min(8).max(1024).default(32).describe("How many characters. Changing it makes a new value."),
  special: z.boolean().default(false).describe("Use punctuation too. Changing it makes a new value."),
});

/** The keys of a secret. Those under `from` and `publish` come from the catalog's origins and stores. */
export const commonSecret = z.strictObject({
  data: z
    .record(
      dataKey,
      z.union([
        looseText,
        z.strictObject({
          generate: generate
            .nullable()
            .transform((g) => g ?? generate.parse({}))
            .describe("A random value, made once and kept in the state."),
        }),
      ]),
    )
    .optional()
    .describe("Each value is text, `secure:` or `generate`. Required without `from`."),
  from: z.looseObject({ type: z.string() }).optional().describe("Where the secret comes from, in place of `data`."),
  publish: z
    .looseObject({ type: z.string(), name: z.string().optional() })
    .optional()
    .describe("A cloud's store that gets a copy, as one JSON object."),
  type: z
    .string()
    .optional()
    .describe(
      "The Secret's type, where Slipway or an operator writes the Secret. Changing it replaces the Secret. Default: Opaque.",
    ),
  namespaces: z.array(dnsLabel).default([]).describe("Namespaces that need it, besides those that refer to it."),
  labels: labels.optional().describe("Labels for the Secret."),
  adopt: z.boolean().default(false).describe("Take over a Secret of this name that is already there."),
  protect: z
    .boolean()
    .optional()
    .describe(
      "Refuse to delete it, or to generate its values anew. Default: true for a generated value that protected data uses.",
    ),
  retain: z.boolean().default(false).describe("When it is removed, leave its Secrets and give them up."),
  renamedFrom: dnsLabel
    .optional()
    .describe("Its first key. It keeps its generated values, and the names of its Secrets and of its published copy."),
});

export type SecretSpec = z.output<typeof commonSecret> & {
  /** Its key as it is written, if `forEach` made it. */
  pattern?: string;
};

/** Where the config has the secret with this key. */
export function secretPath(key: string, secrets: ReadonlyMap<string, SecretSpec | undefined>): string[] {
  return ["secrets", secrets.get(key)?.pattern ?? key];
}

/** The name of what a secret makes: its key, or the key that it had first. */
export function keptName(key: string, secret: Pick<SecretSpec, "renamedFrom"> | undefined): string {
  return secret?.renamedFrom ?? key;
}
