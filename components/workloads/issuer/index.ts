import type { ValueMap } from "../../core/config/values";
import type { StepOptions } from "../../core/draft/draft";
import type { WorkloadType } from "../../core/plugins/workload";
import { certManager, clusterResourceNamespace } from "../../operators/cert-manager";
import { CERT_MANAGER_API, issuerKind } from "../certificate/issuer-reference";
import { addCertificate, READY, TLS_KEYS } from "../certificate/object";
import { issuerSchema, type IssuerSpec } from "./schema";

export const issuer: WorkloadType<IssuerSpec> & { schema: typeof issuerSchema } = {
  name: "issuer",
  component: "Issuer",
  schema: issuerSchema,

  plan({ name, namespace, spec }, context) {
    const operator = context.operator(certManager.name);
    const kind = issuerKind(spec);
    // Where cert-manager looks for this issuer's Secrets.
    const home = kind === "Issuer" ? namespace : clusterResourceNamespace(operator, operator.namespace);
    const add = (head: { kind: string; name: string }, body: ValueMap, options: StepOptions): void => {
      const metadata = { name: head.name, namespace: head.kind === "Issuer" ? home : undefined };
      context.add(
        { apiVersion: CERT_MANAGER_API, kind: head.kind, metadata, spec: body },
        { ...options, ready: READY },
      );
    };
    const finish = (body: ValueMap, way: string): { summary: string } => {
      add({ kind, name }, body, { stage: 2, protect: context.protect });
      return { summary: `${kind}, ${way}` };
    };

    if (spec.acme) {
      const { server, email, ingressClassName, solvers = [], secrets } = spec.acme;
      secrets.forEach((secret, index) =>
        context.refs.secret(secret, context.at("acme", "secrets", index), [], { namespace: home }),
      );
      const http01 = ingressClassName === undefined ? [] : [{ http01: { ingress: { ingressClassName } } }];
      const privateKeySecretRef = { name: `${name}-acme-account` };
      context.objects.reserve({ apiVersion: "v1", kind: "Secret", namespace: home, ...privateKeySecretRef });
      return finish({ acme: { server, email, privateKeySecretRef, solvers: [...solvers, ...http01] } }, "ACME");
    }
    if (!spec.ca) return finish({ selfSigned: {} }, "self-signed");

    const { secret, commonName = name, duration = "87600h", privateKey } = spec.ca;
    if (secret !== undefined) {
      const use = context.refs.secret(secret, context.at("ca", "secret"), TLS_KEYS, { namespace: home });
      return finish({ ca: { secretName: use.name } }, "your own CA");
    }
    const root = { kind: "Issuer", name: `${name}-root` } as const;
    const secretName = `${name}-ca`;
    add(root, { selfSigned: {} }, { stage: 0 });
    // A renewal with a new key would break every certificate that the CA has signed.
    const caSpec = { isCA: true, commonName, duration, privateKey: { rotationPolicy: "Never", ...privateKey } };
    addCertificate({ name: secretName, namespace: home, secretName, issuer: root, spec: caSpec }, context, {
      stage: 1,
      protect: context.protect,
    });
    return finish({ ca: { secretName } }, "private CA");
  },
};
