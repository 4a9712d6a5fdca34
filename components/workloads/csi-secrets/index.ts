import { stringify } from "yaml";
import { z } from "zod";
import { derive } from "../../core/config/derive";
import { anyMap, dataKey, labels, objectName } from "../../core/config/fields";
import { defineFunction } from "../../core/config/functions";
import { mapValues, sortedEntries, unlessEmpty, type Json, type ValueMap } from "../../core/config/values";
import { coreRef } from "../../core/plan/names";
import type { WorkloadContext, WorkloadType } from "../../core/plugins/workload";
import { workloadSchema, type Workload } from "../../core/spec/workload";
import { CSI_PROVIDERS, providerOperator } from "../../operators/csi-providers";
import { csiDriver, SYNC } from "../../operators/secrets-store-csi-driver";
import { findVault } from "../../secrets/vault/connection";

const syncSchema = z.strictObject({
  type: z.string().default("Opaque").describe("The Secret's type."),
  labels: labels.optional().describe("Labels for the Secret."),
  data: z
    .record(dataKey, z.string().min(1))
    .refine((data) => Object.keys(data).length > 0, { error: "is empty; give each key a mounted file's name" })
    .describe("By the Secret's key: the name of a mounted file."),
});

export const csiSecretsSchema = workloadSchema.extend({
  provider: z.enum(CSI_PROVIDERS).describe("The store that has the secrets."),
  vault: z.string().optional().describe("With `provider: vault`, a key under `vaults`. Default: the only one."),
  parameters: anyMap.describe("The provider's parameters. Lists and maps become the YAML text that it expects."),
  sync: z
    .record(objectName, syncSchema)
    .default({})
    .describe("By name: Secrets to copy mounted files into. They exist only while a pod mounts the volume."),
});

type CsiSpec = z.output<typeof csiSecretsSchema>;

/** The parameters without which every mount fails. */
const REQUIRED = {
  vault: ["roleName", "objects"],
  aws: ["objects"],
  azure: ["keyvaultName", "objects"],
  gcp: ["secrets"],
};

export const csiSecrets: WorkloadType<CsiSpec> & { schema: typeof csiSecretsSchema } = {
  name: "csi-secrets",
  component: "CsiSecrets",
  schema: csiSecretsSchema,

  plan(workload, context) {
    const { name, namespace, spec } = workload;
    const { provider } = spec;
    const secretObjects = syncedSecrets(workload, context);
    requireDaemons(provider, secretObjects.length > 0, context);
    if (spec.vault !== undefined && provider !== "vault")
      context.error(context.at("vault"), "applies to `provider: vault` only; remove it");

    const given = { ...(provider === "vault" && vaultParameters(spec, context)), ...spec.parameters };
    for (const key of REQUIRED[provider].filter((key) => given[key] === undefined)) {
      context.error(context.at("parameters", key), `is required by the ${provider} provider; add it`);
    }
    const parameters = mapValues(given, (value, key) =>
      value === undefined || value === null
        ? undefined
        : derive(value, provider === "azure" && key === "objects" ? toAzureObjects : toParameter),
    );
    // A SecretProviderClass has no status, so there is nothing to wait for.
    context.add(
      {
        apiVersion: "secrets-store.csi.x-k8s.io/v1",
        kind: "SecretProviderClass",
        metadata: { name, namespace },
        spec: { provider, parameters, secretObjects: unlessEmpty(secretObjects) },
      },
      { protect: context.protect },
    );
    return { summary: `class ${name} from ${provider}` };
  },
};

function requireDaemons(provider: string, syncs: boolean, context: WorkloadContext): void {
  const operators = [
    context.operator(csiDriver.name, syncs ? [provider, SYNC] : [provider]),
    context.operator(providerOperator(provider)),
  ];
  for (const { namespace, install } of operators) {
    const { podSecurity = "privileged" } = context.stack.namespaces.get(namespace) ?? {};
    if (install === false || podSecurity === "privileged") continue;
    context.error(
      ["namespaces", namespace, "podSecurity"],
      "would refuse the CSI driver's pods; use privileged, or move the operator to another namespace",
    );
  }
}

function syncedSecrets({ namespace, spec }: Workload<CsiSpec>, context: WorkloadContext): ValueMap[] {
  return sortedEntries(spec.sync).map(([secretName, { type, labels, data }]) => {
    context.objects.reserve(coreRef("Secret", namespace, secretName));
    for (const [key, secret] of context.stack.secrets) {
      if (secret?.from?.type !== "existing" || (secret.from.name ?? key) !== secretName) continue;
      context.error(
        ["secrets", key],
        `names the Secret ${secretName}, which exists only while a pod mounts its volume; let only such pods name it, and use \`from: {type: vault}\` for others`,
      );
    }
    return { secretName, type, labels, data: sortedEntries(data).map(([key, objectName]) => ({ key, objectName })) };
  });
}

/** Translates an entry under `vaults` into the Vault provider's parameters. */
function vaultParameters({ vault: key, parameters }: CsiSpec, context: WorkloadContext): ValueMap {
  if (key === undefined && parameters.vaultAddress !== undefined) return {};
  const vault = findVault(key, context.at("vault"), context.stack, context);
  if (!vault) return {};
  const { address, auth, caCert, skipTLSVerify, tlsServerName, vaultNamespace } = vault.spec;
  if (caCert !== undefined && parameters.vaultCACertPath === undefined) {
    context.error(
      context.at("parameters", "vaultCACertPath"),
      `is required, as the provider reads the CA of vault "${vault.name}" only from a file; mount one with \`csi.volumes\` and \`csi.volumeMounts\` in the values of ${providerOperator("vault")}`,
    );
  }
  const login = auth.type === "kubernetes" ? auth : undefined;
  return {
    vaultAddress: address,
    vaultNamespace,
    vaultTLSServerName: tlsServerName,
    vaultSkipTLSVerify: skipTLSVerify || undefined,
    // The provider refuses this key together with its older name, `vaultKubernetesMountPath`.
    vaultAuthMountPath: parameters.vaultKubernetesMountPath === undefined ? login?.mount : undefined,
    roleName: login?.role,
    audience: login?.audiences?.[0],
  };
}

function parameterText(value: Json): string {
  if (typeof value !== "object") return String(value);
  // Providers parse YAML 1.1, where `no` and `0123` are not text.
  return stringify(value, { compat: "yaml-1.1", sortMapEntries: true, aliasDuplicateObjects: false, lineWidth: 0 });
}

/** Azure wants each object as YAML text of its own, under `array`. */
function azureObjects(objects: Json): string {
  return parameterText(Array.isArray(objects) ? { array: objects.map(parameterText) } : objects);
}

const toParameter = defineFunction("csi-secrets/parameter", parameterText);
const toAzureObjects = defineFunction("csi-secrets/azure-objects", azureObjects);
