// The Secrets that cert-manager writes.
import { valueAt } from "../config/values";
import { coreRef, groupOf } from "../plan/names";
import type { ObjectRef, Step } from "../plan/types";

/** If this step is a Certificate: its Secret. */
export function issuedSecret(step: Step | undefined): ObjectRef | undefined {
  if (step?.type !== "object") return undefined;
  const { apiVersion, kind, metadata } = step.manifest;
  if (kind !== "Certificate" || groupOf(apiVersion) !== "cert-manager.io") return undefined;
  const name = valueAt(step.manifest, ["spec", "secretName"]);
  return typeof name === "string" ? coreRef("Secret", metadata.namespace, name) : undefined;
}
