// Acts as cert-manager 1.21 does, without signing anything: a Secret's `tls.crt` is the request as JSON.
// test/live runs the real one.
import { randomUUID } from "node:crypto";
import type { Rule } from "../controller";

export const CERT_MANAGER = "cert-manager.io/v1";
/** Until it notices a change, the old `Ready` stands. Issuing then takes as long again. */
const DELAY_MS = 700;

const conditionOf = (object, type) => object?.status?.conditions?.find((one) => one.type === type);
const condition = ({ metadata }, type, holds, reason, message) => ({
  type,
  status: holds ? "True" : "False",
  reason,
  message,
  observedGeneration: metadata.generation,
});
const labelOf = ({ kind, metadata: { namespace, name } }) => `${kind} ${namespace ? `${namespace}/` : ""}${name}`;

/** `refuses` gives the issuer's reason to fail a Certificate's request, if it has one. */
export function certManagerRules({ refuses }: { refuses?(certificate): string | undefined } = {}): Rule[] {
  const since = new Map<string, number>();
  /** Milliseconds since it first saw this generation. */
  function age(object, controller) {
    const key = `${object.metadata.uid} ${object.metadata.generation}`;
    if (!since.has(key)) {
      since.set(key, Date.now());
      controller.events.push(`seen ${labelOf(object)}`);
    }
    return Date.now() - since.get(key);
  }

  async function report(object, cluster, controller, status) {
    const { namespace, name, resourceVersion } = object.metadata;
    const path = `${await cluster.pathOf(CERT_MANAGER, object.kind, namespace)}/${name}/status`;
    const written = await cluster.api("PATCH", path, { metadata: { resourceVersion }, status });
    const isNews = written && written.metadata.resourceVersion !== resourceVersion;
    if (isNews && conditionOf(written, "Ready").status === "True") controller.events.push(`ready ${labelOf(object)}`);
  }

  async function syncIssuer(issuer, cluster, controller) {
    if (age(issuer, controller) < DELAY_MS) return;
    const name = issuer.spec.ca?.secretName;
    const ready =
      name && !(await cluster.secret(`${issuer.metadata.namespace ?? "cert-manager"}/${name}`))
        ? [false, "ErrGetKeyPair", `Error getting keypair for CA issuer: secrets "${name}" not found`]
        : [true, "IsReady", ""];
    await report(issuer, cluster, controller, { conditions: [condition(issuer, "Ready", ...ready)] });
  }

  async function syncCertificate(certificate, cluster, controller) {
    const waited = age(certificate, controller);
    if (waited < DELAY_MS) return;
    const { namespace } = certificate.metadata;
    const { secretName, renewBefore, ...request } = certificate.spec;
    const say = (...conditions) => ({ conditions: conditions.map((one) => condition(certificate, ...one)) });
    const set = (status) => report(certificate, cluster, controller, status);
    const upToDate = ["Ready", true, "Ready", "Certificate is up to date and has not expired"];

    const secret = await cluster.secret(`${namespace}/${secretName}`);
    if (secret?.["tls.crt"] === JSON.stringify(request)) return set(say(upToDate));
    const why = secret
      ? ["RequestChanged", "Fields on existing CertificateRequest resource not up to date"]
      : ["DoesNotExist", "Issuing certificate as Secret does not exist"];
    const issuer = await cluster.get(CERT_MANAGER, request.issuerRef.kind, `${namespace}/${request.issuerRef.name}`);
    // No ACME challenge is ever answered here.
    if (waited < 2 * DELAY_MS || conditionOf(issuer, "Ready")?.status !== "True" || issuer.spec.acme)
      return set(say(["Ready", false, ...why], ["Issuing", true, ...why]));
    const refusal = refuses?.(certificate);
    const message = `The certificate request has failed to complete and will be retried: ${refusal}`;
    if (refusal) return set(say(["Ready", false, ...why], ["Issuing", false, "Failed", message]));

    const path = `/api/v1/namespaces/${namespace}/secrets`;
    const stringData = { "tls.crt": JSON.stringify(request), "tls.key": randomUUID(), "ca.crt": "authority" };
    if (secret) await cluster.api("PATCH", `${path}/${secretName}`, { stringData });
    else await cluster.api("POST", path, { metadata: { name: secretName }, stringData });
    await set({ ...say(upToDate), revision: (certificate.status?.revision ?? 0) + 1 });
  }

  return [
    { apiVersion: CERT_MANAGER, kind: "Issuer", sync: syncIssuer },
    { apiVersion: CERT_MANAGER, kind: "ClusterIssuer", sync: syncIssuer },
    { apiVersion: CERT_MANAGER, kind: "Certificate", sync: syncCertificate },
  ];
}
