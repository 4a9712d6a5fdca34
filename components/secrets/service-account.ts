import { z } from "zod";
import { objectName } from "../core/config/fields";
import { coreRef } from "../core/plan/names";
import { secretObject, serviceAccount } from "../core/plan/objects";
import type { SecretOrigin } from "../core/plugins/secret";

export const fromServiceAccount = z.strictObject({
  type: z
    .literal("service-account")
    .describe("A token that Kubernetes writes, with the keys `token`, `ca.crt` and `namespace`."),
  name: objectName.describe("The account to make a long-lived token for."),
  create: z.boolean().default(false).describe("Create the account too."),
});

export const FIXED_TYPE = "applies to `data` only, or to a secret from Vault or a cloud's store; remove it";

export const accountToken: SecretOrigin<z.output<typeof fromServiceAccount>> & { schema: typeof fromServiceAccount } = {
  name: "service-account",
  schema: fromServiceAccount,
  conflicts: ({ type }) => ({ type: type && FIXED_TYPE }),
  keys: () => ["token", "ca.crt", "namespace"],
  plan({ spec: from }, { name, namespace, secret: { labels }, unit }) {
    // The ServiceAccount must exist first, or Kubernetes deletes the token. The `default` account always exists.
    if (from.create) unit.add(serviceAccount({ name: from.name, namespace }), { stage: -1 });
    else if (from.name !== "default") {
      const object = coreRef("ServiceAccount", namespace, from.name);
      const fix = "create it first, or set `from.create: true`";
      const path = [...unit.unit.path, "from", "name"];
      unit.expect({ type: "present", object, path, fix, soft: false });
    }
    const annotations = { "kubernetes.io/service-account.name": from.name };
    unit.add(secretObject({ name, namespace, labels, annotations }, {}, "kubernetes.io/service-account-token"));
  },
};
