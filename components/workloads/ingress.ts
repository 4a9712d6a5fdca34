// The `ingress` setting of every workload that serves pages.
import { z } from "zod";
import { derive } from "../core/config/derive";
import { dnsLabel, duration, labelKey, looseText, matching, objectName, seconds, text } from "../core/config/fields";
import { defineFunction } from "../core/config/functions";
import { replaceDeferred, sourceKey, stableJson, type Value, type ValueMap } from "../core/config/values";
import type { WorkloadContext } from "../core/plugins/workload";
import type { Workload } from "../core/spec/workload";
import { hostName } from "./certificate/fields";
import { issuerReference, issuerRefOf } from "./certificate/issuer-reference";
import { addCertificate, TLS_KEYS } from "./certificate/object";

const ALB = "alb.ingress.kubernetes.io/";
const ALB_CONTROLLER = "aws-load-balancer-controller";
const NGINX = "nginx.ingress.kubernetes.io/";
const EXTERNAL_DNS = "external-dns.alpha.kubernetes.io/";
/** The load balancer's default TLS policy dates from 2016. */
const TLS_POLICY = "ELBSecurityPolicy-TLS13-1-2-2021-06";

const albSchema = z.strictObject({
  scheme: z
    .enum(["internal", "internet-facing"])
    .default("internal")
    .describe("Changing it replaces the load balancer."),
  targetType: z.enum(["ip", "instance"]).default("ip").describe("`instance` needs a NodePort Service."),
  certificateArn: text
    .refine((arn) => typeof arn !== "string" || arn.startsWith("arn:"), {
      error: "is no ARN; copy the certificate's from ACM",
    })
    .optional()
    .describe("An ACM certificate, which turns HTTPS on."),
  sslPolicy: z.string().min(1).optional().describe(`The TLS policy. Default: ${TLS_POLICY}.`),
  redirectToHttps: z.boolean().optional().describe("false serves port 80 too. Default: true with HTTPS."),
  subnets: z.array(text).min(1).optional().describe("Subnet ids or names, in two zones or more. Default: by tag."),
  inboundCidrs: z.array(text).min(1).optional().describe("Who may connect. Default: everyone."),
  group: matching(/^[a-z0-9]([-.a-z0-9]{0,61}[a-z0-9])?$/, "at most 63 lower-case letters, digits, hyphens and dots")
    .optional()
    .describe("Ingresses of one group share a load balancer. Changing it moves to another."),
  order: z.int().min(-1000).max(1000).optional().describe("Its place among the group's rules, lowest first."),
  healthCheckPath: matching(/^\/\S*$/, "a path that starts with /")
    .optional()
    .describe("The path that the load balancer checks. Default: the workload's own."),
  successCodes: looseText.optional().describe("What a healthy target answers, such as 200-399. Default: 200."),
  idleTimeout: duration
    .refine((time) => seconds(time) <= 4000, { error: "is more than a load balancer allows; use at most 4000s" })
    .optional()
    .describe("How long a silent connection stays open. Default: 60s."),
});

const tlsSchema = z
  .strictObject({
    issuer: issuerReference.optional().describe("An `issuer` workload's key, or {name, kind}."),
    secret: dnsLabel.optional().describe("A secret with `tls.crt` and `tls.key`."),
  })
  .refine(({ issuer, secret }) => (issuer === undefined) !== (secret === undefined), {
    error: "needs one source of its certificate; give it either `issuer` or `secret`",
  });

const externalDnsSchema = z.strictObject({
  ttl: duration.optional().describe("How long the record may be cached."),
  target: text.optional().describe("What the record points at. Default: the ingress's address."),
});

export const ingressSchema = z.strictObject({
  host: hostName.describe("The name that it is reached by."),
  className: objectName.optional().describe("The ingress class. Default: alb with `alb`, else the cluster's default."),
  tls: z
    .union([z.boolean(), tlsSchema])
    .optional()
    .describe("HTTPS, from an `issuer` or a `secret`. true: the controller finds a certificate itself."),
  externalDns: z
    .union([z.boolean(), externalDnsSchema])
    .optional()
    .describe("Have external-dns publish the host. false keeps it from doing so."),
  annotations: z.record(labelKey, looseText).default({}).describe("Annotations, over those that Slipway sets."),
  wait: z.boolean().optional().describe("Wait until it has an address. Default: the workload's `wait`."),
  alb: albSchema.optional().describe("Settings for the AWS Load Balancer Controller."),
});

export type IngressSpec = z.output<typeof ingressSchema>;

