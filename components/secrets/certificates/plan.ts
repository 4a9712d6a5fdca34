// What can be done for Certificates only once every workload is planned, whichever type made them.
import { Deferred, merge, valueAt } from "../../config/values";
import type { Draft, UnitDraft } from "../../plan/draft";
import { objectId, REVISION } from "../../plan/names";
import type { Manifest } from "../../plan/types";
import { issuedSecret } from "../issued";
import { readersOf } from "../readers";
import { checkCertificate, type PlannedCertificate } from "./checks";

/** Unless `isComplete`, a reader may be registered already, and can no longer be changed. */
export function planCertificates(draft: Draft, isComplete: boolean): void {
  for (const { unit, step } of draft.makers.values()) {
    const secret = issuedSecret(step);
    if (!secret || step?.type !== "object") continue;
    checkCertificate({ unit, step, secret }, draft);
    if (isComplete) restartReaders({ unit, step, secret }, draft);
  }
}

/** Pods that name the Secret follow the Certificate and restart with it, even if `secrets` does not declare it. */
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

/** The ids of a unit and of all that it follows. */
function neededBy({ unit }: UnitDraft, draft: Draft): Set<string> {
  const ids = new Set([unit.id]);
  for (const id of ids) for (const next of draft.units.get(id)?.needs.keys() ?? []) ids.add(next);
  return ids;
}
