import type { ValueMap } from "../../core/config/values";
import type { StepOptions } from "../../core/draft/draft";
import { coreRef } from "../../core/plan/names";
import type { WorkloadContext } from "../../core/plugins/workload";
import { CERT_MANAGER_API, type IssuerRef } from "./issuer-reference";

export const READY = "condition=Ready";
export const TLS_KEYS = ["tls.crt", "tls.key"];

export interface CertificateObject {
  name: string;
  namespace: string;
  secretName: string;
  issuer: Pick<IssuerRef, "name" | "kind">;
  /** The other fields of the Certificate's spec. */
  spec: ValueMap;
}

/** Adds a Certificate and reserves its Secret's name, because two writers of one Secret would reissue it for ever. */
export function addCertificate(
  { name, namespace, secretName, issuer, spec }: CertificateObject,
  context: WorkloadContext,
  options: StepOptions = {},
): void {
  context.objects.reserve(coreRef("Secret", namespace, secretName));
  context.add(
    {
      apiVersion: CERT_MANAGER_API,
      kind: "Certificate",
      metadata: { name, namespace },
      spec: { ...spec, secretName, issuerRef: { group: "cert-manager.io", kind: issuer.kind, name: issuer.name } },
    },
    { ...options, ready: READY },
  );
}
