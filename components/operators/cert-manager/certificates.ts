// Checks and wires up Certificates after all workloads are planned, whichever type of workload made them.
import { Deferred, merge, valueAt } from "../../core/config/values";
import type { Draft, UnitDraft } from "../../core/draft/draft";
import { readersOf } from "../../core/draft/readers";
import { coreRef, groupOf, objectId, REVISION } from "../../core/plan/names";
import type { Manifest, ObjectRef, Step } from "../../core/plan/types";
import { checkCertificate, type PlannedCertificate } from "./checks";

/** If `isComplete` is false, pods that read a certificate may already be registered, so they are not changed. */
export function reviewCertificates(draft: Draft, isComplete: boolean): void {
  const byNamespace = new Map<string | undefined, string[]>();
  for (const { unit, step } of draft.makers.values()) {
    const secret = issuedSecret(step);
    if (!secret || step?.type !== "object") continue;
    step.writes = secret;
    // A namespace's Certificates share one array, which is complete by the time that the live checks read it.
    const neighbours = byNamespace.get(secret.namespace) ?? [];
    byNamespace.set(secret.namespace, neighbours);
    neighbours.push(step.manifest.metadata.name);
    checkCertificate({ unit, step, secret, neighbours }, draft);
    if (isComplete) restartReaders({ unit, step, secret, neighbours }, draft);
  }
}

/**
 * Makes workloads that read the Secret depend on the Certificate, and restart when an `up` reissues it. This works even
 * if the Secret is not declared under `secrets`.
 */
function restartReaders(certificate: PlannedCertificate, draft: Draft): void {
  const before = neededBy(certificate.unit, draft);
  for (const { unit, step } of readersOf(certificate.secret, draft)) {
    if (before.has(unit.unit.id)) continue;
    unit.need(certificate.unit.unit.id, [certificate.step.id]);
    const known = valueAt(step.manifest, ["spec", "template", "metadata", "annotations", REVISION]);
    const others = known instanceof Deferred && known.source.type === "revision" ? known.source.steps : [];
    const steps = [...new Set([...others, objectId(certificate.secret)])].sort();
    const annotations = { [REVISION]: new Deferred({ type: "revision", steps }, step.path) };
    step.manifest = merge(step.manifest, { spec: { template: { metadata: { annotations } } } }) as Manifest;
  }
}

/** The ids of a unit and of everything that it depends on, directly or not. */
function neededBy({ unit }: UnitDraft, draft: Draft): Set<string> {
  const ids = new Set([unit.id]);
  for (const id of ids) for (const next of draft.units.get(id)?.needs.keys() ?? []) ids.add(next);
  return ids;
}

/** The Secret that this step writes, if the step is a Certificate. */
function issuedSecret(step: Step | undefined): ObjectRef | undefined {
  if (step?.type !== "object") return undefined;
  const { apiVersion, kind, metadata } = step.manifest;
  if (kind !== "Certificate" || groupOf(apiVersion) !== "cert-manager.io") return undefined;
  const name = valueAt(step.manifest, ["spec", "secretName"]);
  return typeof name === "string" ? coreRef("Secret", metadata.namespace, name) : undefined;
}
