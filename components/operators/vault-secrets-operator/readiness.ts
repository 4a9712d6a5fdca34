// Decides whether the Vault Secrets Operator has applied a spec. Its `Ready` condition gives no cause, so that is read
// from other conditions, `status.error` or events.
import type { Judge, Subject, Verdict } from "../../core/plugins/hooks";
import type { Live } from "../../core/plugins/live";
import { unlessForbidden } from "../../kube/readiness/snapshot";
import { conditionOf, isBehind, READY, UNOBSERVED } from "../../kube/readiness/verdict";

interface Event {
  message?: string;
  lastTimestamp?: string;
}

const GROUP = "secrets.hashicorp.com";
/** The operator tries again every five seconds at first. */
const GRACE = 15;

function byReady(live: Live, cause: string | undefined, next: string): Verdict {
  const ready = conditionOf(live, "Ready");
  if (!ready || isBehind(live, ready)) return UNOBSERVED;
  if (ready.status === "True") return READY;
  // Vault's errors run over several lines.
  const words = (cause || "it is not ready").replace(/\s+/g, " ").trim();
  // Vault itself, or whatever configures it, may still be starting in the same `up`.
  return { state: "failed", cause: words, next, grace: GRACE, awaitsOthers: true };
}

function connection({ live }: Subject): Verdict {
  const fault = ["VaultClient", "VaultPing", "ResourceValidation"]
    .map((type) => conditionOf(live, type))
    .find((condition) => condition?.status === "False");
  return byReady(live, fault?.message, "check the vault's `address` and `caCert`, and that pods can reach it");
}

function auth({ live }: Subject<Live<object, { error?: string }>>): Verdict {
  return byReady(live, live.status?.error, "check the vault's `auth`");
}

async function staticSecret(subject: Subject): Promise<Verdict> {
  const { live } = subject;
  const next = "check the path, and the role and its policy in Vault; the operator tries again within a minute";
  const verdict = byReady(live, conditionOf(live, "SecretSynced")?.message, next);
  if (verdict.state === "ready") return verdict;
  // When the operator cannot write the Secret, it leaves the status as it was.
  const refusal = await lastRefusal(subject);
  const reported = conditionOf(live, "Ready")?.lastTransitionTime ?? "";
  if (!refusal || (refusal.lastTimestamp ?? "") <= reported) return verdict;
  const fix = "check that the keys in Vault suit the secret's `type`, and that nothing else owns the Secret";
  return { state: "failed", cause: refusal.message, next: fix, grace: GRACE };
}

async function lastRefusal({ ref: { namespace }, live, cluster }: Subject): Promise<Event | undefined> {
  const fieldSelector = `reason=SecretSyncError,involvedObject.uid=${live.metadata.uid}`;
  const events = await cluster.api
    .listWhole<Event>({ apiVersion: "v1", kind: "Event", namespace }, { fieldSelector })
    .catch(unlessForbidden);
  return events?.sort((a, b) => (b.lastTimestamp ?? "").localeCompare(a.lastTimestamp ?? ""))[0];
}

export const vaultJudges: Record<string, Judge> = {
  [`VaultConnection.${GROUP}`]: connection,
  [`VaultAuth.${GROUP}`]: auth,
  [`VaultStaticSecret.${GROUP}`]: staticSecret,
};
