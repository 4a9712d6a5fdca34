// A Secret that the Vault Secrets Operator writes and keeps fresh.
import { z } from "zod";
import { dataKey, dnsLabel, duration, objectName, seconds } from "../../config/fields";
import { isMap, unlessEmpty, valueAt, type Value } from "../../config/values";
import type { Draft } from "../../plan/draft";
import { describeObject, objectId } from "../../plan/names";
import { manifestOf } from "../../plan/objects";
import type { ObjectRef } from "../../plan/types";
import { authRef, connectVault, findVault, VAULT_API, VAULT_READY } from "../vault-connection";
import { vaultPath } from "../vault-schema";
import type { SecretOrigin } from "./type";

const RESTARTABLE = ["Deployment", "StatefulSet", "DaemonSet"] as const;

const restartTarget = z.strictObject({
  kind: z.enum(RESTARTABLE).default("Deployment").describe("Its kind."),
  name: objectName.describe("Its name."),
  namespace: dnsLabel.optional().describe("Its namespace. Default: each one that has the secret."),
});

export const fromVault = z.strictObject({
  type: z.literal("vault").describe("A secret in Vault, which the Vault Secrets Operator copies."),
  vault: z.string().optional().describe("A key under `vaults`. Default: the only one."),
  mount: vaultPath.describe("Where the key-value engine is mounted."),
  path: vaultPath.describe("The secret's path inside the mount, without `data/`."),
  engine: z.enum(["kv-v2", "kv-v1"]).default("kv-v2").describe("The engine's version."),
  version: z.int().min(1).optional().describe("One version of the secret, with kv-v2. Default: the newest."),
  refreshAfter: duration.default("1m").describe("How often Vault is asked again."),
  keys: z.array(dataKey).optional().describe("Its keys, so that references are checked without a cluster."),
  restart: z.array(restartTarget).default([]).describe("What to restart when it changes, such as a chart's pods."),
});

const syncOf = ({ namespace, name }: ObjectRef): ObjectRef => ({
  apiVersion: VAULT_API,
  kind: "VaultStaticSecret",
  namespace,
  name,
});

export const vault: SecretOrigin<z.output<typeof fromVault>> = {
  keys: ({ keys }) => keys,
  madeBy: syncOf,

  check({ vault, mount, path, engine, version }, at, draft) {
    const { report } = draft;
    findVault(vault, [...at, "vault"], draft.spec, report);
    if (version !== undefined && engine !== "kv-v2") report.error([...at, "version"], "needs kv-v2; remove it");
    const added = [`${mount}/data/`, `${mount}/`, "data/"].filter(
      (start) => engine === "kv-v2" || start === `${mount}/`,
    );
    const start = added.find((prefix) => path.startsWith(prefix));
    if (start === undefined) return;
    const message = `starts with ${start}, which the operator adds itself; write ${path.slice(start.length)}`;
    // A folder may really have the name of its mount, or be called data.
    if (start === `${mount}/data/`) report.error([...at, "path"], message);
    else report.warn([...at, "path"], `${message}, unless a folder has that name`);
  },

  use(from, placement) {
    const { draft, namespace, unit } = placement;
    const found = findVault(from.vault, [...unit.unit.path, "from", "vault"], draft.spec, draft.report);
    if (!found) return;
    unit.need(connectVault(found, namespace, placement).unit.id, [objectId(authRef(found.name, namespace))]);
  },

  place(from, { draft, name, namespace, object, secret, unit }, isComplete) {
    const { path } = unit.unit;
    const found = findVault(from.vault, [...path, "from", "vault"], draft.spec, draft.report);
    if (!found) return;
    const sync = syncOf(object);
    // The operator reports nothing when the name is taken, and `up` would wait in vain.
    unit.reserve(object);
    if (!secret.adopt) {
      const message = `${describeObject(object)} is already there and does not come from Vault; rename the secret, or set \`adopt: true\` to overwrite it`;
      unit.unit.expectations.push({ type: "absent-unless-ours", object, marker: sync, path, message });
    }

    // An object that is registered cannot take up the readers of later components.
    const readers = isComplete ? readersOf(name, namespace, draft) : [];
    const named = from.restart.filter((target) => (target.namespace ?? namespace) === namespace);
    const targets = new Map([...readers, ...named].map(({ kind, name }) => [`${kind}/${name}`, { kind, name }]));
    const spec = {
      vaultAuthRef: authRef(found.name, namespace).name,
      mount: from.mount,
      path: from.path,
      type: from.engine,
      version: from.version,
      // The CRD takes only one unit.
      refreshAfter: `${seconds(from.refreshAfter)}s`,
      rolloutRestartTargets: unlessEmpty([...targets.keys()].sort().map((key) => targets.get(key))),
      destination: {
        name,
        create: true,
        overwrite: secret.adopt,
        type: secret.type,
        labels: secret.labels,
        // `_raw` would hold Vault's whole answer, and `envFrom` would pass it on.
        transformation: { excludeRaw: true },
      },
    };
    unit.add(manifestOf(sync, { spec }), { ready: VAULT_READY, wait: draft.spec.cluster?.wait ?? true });
  },
};

/** The planned objects whose pods read a Secret. */
function readersOf(secret: string, namespace: string, draft: Draft): { kind: string; name: string }[] {
  const reads = (value: Value, key = ""): boolean => {
    if (Array.isArray(value)) return value.some((item) => reads(item, key));
    if (!isMap(value)) return false;
    if (["secretKeyRef", "secretRef", "secret"].includes(key)) return (value.secretName ?? value.name) === secret;
    return Object.entries(value).some(([inner, item]) => reads(item, inner));
  };
  return [...draft.makers.values()].flatMap(({ step }) => {
    if (step?.type !== "object") return [];
    const { apiVersion, kind, metadata } = step.manifest;
    const restartable = apiVersion === "apps/v1" && RESTARTABLE.some((one) => one === kind);
    return restartable && metadata.namespace === namespace && reads(valueAt(step.manifest, ["spec", "template"]))
      ? [{ kind, name: metadata.name }]
      : [];
  });
}
