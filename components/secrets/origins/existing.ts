import { z } from "zod";
import { dataKey, objectName } from "../../config/fields";
import type { SecretOrigin } from "./type";

export const fromExisting = z.strictObject({
  type: z.literal("existing").describe("A Secret that someone else keeps. `up` stops if it is missing."),
  name: objectName.optional().describe("The Secret that someone else keeps. Default: this secret's key."),
  keys: z.array(dataKey).optional().describe("Its keys, so that references are checked without a cluster."),
});

export const existing: SecretOrigin<z.output<typeof fromExisting>> = {
  keys: ({ keys }) => keys,
  nameOf: ({ name }) => name,
  use(_, { object }, { user, path, keys, optional }) {
    const fix = "create it first, or let Slipway make it by giving the secret `data`";
    user.unit.expectations.push({ type: "present", object, keys, path, fix, soft: optional });
  },
};
