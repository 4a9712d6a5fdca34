// Catches Certificates that cert-manager accepts but never issues, or issues badly. The checks run after `patches`.
import { X509Certificate } from "node:crypto";
import type { Path } from "../../core/config/problems";
import { isMap, isPlain, listAt, valueAt, type Value } from "../../core/config/values";
import type { Draft, UnitDraft } from "../../core/draft/draft";
import { describeObject, objectId, refOf, STACK_LABEL } from "../../core/plan/names";
import type { Manifest, ObjectRef, ObjectStep } from "../../core/plan/types";
import type { Existing } from "../../core/plugins/hooks";

export interface PlannedCertificate {
  unit: UnitDraft;
  step: ObjectStep;
  secret: ObjectRef;
  /** The names of all planned Certificates in the same namespace. */
  neighbours: string[];
}

const CURVES: Record<string, number> = { prime256v1: 256, secp384r1: 384, secp521r1: 521 };

export function checkCertificate(certificate: PlannedCertificate, draft: Draft): void {
  const issuer = issuerOf(certificate.step.manifest, draft);
  if (issuer && valueAt(issuer, ["spec", "acme"])) checkWildcards(certificate, issuer, draft);
  if (issuer && valueAt(issuer, ["spec", "selfSigned"])) checkSubject(certificate, draft);
  expectKeptKey(certificate);
  expectNoDuplicate(certificate, draft);
}

/** The certificate's issuer, or undefined if this stack does not plan it. */
function issuerOf(certificate: Manifest, draft: Draft): Manifest | undefined {
  const issuerRef = valueAt(certificate, ["spec", "issuerRef"]);
  const { name, kind = "Issuer", group = "cert-manager.io" } = isMap(issuerRef) ? issuerRef : {};
  if (typeof name !== "string" || typeof kind !== "string" || typeof group !== "string") return undefined;
  const namespace = kind === "Issuer" ? certificate.metadata.namespace : undefined;
  const step = draft.makers.get(objectId({ apiVersion: `${group}/v1`, kind, namespace, name }))?.step;
  return step?.type === "object" ? step.manifest : undefined;
}

/** The config path for an error. Only a `certificate` workload has these keys, so other types get the step's path. */
function pathOf({ unit, step }: PlannedCertificate, ...keys: Path): Path {
  return unit.unit.component === "Certificate" ? [...step.path, ...keys] : step.path;
}

function checkWildcards(certificate: PlannedCertificate, issuer: Manifest, { report }: Draft): void {
  const solvers = valueAt(issuer, ["spec", "acme", "solvers"]);
  if (!Array.isArray(solvers)) return;
  listAt(certificate.step.manifest, ["spec", "dnsNames"]).forEach((host, index) => {
    if (typeof host !== "string" || !host.startsWith("*.") || solvers.some((one) => canSolve(one, host))) return;
    report.error(
      pathOf(certificate, "hosts", index),
      `${host} is a wildcard, which ACME issues only by DNS-01, and ${describeObject(refOf(issuer))} has no such solver for it; ` +
        "list each host, or add a `dns01` solver to the issuer's `solvers`",
    );
  });
}

function canSolve(solver: Value, wildcard: string): boolean {
  if (!isMap(solver)) return true;
  if (!solver.dns01) return false;
  if (!isPlain(solver.selector)) return true;
  const [names, zones] = [listAt(solver, ["selector", "dnsNames"]), listAt(solver, ["selector", "dnsZones"])];
  const isInZone = (zone: Value): boolean => wildcard.endsWith(`.${String(zone).toLowerCase()}`);
  return (names.length === 0 || names.includes(wildcard)) && (zones.length === 0 || zones.some(isInZone));
}

// This only warns, because adding a default subject would reissue each such certificate and break clients that pin it.
function checkSubject(certificate: PlannedCertificate, { report }: Draft): void {
  const { manifest } = certificate.step;
  if (["commonName", "subject", "literalSubject"].some((key) => valueAt(manifest, ["spec", key]))) return;
  const where = ["Certificate", "Manifests"].includes(certificate.unit.unit.component)
    ? "commonName"
    : "patches.Certificate.spec.commonName";
  report.warn(
    certificate.step.path,
    `${describeObject(refOf(manifest))} signs itself and has no subject, so its issuer's name is empty, which Java refuses; set \`${where}\`, or use a \`ca\` issuer`,
  );
}

