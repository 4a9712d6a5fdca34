// Google Secret Manager.
import type * as gcp from "@pulumi/gcp";
import { z } from "zod";
import { enableApi } from "../../clouds/gcp";
import { derive } from "../../core/config/derive";
import { callersInput, matching, scalarText } from "../../core/config/fields";
import { defineFunction } from "../../core/config/functions";
import { asText, type Json } from "../../core/config/values";
import { writeSecret, type SecretOrigin, type SecretStore } from "../../core/plugins/secret";
import { checkSelection, selectedKeys, selectedValues, selection } from "./read";

const ID = /^(?:projects\/([-a-z0-9.:]+)\/secrets\/)?([\w-]{1,255})$/;
const type = z.literal("gcp-secret-manager").describe("Google Secret Manager.");
const project = matching(/^([-a-z0-9.]+:)?[a-z0-9][-a-z0-9]{4,28}[a-z0-9]$/, "a project's id, such as acme-prod");

export const fromGcp = selection
  .extend({
    type,
    id: z
      .union([matching(ID, "a secret's name, or projects/PROJECT/secrets/NAME without a version"), callersInput])
      .describe("Its name, or projects/PROJECT/secrets/NAME."),
    project: project.optional().describe("The project that holds it. Default: the one in `id`, or the provider's."),
    version: scalarText
      .pipe(matching(/^([1-9]\d*|[A-Za-z][\w-]{0,62})$/, "a version's number or alias"))
      .optional()
      .describe("A version's number or alias. Default: latest."),
  })
  .superRefine((from, ctx) => {
    checkSelection(from, ctx);
    if (from.project && typeof from.id === "string" && from.id.includes("/"))
      ctx.addIssue({ code: "custom", path: ["project"], message: "is part of `id` already; remove it" });
  });

const nameInId = defineFunction("gcp-secret-manager/name", (id: Json) => ID.exec(asText(id))?.[2] ?? asText(id));
const projectInId = defineFunction("gcp-secret-manager/project", (id: Json) => ID.exec(asText(id))?.[1] ?? null);

export const gcpOrigin: SecretOrigin<z.output<typeof fromGcp>> & { schema: typeof fromGcp } = {
  name: type.value,
  schema: fromGcp,
  plan: (_, placement) => writeSecret(placement),
  storedAt: ({ id, project }) => (typeof id === "string" ? { name: id, location: project } : undefined),
  keys: selectedKeys,
  values(from, name, draft) {
    // This look-up needs only roles/secretmanager.secretAccessor, and getSecretVersion needs more.
    const stored = draft.common<gcp.secretmanager.GetSecretVersionAccessOutputArgs>(
      "gcp:secretmanager/getSecretVersionAccess:getSecretVersionAccess",
      `secret/${name}`,
      {
        secret: derive(from.id, nameInId),
        project: from.project ?? derive(from.id, projectInId) ?? undefined,
        version: from.version,
      },
    );
    return selectedValues(from, stored.getSecret("secretData"), name);
  },
};

export const toGcp = z.strictObject({
  type,
  name: matching(/^[\w-]{1,255}$/, "at most 255 letters, digits, hyphens and underscores")
    .optional()
    .describe("Changing it replaces the stored secret. Default: this secret's key."),
  project: project.optional().describe("Changing it replaces the stored secret. Default: the provider's."),
  locations: z
    .array(matching(/^[a-z]+-[a-z]+\d+$/, "a region, such as europe-west1"))
    .min(1)
    .optional()
    .describe("The regions that hold it. Changing them replaces the stored secret. Default: Google chooses."),
});

export const gcpStore: SecretStore<z.output<typeof toGcp>> & { schema: typeof toGcp } = {
  name: type.value,
  schema: toGcp,
  locationOf: ({ project }) => project,
  plan({ spec: { project, locations } }, { name, json, unit, draft, options }) {
    const replicas = [...new Set(locations)].sort().map((location) => ({ location }));
    const secret = unit.cloud<gcp.secretmanager.SecretArgs>(
      "gcp:secretmanager/secret:Secret",
      unit.unit.name,
      { secretId: name, project, replication: locations ? { userManaged: { replicas } } : { auto: {} } },
      // A change of `locations` replaces the secret under the same name, so the old one must be deleted first.
      { ...options, deleteBeforeReplace: true, after: [project ? undefined : enableApi(draft, "secretmanager")] },
    );
    // A new value replaces the version. Without `DISABLE`, that would destroy the old value for good.
    unit.cloud<gcp.secretmanager.SecretVersionArgs>(
      "gcp:secretmanager/secretVersion:SecretVersion",
      unit.unit.name,
      { secret: secret.get("id"), secretData: json, deletionPolicy: "DISABLE" },
      { ...options, protect: false },
    );
  },
};
