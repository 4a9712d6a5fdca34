import { z } from "zod";
import { objectName, seconds } from "../../core/config/fields";
import { unlessEmpty } from "../../core/config/values";
import type { WorkloadType } from "../../core/plugins/workload";
import { workloadSchema } from "../../core/spec/workload";
import { atLeast, commonName, hostPattern, privateKey } from "./fields";
import { issuerReference, issuerRefOf } from "./issuer-reference";
import { addCertificate } from "./object";

const DEFAULT_DURATION = "2160h";
const USAGES = [
  "digital signature",
  "key encipherment",
  "key agreement",
  "data encipherment",
  "server auth",
  "client auth",
  "code signing",
  "email protection",
] as const;

const ipAddress = z.string().refine((ip) => z.ipv4().safeParse(ip).success || z.ipv6().safeParse(ip).success, {
  error: "is no IP address; correct it, or put a name under `hosts`",
});

export const certificateSchema = workloadSchema
  .extend({
    issuer: issuerReference.describe("An `issuer` workload's key, or {name, kind} for one that someone else keeps."),
    hosts: z
      .array(hostPattern)
      .default([])
      .describe("The DNS names that it is valid for. It needs these, `ipAddresses` or `commonName`."),
    ipAddresses: z.array(ipAddress).default([]).describe("The IP addresses that it is valid for."),
    commonName: commonName.optional().describe("The subject's name, for a client's certificate. Default: none."),
    secretName: objectName.optional().describe("The Secret to write. Default: the workload's name and `-tls`."),
    duration: atLeast("1h").optional().describe("How long it is valid. Default: 2160h, 90 days."),
    renewBefore: atLeast("5m").optional().describe("How long before its end it is renewed. Default: a third."),
    privateKey: privateKey.optional().describe("Its key."),
    usages: z
      .array(z.enum(USAGES))
      .optional()
      .describe("What its key may be used for. Default: digital signature and key encipherment."),
  })
  .superRefine(({ hosts, ipAddresses, commonName, duration = DEFAULT_DURATION, renewBefore }, ctx) => {
    const fail = (key: string, message: string): void => ctx.addIssue({ code: "custom", path: [key], message });
    if (hosts.length + ipAddresses.length === 0 && commonName === undefined) {
      fail("hosts", "is required; list a host, or give `ipAddresses` or `commonName`");
    }
    if (renewBefore !== undefined && seconds(duration) > 0 && seconds(renewBefore) >= seconds(duration)) {
      fail("renewBefore", `is not less than the duration (${duration}); shorten it, or raise \`duration\``);
    }
  });

type CertificateSpec = z.output<typeof certificateSchema>;

export const certificate: WorkloadType<CertificateSpec> & { schema: typeof certificateSchema } = {
  name: "certificate",
  component: "Certificate",
  schema: certificateSchema,

  plan({ name, namespace, spec, wait }, context) {
    const { hosts, ipAddresses, commonName, duration, renewBefore, privateKey, usages } = spec;
    const { secretName = `${name}-tls` } = spec;
    const issuer = issuerRefOf(spec.issuer, context.at("issuer"), context, namespace);
    const names = { commonName, dnsNames: unlessEmpty(hosts), ipAddresses: unlessEmpty(ipAddresses) };
    addCertificate(
      { name, namespace, secretName, issuer, spec: { ...names, duration, renewBefore, privateKey, usages } },
      context,
      // An ACME challenge needs DNS and an ingress, which may come after this.
      { wait: issuer.acme ? (spec.wait ?? false) : wait, protect: context.protect },
    );
    return { summary: `${[...hosts, ...ipAddresses].join(", ") || commonName} from ${issuer.name}` };
  },
};
