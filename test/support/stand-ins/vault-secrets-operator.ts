// Acts as the Vault Secrets Operator 1.4.1 does, which no registry serves. It logs in and reads through `call`.
import { isDeepStrictEqual } from "node:util";
import { seconds } from "../../../components/core/config/fields";
import { digest } from "../../../components/core/plan/stand-ins";
import type { Rule } from "../controller";

export const VAULT = "secrets.hashicorp.com/v1beta1";
export const VAULT_CRDS = ["vaultauths", "vaultconnections", "vaultstaticsecrets"].map(
  (kind) => `vault-secrets-operator/crds/secrets.hashicorp.com_${kind}.yaml`,
);
export const RESTARTED_AT = "vso.secrets.hashicorp.com/restartedAt";

/** Until it notices a change, the old `Ready` stands. */
const DELAY_MS = 700;
const RETRY_MS = 5000;

/** Gives the body of Vault's answer, or throws. */
type Call = (address: string, path: string, options?: { token?: string; body?: object }) => Promise<unknown>;

const now = () => new Date().toISOString().replace(/\.\d+/, "");
const condition = ({ metadata }, type, holds, message) => ({
  type,
  status: holds ? "True" : "False",
  reason: type,
  message,
  observedGeneration: metadata.generation,
  lastTransitionTime: now(),
});

