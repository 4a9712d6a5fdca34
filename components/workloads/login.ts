// What the `login` of every workload has in common.
import { z } from "zod";
import { address, deferred, looseText, matching } from "../core/config/fields";
import { Deferred } from "../core/config/values";

/** A value that must be a reference, such as a password, and may not be written in clear in the config. */
export const hidden = z.custom((value) => value instanceof Deferred, {
  error: "would be stored in clear; put the value under `secrets` and write ${secrets.NAME.KEY}",
}) as typeof deferred;

export const identity = matching(
  /^\S(.*\S)?$/,
  "the name that the provider gives, on one line and without spaces around it",
);

export const commonOidc = z.strictObject({
  type: z.literal("oidc").describe("An OpenID Connect provider."),
  discoveryUrl: z
    .union([address("https", "http"), deferred])
    .describe("The provider's .well-known/openid-configuration."),
  clientId: looseText.describe("The client's id at the provider."),
  clientSecret: hidden.describe("The client's secret."),
  usernameClaim: z.string().min(1).default("email").describe("The claim that names the user."),
  scopes: z
    .array(matching(/^[^\s,]+$/, "one scope for each entry"))
    .default([])
    .describe("Scopes to ask for beside the usual ones, such as openid and email."),
  admins: z.array(identity).default([]).describe("Users who may do everything."),
  readers: z.array(identity).default([]).describe("Users who may see everything."),
});
