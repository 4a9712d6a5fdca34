// What cert-manager accepts, but then never issues or issues badly. These see each Certificate after its patches.
import { X509Certificate } from "node:crypto";
import type { Path } from "../../config/problems";
import { isMap, isPlain, listAt, valueAt, type Value } from "../../config/values";
import type { Draft, UnitDraft } from "../../plan/draft";
import { describeObject, objectId, refOf, STACK_LABEL } from "../../plan/names";
import type { Manifest, ObjectRef, ObjectStep } from "../../plan/types";

export interface PlannedCertificate {
  unit: UnitDraft;
  step: ObjectStep;
  secret: ObjectRef;
}

const CURVES: Record<string, number> = { prime256v1: 256, secp384r1: 384, secp521r1: 521 };

export function checkCertificate(certificate: PlannedCertificate, draft: Draft): void {
  const issuer = issuerOf(certificate.step.manifest, draft);
  if (issuer && valueAt(issuer, ["spec", "acme"])) checkWildcards(certificate, issuer, draft);
  if (issuer && valueAt(issuer, ["spec", "selfSigned"])) checkSubject(certificate, draft);
  expectKeptKey(certificate);
  expectNoRival(certificate, draft);
}

/** Undefined for an issuer that someone else keeps. */
function issuerOf(certificate: Manifest, draft: Draft): Manifest | undefined {
  const issuerRef = valueAt(certificate, ["spec", "issuerRef"]);
  const { name, kind = "Issuer", group = "cert-manager.io" } = isMap(issuerRef) ? issuerRef : {};
  if (typeof name !== "string" || typeof kind !== "string" || typeof group !== "string") return undefined;
  const namespace = kind === "Issuer" ? certificate.metadata.namespace : undefined;
  const step = draft.makers.get(objectId({ apiVersion: `${group}/v1`, kind, namespace, name }))?.step;
  return step?.type === "object" ? step.manifest : undefined;
}

/** A key of a `certificate` workload. Other types have the Certificate deeper inside. */
function pathOf({ unit, step }: PlannedCertificate, ...keys: Path): Path {
  return unit.unit.component === "Certificate" ? [...step.path, ...keys] : step.path;
}

function checkWildcards(certificate: PlannedCertificate, issuer: Manifest, { report }: Draft): void {
  const solvers = valueAt(issuer, ["spec", "acme", "solvers"]);
  if (!Array.isArray(solvers)) return;
  listAt(certificate.step.manifest, ["spec", "dnsNames"]).forEach((host, index) => {
    if (typeof host !== "string" || !host.startsWith("*.") || solvers.some((one) => mayProve(one, host))) return;
    report.error(
      pathOf(certificate, "hosts", index),
      `${host} is a wildcard, which ACME issues only by DNS-01, and ${describeObject(refOf(issuer))} has no such solver for it; ` +
        "list each host, or add a `dns01` solver to the issuer's `solvers`",
    );
  });
}

function mayProve(solver: Value, wildcard: string): boolean {
  if (!isMap(solver)) return true;
  if (!solver.dns01) return false;
  if (!isPlain(solver.selector)) return true;
  const [names, zones] = [listAt(solver, ["selector", "dnsNames"]), listAt(solver, ["selector", "dnsZones"])];
  const isInZone = (zone: Value): boolean => wildcard.endsWith(`.${String(zone).toLowerCase()}`);
  return (names.length === 0 || names.includes(wildcard)) && (zones.length === 0 || zones.some(isInZone));
}

// Only a warning: a default subject would reissue every such certificate, and break whatever has pinned it.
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

/** cert-manager stalls when the key that it must keep is not of the kind that it is asked for. */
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
  unit.unit.expectations.push({
    type: "faultless",
    object: secret,
    path: isCa ? [...step.path, "ca", "privateKey"] : pathOf(certificate, "privateKey"),
    fault(live) {
      const kept = keyKindOf(valueAt(live, ["data", "tls.crt"]));
      if (kept === undefined || kept === wanted) return undefined;
      return `asks for an ${wanted} key, but ${describeObject(secret)} has an ${kept} key, which is never replaced; put that back, or ${way}`;
    },
  });
}

/** As in `ECDSA 384`. Undefined for what is no certificate, which cert-manager replaces. */
function keyKindOf(base64: Value): string | undefined {
  try {
    const { publicKey } = new X509Certificate(Buffer.from(base64 as string, "base64"));
    const { modulusLength, namedCurve } = publicKey.asymmetricKeyDetails ?? {};
    return modulusLength ? `RSA ${modulusLength}` : namedCurve ? `ECDSA ${CURVES[namedCurve]}` : "Ed25519";
  } catch {
    return undefined;
  }
}

/** A Secret stays with its first Certificate while that exists, and Pulumi deletes a renamed one only at the end. */
function expectNoRival(certificate: PlannedCertificate, draft: Draft): void {
  const { unit, step, secret } = certificate;
  if (!step.wait) return;
  const object = refOf(step.manifest);
  const writes = (live: Value): boolean => valueAt(live, ["spec", "secretName"]) === secret.name;
  const nameOf = (live: Value): string => String(valueAt(live, ["metadata", "name"]));
  unit.unit.expectations.push({
    type: "faultless",
    object,
    path: step.path,
    fault(live, _, all) {
      // One that is still planned is about to write another Secret.
      const rival = all.find((one) => writes(one) && !draft.makers.has(objectId({ ...object, name: nameOf(one) })));
      if (!rival || writes(live)) return undefined;
      const isOurs = valueAt(rival, ["metadata", "labels", STACK_LABEL]) === draft.label;
      const keep = unit.unit.component === "Certificate" ? `set \`renamedFrom: ${nameOf(rival)}\`` : "keep that name";
      const way = isOurs ? `if this is that one renamed, ${keep}` : "delete that one first";
      return `would never be issued, as the Certificate ${nameOf(rival)} writes ${describeObject(secret)}; ${way}, or choose another \`secretName\``;
    },
  });
}
