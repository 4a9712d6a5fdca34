// AWS Secrets Manager.
import type * as aws from "@pulumi/aws";
import { z } from "zod";
import { awsKmsKey, awsRegionName, regionOfArn } from "../../clouds/aws-fields";
import { derive } from "../../core/config/derive";
import { callersInput, matching } from "../../core/config/fields";
import { defineFunction } from "../../core/config/functions";
import { asText, type Json } from "../../core/config/values";
import { writeSecret, type SecretOrigin, type SecretStore } from "../../core/plugins/secret";
import { checkSelection, selectedKeys, selectedValues, selection } from "./read";

const NAME = String.raw`[\w/+=.@-]{1,512}`;
const type = z.literal("aws-secrets-manager").describe("AWS Secrets Manager.");

export const fromAws = selection
  .extend({
    type,
    id: z
      .union([
        matching(
          new RegExp(String.raw`^(${NAME}|arn:aws[\w-]*:secretsmanager:[\w-]+:\d{12}:secret:${NAME}-[A-Za-z0-9]{6})$`),
          "a secret's name, or its whole ARN, which ends in a hyphen and six characters",
        ),
        callersInput,
      ])
      .describe("Its name or ARN."),
    region: awsRegionName.optional().describe("The region that holds it. Default: the ARN's, or the provider's."),
    stage: z.string().min(1).max(256).optional().describe("A version's label. Default: AWSCURRENT."),
    version: matching(/^\S{32,64}$/, "a version's id, or put a label in `stage`")
      .optional()
      .describe("A version's id, in place of `stage`."),
  })
  .superRefine((from, ctx) => {
    const fail = (key: string, message: string): void => ctx.addIssue({ code: "custom", path: [key], message });
    checkSelection(from, ctx);
    if (from.stage && from.version) fail("version", "excludes `stage`; remove one of them");
    const home = typeof from.id === "string" ? regionOfArn(from.id) : undefined;
    if (home && from.region && home !== from.region) fail("region", `differs from the ARN's, ${home}; remove it`);
  });

const regionOfId = defineFunction("aws-secrets-manager/region", (id: Json) => regionOfArn(asText(id)) ?? null);

export const awsOrigin: SecretOrigin<z.output<typeof fromAws>> & { schema: typeof fromAws } = {
  name: type.value,
  schema: fromAws,
  plan: (_, placement) => writeSecret(placement),
  storedAt: ({ id, region }) => (typeof id === "string" ? { name: id, location: region } : undefined),
  keys: selectedKeys,
  values(from, name, draft) {
    const { id, stage, version } = from;
    const region = from.region ?? derive(id, regionOfId) ?? undefined;
    const stored = draft.common<aws.secretsmanager.GetSecretVersionOutputArgs>(
      "aws:secretsmanager/getSecretVersion:getSecretVersion",
      `secret/${name}`,
      { secretId: id, region, versionStage: stage, versionId: version },
    );
    return selectedValues(from, stored.getSecret("secretString"), name);
  },
};

export const toAws = z.strictObject({
  type,
  name: matching(new RegExp(`^${NAME}$`), "at most 512 letters, digits and /_+=.@-")
    .optional()
    .describe("Changing it replaces the stored secret. Default: this secret's key."),
  region: awsRegionName.optional().describe("Changing it replaces the stored secret. Default: the provider's."),
  kmsKey: awsKmsKey
    .optional()
    .describe(
      "A key's ARN, required for a name that starts with `AmazonMSK_`. Default: the account's key for Secrets Manager.",
    ),
  recoveryDays: z
    .int()
    .refine((days) => days === 0 || (days >= 7 && days <= 30), "is not allowed by AWS; use 0, or 7 to 30")
    .default(30)
    .describe(
      "How long a deleted secret can be restored, and keeps its name taken: 7 to 30, or 0 to delete it at once and for good.",
    ),
});

export const awsStore: SecretStore<z.output<typeof toAws>> & { schema: typeof toAws } = {
  name: type.value,
  schema: toAws,
  locationOf: ({ region }) => region,
  plan({ path, spec: { region, kmsKey, recoveryDays } }, { name, json, unit, draft: { report }, options }) {
    if (name.startsWith("AmazonMSK_") && !kmsKey)
      report.error([...path, "kmsKey"], "is required, as MSK cannot use a secret under the default key; add one");
    if (kmsKey && region && regionOfArn(kmsKey) !== region)
      report.error([...path, "kmsKey"], `is not in the secret's region; use a key in ${region}`);
    if (/-[A-Za-z0-9]{6}$/.test(name)) {
      const fix = "choose another, or have readers use its name or whole ARN";
      report.warn([...path, "name"], `"${name}" ends as an ARN does, so AWS cannot find it by a partial ARN; ${fix}`);
    }

    const secret = unit.cloud<aws.secretsmanager.SecretArgs>(
      "aws:secretsmanager/secret:Secret",
      unit.unit.name,
      { name, region, kmsKeyId: kmsKey, recoveryWindowInDays: recoveryDays },
      options,
    );
    // A new value replaces the version, so the version is never protected.
    unit.cloud<aws.secretsmanager.SecretVersionArgs>(
      "aws:secretsmanager/secretVersion:SecretVersion",
      unit.unit.name,
      { secretId: secret.get("arn"), region, secretString: json },
      { ...options, protect: false },
    );
  },
};
