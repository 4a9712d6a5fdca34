// Resolves the `issuer` setting of other workloads.
import { z } from "zod";
import { objectName } from "../../core/config/fields";
import type { Path } from "../../core/config/problems";
import type { WorkloadContext } from "../../core/plugins/workload";
import { certManager } from "../../operators/cert-manager";

export const CERT_MANAGER_API = "cert-manager.io/v1";

export const issuerReference = z.union([
  z.string().min(1),
  z.strictObject({
    name: objectName.describe("The name of an issuer that someone else keeps."),
    kind: z.enum(["Issuer", "ClusterIssuer"]).describe("An Issuer must be in the namespace that uses it."),
    acme: z.boolean().default(false).describe("It is an ACME issuer, whose certificates are not waited for."),
  }),
]);

export type IssuerReference = z.output<typeof issuerReference>;

export interface IssuerRef {
  name: string;
  kind: "Issuer" | "ClusterIssuer";
  acme: boolean;
}

/** What a certificate needs to know of an `issuer` workload. */
type IssuerSettings = { scope?: string; acme?: unknown };

export const issuerKind = ({ scope }: IssuerSettings): IssuerRef["kind"] =>
  scope === "cluster" ? "ClusterIssuer" : "Issuer";

/**
 * Finds the issuer for certificates in `namespace`, and makes the calling workload depend on it and on cert-manager.
 */
export function issuerRefOf(
  reference: IssuerReference,
  path: Path,
  context: WorkloadContext,
  namespace: string,
): IssuerRef {
  context.operator(certManager.name);
  if (typeof reference !== "string") {
    const { name, kind } = reference;
    const object = { apiVersion: CERT_MANAGER_API, kind, name, ...(kind === "Issuer" && { namespace }) };
    const fix = "create it first, or make it with an `issuer` workload";
    context.checks.expect({ type: "present", object, path, fix, soft: false });
    return reference;
  }

  const workload = context.refs.workload(reference, path);
  if (workload?.type.name !== "issuer") {
    if (workload) {
      context.error(
        path,
        `"${reference}" is a ${workload.type.name} workload; name an \`issuer\`, or give {name, kind}`,
      );
    }
    return { name: reference, kind: "ClusterIssuer", acme: false };
  }
  const spec = workload.spec as IssuerSettings;
  if (spec.scope === "namespace" && workload.namespace !== namespace) {
    context.error(
      path,
      `issuer "${reference}" serves only the namespace ${workload.namespace}; give it \`scope: cluster\`, or move it to ${namespace}`,
    );
  }
  return { name: workload.name, kind: issuerKind(spec), acme: spec.acme !== undefined };
}
