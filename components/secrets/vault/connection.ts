// Connects a namespace to a Vault. The operator looks for the ServiceAccount in the secret's own namespace, so each
// namespace gets its own connection, auth and account.
import { seconds } from "../../core/config/fields";
import { suggest, type Path, type Report } from "../../core/config/problems";
import { Deferred, type Value, type ValueMap } from "../../core/config/values";
import { Binder } from "../../core/draft/bind";
import type { UnitDraft } from "../../core/draft/draft";
import { coreRef, objectId } from "../../core/plan/names";
import { manifestOf, secretObject, serviceAccount } from "../../core/plan/objects";
import type { ObjectRef } from "../../core/plan/types";
import type { SecretPlanners } from "../../core/plugins/secret";
import type { Spec } from "../../core/spec/stack";
import { vaultSecretsOperator } from "../../operators/vault-secrets-operator";
import type { VaultSpec } from "./schema";

export const VAULT_API = "secrets.hashicorp.com/v1beta1";
export const VAULT_READY = "condition=Ready";

export interface Vault {
  name: string;
  spec: VaultSpec;
}

export function authRef(vault: string, namespace: string): ObjectRef {
  return { apiVersion: VAULT_API, kind: "VaultAuth", namespace, name: `vault-${vault}` };
}

export function vaultsOf({ sections }: Spec): Map<string, VaultSpec | undefined> {
  return (sections.vaults ?? new Map()) as Map<string, VaultSpec | undefined>;
}

/** The vault with this key or, without a key, the only one. */
export function findVault(
  key: string | undefined,
  path: Path,
  stack: Spec,
  report: Pick<Report, "error">,
): Vault | undefined {
  const vaults = vaultsOf(stack);
  const name = key ?? (vaults.size === 1 ? [...vaults.keys()][0] : undefined);
  if (name === undefined || !vaults.has(name)) {
    const fix = suggest(name ?? "", vaults.keys(), "declare one under `vaults`");
    report.error(path, `${name === undefined ? "is required" : `there is no vault "${name}"`}; ${fix}`);
    return undefined;
  }
  const spec = vaults.get(name);
  return spec && { name, spec };
}

/** Connects the namespaces that each vault lists under `namespaces`. */
export function planVaults(planners: SecretPlanners): void {
  for (const [name, spec] of vaultsOf(planners.draft.spec)) {
    for (const namespace of spec?.namespaces ?? []) if (spec) connectVault({ name, spec }, namespace, planners);
  }
}

/** Plans a VaultConnection, a VaultAuth and a ServiceAccount in this namespace, and returns the vault's unit. */
export function connectVault({ name: key, spec }: Vault, namespace: string, planners: SecretPlanners): UnitDraft {
  const { draft, secrets } = planners;
  const path = ["vaults", key];
  const unit = draft.unit({ kind: "secret", key: `vaults.${key}`, component: "Vault", name: `vault/${key}`, path });
  const auth = authRef(key, namespace);
  const connection = { ...auth, kind: "VaultConnection" };
  if (draft.makers.get(objectId(connection))?.unit === unit) return unit;
  unit.defaults.adopt = spec.adopt;

  const { version = "" } = planners.requireOperator(vaultSecretsOperator.name, unit, namespace);
  if (/^v?(0\.|1\.[0-2]\.)/.test(version)) {
    const message = "reports no readiness, so `up` would wait in vain; use 1.3.0 or newer";
    draft.report.error(["operators", vaultSecretsOperator.name, "version"], message);
  }

  const { address, skipTLSVerify, tlsServerName, timeout, caCert } = spec;
  const body: ValueMap = { address, skipTLSVerify, tlsServerName, timeout: timeout && `${seconds(timeout)}s` };
  // Add the connection before its Secrets are planned. One of them may come from this same vault, which would otherwise
  // recurse for ever. That cycle is reported later.
  const step = unit.add(manifestOf(connection), { stage: 1, ready: VAULT_READY });

  const refs = new Binder(draft, secrets, unit, namespace);
  /** Returns the name of a Secret that holds `value` under `dataKey`, and plans one if there is none. */
  const holderOf = (value: Value, dataKey: string, suffix: string): string => {
    const isThere = value instanceof Deferred && value.source.type === "secret" && value.source.key === dataKey;
    const holder = isThere ? refs.keyOf(value) : undefined;
    if (holder) return holder.name;
    const name = `${auth.name}-${suffix}`;
    unit.add(refs.bind(secretObject({ name, namespace }, { [dataKey]: value })));
    return name;
  };
  step.manifest.spec = { ...body, caCertSecretRef: caCert && holderOf(caCert, "ca.crt", "ca") };

  const login = spec.auth;
  const method =
    login.type === "approle"
      ? { method: "appRole", appRole: { roleId: login.roleId, secretRef: holderOf(login.secretId, "id", "approle") } }
      : {
          method: "kubernetes",
          kubernetes: { role: login.role, serviceAccount: accountOf(login, auth, unit), audiences: login.audiences },
        };
  const common = { vaultConnectionRef: connection.name, namespace: spec.vaultNamespace, mount: login.mount };
  unit.add(refs.bind(manifestOf(auth, { spec: { ...common, ...method } })), { stage: 2, ready: VAULT_READY });

  const namespaces = unit.unit.steps.flatMap((one) =>
    one.type === "object" && one.manifest.kind === auth.kind ? [one.manifest.metadata.namespace] : [],
  );
  unit.unit.summary = `connection to ${address}; in ${namespaces.sort().join(", ")}`;
  return unit;
}

function accountOf(
  login: Extract<VaultSpec["auth"], { type: "kubernetes" }>,
  auth: ObjectRef,
  unit: UnitDraft,
): string {
  const { namespace } = auth;
  const name = login.serviceAccount ?? auth.name;
  // Kubernetes creates the `default` account itself.
  if (name === "default") return name;
  if (login.createServiceAccount) {
    unit.add({ ...serviceAccount({ name, namespace }), automountServiceAccountToken: false });
  } else {
    const object = coreRef("ServiceAccount", namespace, name);
    const path = [...unit.unit.path, "auth", "createServiceAccount"];
    unit.expect({ type: "present", object, path, fix: "create it first, or remove this", soft: false });
  }
  return name;
}
