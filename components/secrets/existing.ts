import { z } from "zod";
import { dataKey, objectName } from "../core/config/fields";
import type { SecretOrigin } from "../core/plugins/secret";
import { FIXED_TYPE } from "./service-account";

export const fromExisting = z.strictObject({
  type: z.literal("existing").describe("A Secret that someone else keeps. `up` stops if it is missing."),
  name: objectName.optional().describe("The Secret that someone else keeps. Default: this secret's key."),
  keys: z.array(dataKey).optional().describe("Its keys, so that references are checked without a cluster."),
});

const OTHERS = "has no effect on a Secret that someone else keeps; remove it";

export const existingSecret: SecretOrigin<z.output<typeof fromExisting>> & { schema: typeof fromExisting } = {
  name: "existing",
  schema: fromExisting,
  conflicts: ({ type, labels, adopt, protect, retain, publish }) => ({
    type: type && FIXED_TYPE,
    labels: labels && OTHERS,
    adopt: adopt ? OTHERS : undefined,
    protect: protect && !publish ? OTHERS : undefined,
    retain: retain && !publish ? OTHERS : undefined,
  }),
  // Someone else creates the Secret, so there is nothing to plan.
  plan() {},
  keys: ({ keys }) => keys,
  nameOf: ({ name }) => name,
  use(_, { object }, { user, path, keys, optional }) {
    const fix = "create it first, or let Slipway make it by giving the secret `data`";
    user.expect({ type: "present", object, keys, path, fix, soft: optional });
  },
};
