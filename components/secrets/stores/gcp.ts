// Google Secret Manager.
import type * as gcp from "@pulumi/gcp";
import { z } from "zod";
import { matching, scalarText } from "../../config/fields";
import { asText, derive, type Json } from "../../config/values";
import { enableApi } from "../../plan/gcp";
import type { SecretOrigin } from "../origins/type";
import { callersInput, checkSelection, selectedKeys, selectedValues, selection } from "./read";
import type { Publisher } from "./type";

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

export const gcpOrigin: SecretOrigin<z.output<typeof fromGcp>> = {
  keys: selectedKeys,
  values(from, name, draft) {
    const partsOf = (id: Json): (string | undefined)[] => ID.exec(asText(id)) ?? [];
    // This look-up needs only roles/secretmanager.secretAccessor, and getSecretVersion needs more.
    const stored = draft.common<gcp.secretmanager.GetSecretVersionAccessOutputArgs>(
      "gcp:secretmanager/getSecretVersionAccess:getSecretVersionAccess",
      `secret/${name}`,
      {
        secret: derive(from.id, (id) => partsOf(id)[2] ?? asText(id)),
        project: from.project ?? derive(from.id, (id) => partsOf(id)[1] ?? null) ?? undefined,
        version: from.version,
      },
    );
    return selectedValues(from, stored.getSecret("secretData"), ["secrets", name, "from"], draft.origin);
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

export const gcpPublisher: Publisher<z.output<typeof toGcp>> = {
  place: ({ project }) => project,
  plan({ project, locations }, { name, json, unit, draft, options }) {
    const replicas = [...new Set(locations)].sort().map((location) => ({ location }));
    const secret = unit.cloud<gcp.secretmanager.SecretArgs>(
      "gcp:secretmanager/secret:Secret",
      unit.unit.name,
      { secretId: name, project, replication: locations ? { userManaged: { replicas } } : { auto: {} } },
      // With new locations it keeps its name, which the old one must give up first.
      { ...options, deleteBeforeReplace: true, after: [project ? undefined : enableApi(draft, "secretmanager")] },
    );
    // A new value replaces this, which by default would destroy the old value for good.
    unit.cloud<gcp.secretmanager.SecretVersionArgs>(
      "gcp:secretmanager/secretVersion:SecretVersion",
      unit.unit.name,
      { secret: secret.get("id"), secretData: json, deletionPolicy: "DISABLE" },
      { ...options, protect: false },
    );
  },
};