/**
 * With `rotationPolicy: Never`, cert-manager stalls if the spec asks for another algorithm or size than the key has.
 */
function expectKeptKey(certificate: PlannedCertificate): void {
  const { unit, step, secret } = certificate;
  const key = valueAt(step.manifest, ["spec", "privateKey"]);
  if (!isMap(key) || !isPlain(key) || key.rotationPolicy !== "Never") return;
  const { algorithm = "RSA", size = algorithm === "RSA" ? 2048 : 256 } = key;
  const wanted = algorithm === "Ed25519" ? algorithm : `${String(algorithm)} ${String(size)}`;
  const isCa = unit.unit.component === "Issuer";
  const way = isCa
    ? "add a second issuer with the new key and move the certificates to it, which reissues them"
    : "allow a new key with `rotationPolicy: Always`";
  const path = isCa ? [...step.path, "ca", "privateKey"] : pathOf(certificate, "privateKey");
  const args = { wanted: String(wanted), secret: describeObject(secret), way };
  unit.expect({ type: "check", hook: "cert-manager/kept-key", object: secret, path, args });
}

function keptKeyFault({ live }: Existing, { wanted, secret, way }: Record<string, string>): string | undefined {
  const kept = keyKindOf(valueAt(live, ["data", "tls.crt"]));
  if (kept === undefined || kept === wanted) return undefined;
  return `asks for an ${wanted} key, but ${secret} has an ${kept} key, which is never replaced; put that back, or ${way}`;
}

/** The key's algorithm and size, such as `ECDSA 384`. Undefined for invalid data, which cert-manager replaces. */
function keyKindOf(base64: Value): string | undefined {
  try {
    const { publicKey } = new X509Certificate(Buffer.from(base64 as string, "base64"));
    const { modulusLength, namedCurve } = publicKey.asymmetricKeyDetails ?? {};
    return modulusLength ? `RSA ${modulusLength}` : namedCurve ? `ECDSA ${CURVES[namedCurve]}` : "Ed25519";
  } catch {
    return undefined;
  }
}

/**
 * Checks that no other Certificate writes the same Secret. cert-manager would not issue this one while the other
 * exists, and after a rename Pulumi deletes the old one only at the end, so `up` would wait for ever.
 */
function expectNoDuplicate(certificate: PlannedCertificate, draft: Draft): void {
  const { unit, step, secret } = certificate;
  if (!step.wait) return;
  const object = refOf(step.manifest);
  const args: DuplicateArgs = {
    secret: { ...secret },
    label: draft.label,
    planned: certificate.neighbours,
    canRename: unit.unit.component === "Certificate",
  };
  unit.expect({ type: "check", hook: "cert-manager/duplicate", object, path: step.path, args });
}

type DuplicateArgs = { secret: Pick<ObjectRef, keyof ObjectRef>; label: string; planned: string[]; canRename: boolean };

function duplicateFault(
  { live, all }: Existing,
  { secret, label, planned, canRename }: DuplicateArgs,
): string | undefined {
  const writes = (one: Value): boolean => valueAt(one, ["spec", "secretName"]) === secret.name;
  const nameOf = (one: Value): string => String(valueAt(one, ["metadata", "name"]));
  // A Certificate that is still in the plan is no conflict, since this `up` points it at another Secret.
  const duplicate = all.find((one) => writes(one) && !planned.includes(nameOf(one)));
  if (!duplicate || writes(live)) return undefined;
  const isOurs = valueAt(duplicate, ["metadata", "labels", STACK_LABEL]) === label;
  const keep = canRename ? `set \`renamedFrom: ${nameOf(duplicate)}\`` : "keep that name";
  const way = isOurs ? `if this is that one renamed, ${keep}` : "delete that one first";
  return `would never be issued, as the Certificate ${nameOf(duplicate)} writes ${describeObject(secret)}; ${way}, or choose another \`secretName\``;
}

export const certificateChecks = { "cert-manager/kept-key": keptKeyFault, "cert-manager/duplicate": duplicateFault };
