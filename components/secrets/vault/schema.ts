import { z } from "zod";
import { address, dnsLabel, duration, matching, objectName, secretReference, text } from "../../core/config/fields";

export const vaultPath = matching(/^[^/\s](.*[^/\s])?$/, "a path with no slash at either end, such as team/app");

const auth = z.discriminatedUnion("type", [
  z.strictObject({
    type: z.literal("kubernetes").describe("Log in with the token of a Kubernetes account."),
    mount: vaultPath.default("kubernetes").describe("Where the auth method is mounted, without `auth/`."),
    role: z.string().min(1).describe("A role that is bound to the account in each namespace."),
    serviceAccount: objectName.optional().describe("The account that logs in. Default: `vault-` and this key."),
    createServiceAccount: z.boolean().default(true).describe("false: it is there already, in each namespace."),
    audiences: z.array(z.string()).optional().describe("The token's audiences, if the role demands one."),
  }),
  z.strictObject({
    type: z.literal("approle").describe("Log in with a role's id and a secret id."),
    mount: vaultPath.default("approle").describe("Where the auth method is mounted, without `auth/`."),
    roleId: text.describe("The role's id."),
    secretId: secretReference.describe("The secret id, as ${secrets.NAME.KEY}."),
  }),
]);

export const vaultSchema = z
  .strictObject({
    address: address("https", "http").describe("Vault's URL, as pods reach it."),
    auth: auth.describe("How to log in."),
    caCert: text.optional().describe("A private CA's certificate in PEM, or a reference to one."),
    tlsServerName: z.string().min(1).optional().describe("The name in Vault's certificate, if not the address's."),
    skipTLSVerify: z.boolean().default(false).describe("Trust any certificate. For trials only."),
    timeout: duration.optional().describe("How long a request may take."),
    vaultNamespace: vaultPath.optional().describe("A namespace of Vault Enterprise, not of Kubernetes."),
    namespaces: z.array(dnsLabel).default([]).describe("Namespaces to connect, besides those that use its secrets."),
    adopt: z.boolean().default(false).describe("Take over objects that are already there."),
  })
  .superRefine((vault, ctx) => {
    const fail = (path: string[], message: string): void => ctx.addIssue({ code: "custom", path, message });
    if (vault.caCert !== undefined && vault.skipTLSVerify) fail(["skipTLSVerify"], "would ignore `caCert`; remove it");
    if (typeof vault.caCert === "string" && !vault.caCert.includes("-----BEGIN CERTIFICATE-----")) {
      fail(["caCert"], "is no certificate in PEM; paste its text, or write ${secrets.NAME.KEY}");
    }
    for (const key of ["caCert", "tlsServerName", "skipTLSVerify"] as const) {
      if (vault[key] && vault.address.startsWith("http:")) fail([key], "has no effect on http://; use https://");
    }
    if (vault.auth.mount.startsWith("auth/")) fail(["auth", "mount"], "starts with auth/, which is added; remove that");
  });

export type VaultSpec = z.output<typeof vaultSchema>;
