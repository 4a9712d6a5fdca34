import assert from "node:assert/strict";
import { z } from "zod";
import { catalog } from "../../components/catalog";
import { workloadSchema } from "../../components/core/spec/workload";
import { registerWorkload } from "../../components/library/register";
import { ingressSchema, planIngress } from "../../components/workloads/ingress";
import { assertRefused, objectOf, planOf, precedes, stepOf, warningsOf } from "../support/plan";

const ALB = "alb.ingress.kubernetes.io/";
const ARN = "arn:aws:acm:eu-central-1:111122223333:certificate/1";
const INGRESS = "Ingress/web/web";

const site = {
  name: "test-site",
  component: "TestSite",
  schema: workloadSchema.extend({ ingress: ingressSchema, secure: z.boolean().default(false) }),
  plan(workload, context) {
    const { ingress, secure } = workload.spec;
    const backend = { service: "pages", port: 8080, protocol: secure ? "HTTPS" : "HTTP", sticky: secure };
    return {
      summary: "",
      address: planIngress(ingress, { ...backend, healthCheckPath: "/up" }, workload, context).url,
    };
  },
};
const web = (ingress, more = {}) => ({ type: site.name, ingress: { host: "web.example.com", ...ingress }, ...more });
const config = (ingress, more?) => ({ workloads: { web: web(ingress, more) } });
const annotationsOf = (ingress, more?) => objectOf(planOf(config(ingress, more)), INGRESS).metadata.annotations;

describe("ingress", () => {
  before(() => registerWorkload(site));
  after(() => catalog.workloads.delete(site.name));

  it("routes a host to the workload's Service", () => {
    const plan = planOf(config({ className: "nginx" }));
    const backend = { service: { name: "pages", port: { number: 8080 } } };
    assert.deepEqual(objectOf(plan, INGRESS).spec, {
      ingressClassName: "nginx",
      rules: [{ host: "web.example.com", http: { paths: [{ path: "/", pathType: "Prefix", backend }] } }],
    });
    assert.equal(plan.workloads.web.address, "http://web.example.com");
  });

  it("gets a certificate from an issuer, and waits for it unless that is ACME (trap 6)", () => {
    for (const [way, wait] of [
      [{ ca: {} }, true],
      [{ acme: { ingressClassName: "nginx" } }, false],
    ]) {
      const plan = planOf({ workloads: { main: { type: "issuer", ...way }, web: web({ tls: { issuer: "main" } }) } });
      const { secretName, dnsNames } = objectOf(plan, "Certificate/web/web-ingress").spec;
      assert.deepEqual(objectOf(plan, INGRESS).spec.tls, [{ hosts: dnsNames, secretName }]);
      assert.equal(stepOf(plan, "Certificate/web/web-ingress").wait, wait);
      assert.equal(plan.workloads.web.address, "https://web.example.com");
    }
  });

  it("places a secret that has a certificate", () => {
    const withKeys = (data) => ({ ...config({ tls: { secret: "own" } }), secrets: { own: { data } } });
    assert.ok(precedes(planOf(withKeys({ "tls.crt": "c", "tls.key": "k" })), "Secret/web/own", INGRESS));
    assertRefused(withKeys({ "tls.crt": "c" }), /has no key "tls.key"/);
  });

  it("sets up HTTPS and sticky sessions to the pods, or warns that it cannot", () => {
    const secure = { secure: true };
    const nginx = annotationsOf({ className: "nginx" }, secure);
    assert.equal(nginx["nginx.ingress.kubernetes.io/backend-protocol"], "HTTPS");
    assert.equal(nginx["nginx.ingress.kubernetes.io/affinity"], "cookie");
    assert.match(
      annotationsOf({ className: "alb" }, secure)[`${ALB}target-group-attributes`],
      /stickiness.enabled=true/,
    );
    assert.match(warningsOf(planOf(config({ className: "traefik" }, secure))), /needs HTTPS to its pods and sticky/);
  });

  it("tells external-dns, and lets annotations win, as text", () => {
    const dns = "external-dns.alpha.kubernetes.io/";
    assert.deepEqual(annotationsOf({ externalDns: { ttl: "2m", target: "a" }, annotations: { [`${dns}target`]: 1 } }), {
      [`${dns}hostname`]: "web.example.com",
      [`${dns}ttl`]: "120",
      [`${dns}target`]: "1",
    });
    assert.deepEqual(annotationsOf({ externalDns: false }), { [`${dns}ingress-hostname-source`]: "annotation-only" });
  });

  it("gives an AWS load balancer safe defaults and every option", () => {
    const alb = { certificateArn: ARN, subnets: ["b", "a"], group: "apps", order: 0, idleTimeout: "5m" };
    const written = Object.entries(annotationsOf({ alb })).map(([key, value]) => [key.replace(ALB, ""), value]);
    assert.deepEqual(Object.fromEntries(written), {
      scheme: "internal",
      "target-type": "ip",
      "backend-protocol": "HTTP",
      "listen-ports": '[{"HTTP":80},{"HTTPS":443}]',
      "certificate-arn": ARN,
      "ssl-policy": "ELBSecurityPolicy-TLS13-1-2-2021-06",
      "ssl-redirect": "443",
      subnets: "a,b",
      "group.name": "apps",
      "group.order": "0",
      "healthcheck-path": "/up",
      "load-balancer-attributes": "idle_timeout.timeout_seconds=300",
    });
  });

  it("refuses authentication that guards nothing, and a Service's annotations (EKS trap 19)", () => {
    const deny = { [`${ALB}auth-on-unauthenticated-request`]: "deny" };
    const oidc = { ...deny, [`${ALB}auth-type`]: "oidc" };
    const alb = { certificateArn: ARN };
    assertRefused(config({ alb, annotations: deny }), /protects nothing alone/);
    assertRefused(config({ alb: { ...alb, redirectToHttps: false }, annotations: oidc }), /port 80 would stay open/);
    assertRefused(
      config({ annotations: { "service.beta.kubernetes.io/aws-load-balancer-type": "nlb" } }),
      /only on a Service/,
    );
    assert.equal(annotationsOf({ alb, annotations: oidc })[`${ALB}auth-type`], "oidc");
  });

  it("refuses members of a group that disagree (EKS trap 19)", () => {
    const base = { group: "apps", certificateArn: ARN, subnets: ["a", "b"] };
    const pair = (other) => ({
      workloads: { a: web({ alb: base }), b: web({ host: "b.example.com", alb: { ...base, ...other } }) },
    });
    for (const other of [{ scheme: "internet-facing" }, { subnets: ["a", "c"] }, { sslPolicy: "other" }])
      assertRefused(pair(other), new RegExp(`alb.${Object.keys(other)[0]}: differs from that of workloads.a`));
    assert.ok(planOf(pair({ subnets: ["b", "a"] })));
    assert.ok(planOf(pair({ group: "other", scheme: "internet-facing" })));
  });

  it("refuses what would have no effect", () => {
    assertRefused(config({ className: "alb", tls: { secret: "own" } }), /an AWS load balancer cannot read/);
    assertRefused(config({ alb: { sslPolicy: "x", order: 1 } }), [/sslPolicy: has no effect/, /order: has no effect/]);
    assertRefused(config({ tls: {} }), /either `issuer` or `secret`/);
    assertRefused({ workloads: { a: web({}), b: web({}) } }, /is the host of workloads.a too/);
  });
});