export interface IngressBackend {
  service: string;
  port: number;
  protocol: "HTTP" | "HTTPS";
  healthCheckPath?: string;
  /** Whether a browser must keep reaching the same pod. */
  sticky?: boolean;
  /** The stage of the Ingress: that of the Service, or later. */
  stage?: number;
}

/** Adds the Ingress that a workload's `ingress` key asks for, and its Certificate. */
export function planIngress(
  ingress: IngressSpec,
  backend: IngressBackend,
  workload: Pick<Workload, "name" | "namespace" | "wait">,
  context: WorkloadContext,
): { host: string; url: string; tls: boolean } {
  const { host, className = ingress.alb && "alb" } = ingress;
  const isAlb = className === "alb" || ingress.alb !== undefined;
  const tls = Boolean(ingress.tls) || ingress.alb?.certificateArn !== undefined;
  context.checks.claim(
    `ingress host ${className ?? ""}/${host}`,
    context.at("ingress", "host"),
    (other) => `is the host of ${other} too; give each its own`,
  );
  for (const key of Object.keys(ingress.annotations)) {
    const at = context.at("ingress", "annotations", key);
    if (key.startsWith("service.beta.kubernetes.io/")) context.error(at, "has an effect only on a Service; remove it");
    if (key === "kubernetes.io/ingress.class") context.error(at, "is outdated; set `className`");
  }

  const annotations = {
    ...externalDnsAnnotations(ingress),
    ...(isAlb ? planAlb(ingress, backend, tls, context) : nginxAnnotations(ingress, backend, context)),
    ...ingress.annotations,
  };
  const secretName = isAlb ? undefined : planTlsSecret(ingress, backend, workload, context);
  const service = { name: backend.service, port: { number: backend.port } };
  context.add(
    {
      apiVersion: "networking.k8s.io/v1",
      kind: "Ingress",
      metadata: { name: workload.name, namespace: workload.namespace, annotations },
      spec: {
        ingressClassName: className,
        tls: ingress.tls ? [{ hosts: [host], secretName }] : undefined,
        rules: [{ host, http: { paths: [{ path: "/", pathType: "Prefix", backend: { service } }] } }],
      },
    },
    { stage: backend.stage, wait: ingress.wait },
  );
  return { host, url: `${tls ? "https" : "http"}://${host}`, tls };
}

function planTlsSecret(
  { host, tls }: IngressSpec,
  { stage }: IngressBackend,
  { name, namespace, wait }: Pick<Workload, "name" | "namespace" | "wait">,
  context: WorkloadContext,
): string | undefined {
  if (typeof tls !== "object") return undefined;
  if (tls.issuer === undefined) {
    return context.refs.secret(tls.secret ?? "", context.at("ingress", "tls", "secret"), TLS_KEYS).name;
  }
  const issuer = issuerRefOf(tls.issuer, context.at("ingress", "tls", "issuer"), context, namespace);
  const secretName = `${name}-ingress-tls`;
  addCertificate({ name: `${name}-ingress`, namespace, secretName, issuer, spec: { dnsNames: [host] } }, context, {
    stage,
    // Do not wait for an ACME certificate, because its challenge needs this Ingress and its DNS record.
    wait: wait && !issuer.acme,
  });
  return secretName;
}

function externalDnsAnnotations({ host, externalDns }: IngressSpec): ValueMap {
  if (externalDns === undefined) return {};
  // By default, external-dns publishes the host of every rule.
  if (externalDns === false) return prefixed(EXTERNAL_DNS, { "ingress-hostname-source": "annotation-only" });
  const { ttl, target } = externalDns === true ? {} : externalDns;
  return prefixed(EXTERNAL_DNS, { hostname: host, ttl: ttl && String(seconds(ttl)), target });
}

function nginxAnnotations(
  { className = "nginx", annotations }: IngressSpec,
  { protocol, sticky }: IngressBackend,
  context: WorkloadContext,
): ValueMap {
  const needs = [protocol === "HTTPS" && "HTTPS to its pods", sticky && "sticky sessions"].filter(Boolean);
  if (needs.length > 0 && !className.includes("nginx") && Object.keys(annotations).length === 0) {
    context.warn(
      context.at("ingress", "className"),
      `this workload needs ${needs.join(" and ")}, which Slipway sets up only for ingress-nginx and alb; add your controller's \`annotations\``,
    );
  }
  return prefixed(NGINX, {
    ...(protocol === "HTTPS" && { "backend-protocol": protocol }),
    ...(sticky && { affinity: "cookie", "affinity-mode": "persistent" }),
  });
}

