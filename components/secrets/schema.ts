import { z } from "zod";
import { dataKey, dnsLabel, labels, looseText } from "../config/fields";
import { fromSchema } from "./origins";
import { publishSchema } from "./stores/publish";

const generate = z.strictObject({
  length: z.int().min(8).max(1024).default(32).describe("How many characters. Changing it makes a new value."),
  special: z.boolean().default(false).describe("Use punctuation too. Changing it makes a new value."),
});

export const secretSchema = z
  .strictObject({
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
    from: fromSchema.optional().describe("Where the secret comes from, in place of `data`."),
    publish: publishSchema.optional().describe("A cloud's store that gets a copy, as one JSON object."),
    type: z
      .string()
      .optional()
      .describe(
        "The Secret's type, with `data`, Vault or a cloud's store. Changing it replaces the Secret. Default: Opaque.",
      ),
    namespaces: z.array(dnsLabel).default([]).describe("Namespaces that need it, besides those that refer to it."),
    labels: labels.optional().describe("Labels for the Secret."),
    adopt: z.boolean().default(false).describe("Take over a Secret of this name that is already there."),
    protect: z.boolean().default(false).describe("Refuse to delete it, or to generate its values anew."),
  })
  .superRefine((secret, ctx) => {
    const fail = (path: string[], message: string): void => ctx.addIssue({ code: "custom", path, message });
    if (!secret.data && !secret.from) fail([], "has no content; give it `data` or `from`");
    if (secret.data && secret.from) fail(["from"], "excludes `data`; remove one of them");
    if (secret.type && (secret.from?.type === "existing" || secret.from?.type === "service-account"))
      fail(["type"], "applies to `data` only, or to a secret from Vault or a cloud's store; remove it");
    if (secret.from?.type !== "existing") return;
    for (const key of ["labels", "adopt", "protect"] as const) {
      if (secret[key] && !(key === "protect" && secret.publish))
        fail([key], "has no effect on a Secret that someone else keeps; remove it");
    }
  });

export type SecretConfig = z.input<typeof secretSchema>;
export type SecretSpec = z.output<typeof secretSchema>;
export type Generate = z.output<typeof generate>;
