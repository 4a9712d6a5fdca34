// Decides whether cert-manager has issued a Certificate's current spec, and whether it ever will.
import { describeObject } from "../../core/plan/names";
import type { ObjectRef } from "../../core/plan/types";
import type { Judge, Subject, Verdict } from "../../core/plugins/hooks";
import type { Live } from "../../core/plugins/live";
import { conditionOf, inWords, isBehind, READY, UNOBSERVED } from "../../kube/readiness/verdict";

type Certificate = Live<{
  secretName?: string;
  issuerRef?: { name: string; kind?: string; group?: string };
  privateKey?: { rotationPolicy?: string };
}>;

const GROUP = "cert-manager.io";
/** Seconds to tolerate a failure, which another object of the same `up` or cert-manager's next retry may fix. */
const GRACE = 15;

function issuer({ live }: Pick<Subject, "live">): Verdict {
  const ready = conditionOf(live, "Ready");
  if (!ready || isBehind(live, ready)) return UNOBSERVED;
  if (ready.status === "True") return READY;
  const state = ready.status === "False" ? "failed" : "waiting";
  // The issuer's CA certificate, or its server, may still be being deployed.
  return { state, cause: inWords(ready), grace: GRACE, awaitsOthers: true };
}

/** `Ready=False` is normal during issuance, so a failure must be detected in other ways. */
async function certificate(subject: Subject<Certificate>): Promise<Verdict> {
  const { ref, live } = subject;
  const [ready, issuing] = [conditionOf(live, "Ready"), conditionOf(live, "Issuing")];
  if (!ready || isBehind(live, ready)) return UNOBSERVED;
  if (ready.status === "True") return READY;

  const cause = inWords(ready);
  if (issuing?.status === "False") {
    const next = `mend the cause; cert-manager waits an hour or more to try again, unless you run \`cmctl renew ${ref.name} --namespace ${ref.namespace}\``;
    // A recent edit gets a grace period, since cert-manager retries at once if the edit changed the request.
    return { state: "failed", cause: inWords(issuing), next, ...(isBehind(live, issuing) && { grace: GRACE }) };
  }
  if (live.spec?.privateKey?.rotationPolicy === "Never" && cause.includes("private key is not up to date")) {
    const next = "put `privateKey` back, or allow a new key with `privateKey.rotationPolicy: Always`";
    return { state: "failed", cause, next, grace: GRACE };
  }
  const duplicate = ready.reason === "IncorrectCertificate" ? await duplicateOf(subject) : undefined;
  if (duplicate) {
    const next = `delete the Certificate ${duplicate}, or give this one another \`secretName\``;
    return { state: "failed", cause, next, grace: GRACE };
  }
  return (await issuerFault(subject)) ?? { state: "waiting", cause };
}

/** The name of another Certificate that writes the same Secret. */
async function duplicateOf({ ref, live, cluster }: Subject<Certificate>): Promise<string | undefined> {
  const all = await cluster.list<Certificate>(ref);
  return all.find(({ metadata, spec }) => metadata.name !== ref.name && spec?.secretName === live.spec?.secretName)
    ?.metadata.name;
}

/** Checks the issuer, because a Certificate's own status does not say that it is waiting for one. */
async function issuerFault({ ref, live, cluster }: Subject<Certificate>): Promise<Verdict | undefined> {
  const { name = "", kind, group } = live.spec?.issuerRef ?? {};
  if (group && group !== GROUP) return undefined;
  const { apiVersion, namespace } = ref;
  const named: ObjectRef =
    kind === "ClusterIssuer" ? { apiVersion, kind, name } : { apiVersion, kind: "Issuer", namespace, name };
  const found = await cluster.get(named);
  if (!found) {
    const next = "create it, or name another issuer";
    return { state: "failed", cause: `there is no ${describeObject(named)}`, next, grace: GRACE, awaitsOthers: true };
  }
  const verdict = issuer({ live: found });
  return verdict.state === "failed" ? { ...verdict, cause: `${describeObject(named)}: ${verdict.cause}` } : undefined;
}

export const certManagerJudges: Record<string, Judge> = {
  [`Certificate.${GROUP}`]: certificate,
  [`Issuer.${GROUP}`]: issuer,
  [`ClusterIssuer.${GROUP}`]: issuer,
};