/** Plans what an AWS load balancer needs, and returns the Ingress's annotations. */
function planAlb(ingress: IngressSpec, backend: IngressBackend, tls: boolean, context: WorkloadContext): ValueMap {
  const alb = ingress.alb ?? albSchema.parse({});
  // Only on EKS can Slipway make the controller's role. Elsewhere, the user brings the controller.
  if (context.cluster.cloud === "aws" || context.stack.operators.get(ALB_CONTROLLER)?.install)
    context.operator(ALB_CONTROLLER);
  const refuse = (path: string[], message: string): void => context.error(context.at("ingress", ...path), message);
  if (typeof ingress.tls === "object") {
    refuse(["tls"], "makes a Secret, which an AWS load balancer cannot read; set `alb.certificateArn`, or `tls: true`");
  }
  if (ingress.tls === false && tls) refuse(["tls"], "contradicts `alb.certificateArn`; remove one of them");
  for (const key of ["sslPolicy", "redirectToHttps"] as const) {
    if (alb[key] && !tls) refuse(["alb", key], "has no effect without HTTPS; set `certificateArn`, or remove this");
  }
  if (alb.order !== undefined && !alb.group) refuse(["alb", "order"], "has no effect alone; set `group` too");

  const annotations = {
    ...prefixed(ALB, {
      scheme: alb.scheme,
      "target-type": alb.targetType,
      "backend-protocol": backend.protocol,
      "listen-ports": JSON.stringify([{ HTTP: 80 }, ...(tls ? [{ HTTPS: 443 }] : [])]),
      "certificate-arn": alb.certificateArn,
      "ssl-policy": tls ? (alb.sslPolicy ?? TLS_POLICY) : undefined,
      "ssl-redirect": tls && alb.redirectToHttps !== false ? "443" : undefined,
      subnets: commaList(alb.subnets),
      "inbound-cidrs": commaList(alb.inboundCidrs),
      "group.name": alb.group,
      "group.order": alb.order?.toString(),
      "healthcheck-path": alb.healthCheckPath ?? backend.healthCheckPath,
      "success-codes": alb.successCodes,
      "load-balancer-attributes": alb.idleTimeout && `idle_timeout.timeout_seconds=${seconds(alb.idleTimeout)}`,
      "target-group-attributes": backend.sticky ? "stickiness.enabled=true,stickiness.type=lb_cookie" : undefined,
    }),
    ...ingress.annotations,
  };
  const setting = (name: string): Value => annotations[ALB + name];

  const authenticates = (setting("auth-type") ?? "none") !== "none";
  if (setting("auth-on-unauthenticated-request") !== undefined && !authenticates) {
    refuse(["annotations", `${ALB}auth-on-unauthenticated-request`], `protects nothing alone; set ${ALB}auth-type too`);
  }
  const ports = setting("listen-ports");
  if (authenticates && setting("ssl-redirect") === undefined && typeof ports === "string" && ports.includes('"HTTP"')) {
    refuse(
      ["annotations", `${ALB}auth-type`],
      "guards only HTTPS, and port 80 would stay open; set `alb.certificateArn`, and leave `redirectToHttps` on",
    );
  }

  const group = setting("group.name");
  const shared = {
    scheme: setting("scheme"),
    subnets: setting("subnets"),
    sslPolicy: setting("ssl-policy"),
    inboundCidrs: setting("inbound-cidrs"),
    idleTimeout: alb.idleTimeout && seconds(alb.idleTimeout),
  };
  for (const [key, value] of Object.entries(shared)) {
    if (typeof group !== "string" || value === undefined) continue;
    context.checks.claim(
      `alb group ${group} ${key}`,
      context.at("ingress", "alb", key),
      (other) => `differs from that of ${other}, which would stop all of group "${group}"; make them the same`,
      stableJson(replaceDeferred(value, sourceKey)),
    );
  }
  return annotations;
}

const sortedWithCommas = defineFunction("ingress/list", (items: string[]) => items.flat().sort().join(","));

/** Joins the items with commas. They are sorted, so that reordering them in the config changes nothing. */
function commaList(items: Value[] | undefined): Value {
  return items && derive(items, sortedWithCommas);
}

function prefixed(prefix: string, entries: ValueMap): ValueMap {
  const given = Object.entries(entries).filter(([, value]) => value !== undefined);
  return Object.fromEntries(given.map(([key, value]) => [prefix + key, value]));
}