export function vaultRules(call: Call): Rule[] {
  const due = new Map<string, number>();
  const tokens = new Map<string, string>();

  /** `reconcile` gives `ready`, more `conditions` and `status`, and when to come `again`. Without `ready`, nothing is written. */
  const rule = (kind: string, reconcile): Rule => ({
    apiVersion: VAULT,
    kind,
    async sync(object, cluster, controller) {
      const { name, namespace, uid, generation, deletionTimestamp, finalizers } = object.metadata;
      const label = `${kind} ${namespace}/${name}`;
      const task = `${uid} ${deletionTimestamp ? "deleting" : generation}`;
      if (!due.has(task)) {
        due.set(task, Date.now() + DELAY_MS);
        controller.events.push(`${deletionTimestamp ? "deleting" : "seen"} ${label}`);
      }
      if (Date.now() < due.get(task)) return;
      const operator = "vault-secrets-operator/vault-secrets-operator-values-seen";
      if (!(await cluster.secret(operator))) return controller.faults.add(`${label} needs its operator`);

      const path = `/apis/${VAULT}/namespaces/${namespace}/${kind.toLowerCase()}s/${name}`;
      if (deletionTimestamp) {
        await cluster.api("PATCH", path, { metadata: { finalizers: [] } });
        return controller.events.push(`released ${label}`);
      }
      const { ready, conditions = [], status, again = ready ? Infinity : RETRY_MS } = await reconcile(object, cluster);
      due.set(task, Date.now() + again);
      if (ready === undefined) return;
      const all = [...conditions, condition(object, "Ready", ready, `${kind}Ready`)];
      const kept = object.status?.conditions?.filter(({ type }) => !all.some((one) => one.type === type)) ?? [];
      await cluster.api("PATCH", `${path}/status`, { status: { ...status, conditions: [...kept, ...all] } });
      const finalizer = `${kind.toLowerCase()}.secrets.hashicorp.com/finalizer`;
      if (!finalizers) await cluster.api("PATCH", path, { metadata: { finalizers: [finalizer] } });
      if (ready) controller.events.push(`ready ${label}`);
    },
  });

  async function ping(connection) {
    const { address } = connection.spec;
    const error = await call(address, "sys/seal-status").then(() => undefined, String);
    const message = error ? `Vault ping failed, address=${address}, errs=${error}` : `Vault ping, address=${address}`;
    return {
      ready: !error,
      status: { valid: !error },
      conditions: [condition(connection, "VaultPing", !error, message)],
    };
  }

  // It does not log in.
  async function validate({ metadata: { namespace }, spec: { vaultConnectionRef } }, cluster) {
    const valid = Boolean(await cluster.get(VAULT, "VaultConnection", `${namespace}/${vaultConnectionRef}`));
    return { ready: valid, status: { valid, error: valid ? "" : `VaultConnection "${vaultConnectionRef}" not found` } };
  }

  async function credentialsOf({ metadata: { namespace }, spec: { kubernetes, appRole } }, cluster) {
    if (appRole) {
      return { role_id: appRole.roleId, secret_id: (await cluster.secret(`${namespace}/${appRole.secretRef}`)).id };
    }
    const path = `/api/v1/namespaces/${namespace}/serviceaccounts/${kubernetes.serviceAccount}/token`;
    const request = await cluster.api("POST", path, { spec: { audiences: kubernetes.audiences } });
    return { role: kubernetes.role, jwt: request.status.token };
  }

  async function read({ metadata: { namespace }, spec }, cluster) {
    const auth = await cluster.get(VAULT, "VaultAuth", `${namespace}/${spec.vaultAuthRef}`);
    const connection = await cluster.get(VAULT, "VaultConnection", `${namespace}/${auth.spec.vaultConnectionRef}`);
    const { address } = connection.spec;
    const login = [auth, connection].map(({ metadata }) => `${metadata.uid}-${metadata.generation}`).join();
    if (!tokens.has(login)) {
      const body = await credentialsOf(auth, cluster);
      tokens.set(login, (await call(address, `auth/${auth.spec.mount}/login`, { body })).auth.client_token);
    }
    const options = { token: tokens.get(login) };
    if (spec.type === "kv-v1") return (await call(address, `${spec.mount}/${spec.path}`, options)).data;
    return (await call(address, `${spec.mount}/data/${spec.path}?version=${spec.version ?? 0}`, options)).data.data;
  }

  async function write(
    { apiVersion, kind, metadata: { name, namespace, uid }, spec: { destination } },
    values,
    cluster,
  ) {
    const path = `/api/v1/namespaces/${namespace}/secrets`;
    const data = Object.fromEntries(Object.entries(values).map(([key, text]) => [key, btoa(text)]));
    const live = await cluster.api("GET", `${path}/${destination.name}`);
    if (!destination.create) return cluster.api("PUT", `${path}/${destination.name}`, { ...live, data });
    if (live && !destination.overwrite && live.metadata.ownerReferences?.[0].uid !== uid)
      throw new Error(`not the owner of the destination Secret ${namespace}/${destination.name}`);
    const { labels, annotations, type } = destination;
    const ownerReferences = [{ apiVersion, kind, name, uid }];
    const secret = { metadata: { name: destination.name, labels, annotations, ownerReferences }, type, data };
    await cluster.api(live ? "PUT" : "POST", live ? `${path}/${destination.name}` : path, secret);
  }

  async function sync(object, cluster) {
    const { apiVersion, kind, metadata, spec, status: last } = object;
    const { name, namespace, uid, generation } = metadata;
    const present = await cluster.secret(`${namespace}/${spec.destination.name}`);
    if (!present && !spec.destination.create) return {};
    let values;
    try {
      values = await read(object, cluster);
    } catch (error) {
      const message = `Failed to sync the secret, horizon=5s, err=${error.message}`;
      const conditions = [condition(object, "SecretSynced", false, message)];
      return { ready: false, status: { lastGeneration: generation }, conditions };
    }

    const status = { lastGeneration: generation, secretMAC: digest(values) };
    const synced = { ready: true, status, again: seconds(spec.refreshAfter) * 1000 };
    // A new generation counts as new data, whatever changed in it.
    if (last?.lastGeneration === generation && last.secretMAC === status.secretMAC)
      if (isDeepStrictEqual(present, values)) return synced;
    try {
      await write(object, values, cluster);
    } catch (error) {
      await cluster.api("POST", `/api/v1/namespaces/${namespace}/events`, {
        metadata: { generateName: `${name}.` },
        involvedObject: { apiVersion, kind, name, namespace, uid },
        type: "Warning",
        reason: "SecretSyncError",
        message: `Failed to update k8s secret: ${error.message}`,
        lastTimestamp: now(),
      });
      return {};
    }
    for (const target of last?.secretMAC ? (spec.rolloutRestartTargets ?? []) : []) {
      const path = `/apis/apps/v1/namespaces/${namespace}/${target.kind.toLowerCase()}s/${target.name}`;
      await cluster.api("PATCH", path, {
        spec: { template: { metadata: { annotations: { [RESTARTED_AT]: now() } } } },
      });
    }
    return { ...synced, conditions: [condition(object, "SecretSynced", true, "Secret synced")] };
  }

  return [rule("VaultConnection", ping), rule("VaultAuth", validate), rule("VaultStaticSecret", sync)];
}
