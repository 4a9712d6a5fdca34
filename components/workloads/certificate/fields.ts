// The settings that certificates and private CAs share.
import { z } from "zod";
import { duration, matching, seconds } from "../../core/config/fields";

const LABEL = "[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?";
const HOST = `${LABEL}(\\.${LABEL})*`;
export const LONGEST_COMMON_NAME = 64;

export const hostName = matching(
  new RegExp(`^(?=.{1,253}$)(?![\\d.]+$)${HOST}$`),
  "a host name in lower case, such as app.example.com, without scheme, port or path",
);

export const hostPattern = matching(
  new RegExp(`^(?=.{1,253}$)(?![\\d.]+$)(\\*\\.)?${HOST}$`),
  "a host name in lower case, such as app.example.com or *.example.com",
);

export const commonName = z
  .string()
  .min(1)
  .refine((name) => Buffer.byteLength(name) <= LONGEST_COMMON_NAME, {
    error: `is longer than the ${LONGEST_COMMON_NAME} bytes that a certificate allows; shorten it, or remove it`,
  });

/** A duration of at least `least`. cert-manager's webhook enforces these minimums, but its CRD does not. */
export function atLeast(least: string): z.ZodString {
  return duration.refine((time) => !duration.safeParse(time).success || seconds(time) >= seconds(least), {
    error: `is too short for cert-manager; use ${least} or more`,
  });
}

const KEY_SIZES = { RSA: [2048, 3072, 4096, 8192], ECDSA: [256, 384, 521], Ed25519: [] as number[] };

export const privateKey = z
  .strictObject({
    algorithm: z.enum(["RSA", "ECDSA", "Ed25519"]).optional().describe("The kind of key. Default: RSA."),
    size: z.int().optional().describe("In bits. Default: 2048 for RSA, 256 for ECDSA."),
    encoding: z.enum(["PKCS1", "PKCS8"]).optional().describe("The key's format in the Secret. Default: PKCS1."),
    rotationPolicy: z
      .enum(["Always", "Never"])
      .optional()
      .describe("Whether a renewal makes a new key. Default: Always, but Never for a CA."),
  })
  .superRefine(({ algorithm = "RSA", size }, ctx) => {
    const sizes = KEY_SIZES[algorithm];
    if (size === undefined || sizes.includes(size)) return;
    const fix = sizes.length > 0 ? `use one of: ${sizes.join(", ")}` : "remove it";
    ctx.addIssue({ code: "custom", path: ["size"], message: `is no size of an ${algorithm} key; ${fix}` });
  });
