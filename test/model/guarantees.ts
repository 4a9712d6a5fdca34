// What must hold of the cluster after each step. The numbers are those of the README's guarantees.
import assert from "node:assert/strict";
import { hasClaim, isChart, NAMESPACES, slotOf, type Config, type HolderOf } from "./stacks";

const LABEL = "slipway/stack";
const KINDS = ["ConfigMap", "Secret", "PersistentVolumeClaim"];

/** By `Kind namespace/name`: what the model's namespaces hold, without what Kubernetes itself writes. */
export type Contents = Record<string, { uid: string; label?: string; data?: object; isLeaving: boolean }>;

export async function contentsOf(cluster): Promise<Contents> {
  const contents = {};
  for (const kind of ["Namespace", ...KINDS]) {
    for (const { metadata, data } of await cluster.list("v1", kind)) {
      const { name, namespace = name, uid, labels, deletionTimestamp } = metadata;
      if (NAMESPACES.includes(namespace) && name !== "kube-root-ca.crt")
        contents[`${kind} ${namespace}/${name}`] = {
          uid,
          label: labels?.[LABEL],
          data,
          isLeaving: !!deletionTimestamp,
        };
    }
  }
  return contents;
}

export function holdersIn(contents: Contents): HolderOf {
  return (slot) => {
    const marker = contents[`ConfigMap ${slot.replace("/", "/slipway-release-")}`];
    const own = contents[`ConfigMap ${slot}`] ?? contents[`PersistentVolumeClaim ${slot}`];
    return marker?.label ?? (own && (own.label ?? "nobody"));
  };
}

export const passwordsIn = (contents: Contents) =>
  Object.values(contents).flatMap(({ data }) =>
    data?.password ? Buffer.from(data.password, "base64").toString() : [],
  );

/** The slot that an object belongs to, be it a chart's marker or one of Helm's records. */
const slotIn = (id: string) => id.split(" ")[1].replace(/slipway-release-|sh\.helm\.release\.v1\.|\.v\d+$/g, "");

interface Step {
  label: string;
  before: Contents;
  after: Contents;
  deployed: Config;
  wanted?: Config;
}

/** Guarantees 3 and 4, which hold after any run: one that ended, failed or was killed. */
export function assertNothingLost({ label, before, after, deployed, wanted }: Step) {
  const holderOf = holdersIn(before);
  const entryIn = (config: Config | undefined, id: string) => config?.entries.find((one) => slotOf(one) === slotIn(id));
  for (const [id, was] of Object.entries(before)) {
    const [now, old, next] = [after[id], entryIn(deployed, id), entryIn(wanted, id)];
    const isKept = now?.uid === was.uid && !now.isLeaving;
    if (id.startsWith("Namespace")) assert.ok(isKept, `4: ${id} is deleted`);
    else if ((holderOf(slotIn(id)) ?? label) !== label && !next?.adopt)
      assert.deepEqual(now, was, `4: ${id} is another's`);
    else if (id.startsWith("PersistentVolumeClaim") && !was.isLeaving)
      assert.ok(isKept || (!next && old?.protect === false && !old.retain), `3: ${id} is lost`);
    else if (was.data?.password && now && !next?.adopt)
      assert.equal(now.data.password, was.data.password, `3: the password in ${id} has changed`);
  }
}

/** Guarantee 6, after a run that exits with 0. */
export function assertDeployed({ label, before, after, deployed, wanted }: Step) {
  const holderOf = holdersIn(after);
  const entries = wanted?.entries ?? [];
  for (const entry of entries) {
    const slot = slotOf(entry);
    if (entry.retain && !entry.adopt && (holdersIn(before)(slot) ?? label) !== label) continue;
    assert.equal(holderOf(slot), label, `6: ${slot} is not this stack's`);
    assert.deepEqual(after[`ConfigMap ${slot}`]?.data, { note: entry.note }, `6: ${slot} lacks this config`);
    assert.equal(`PersistentVolumeClaim ${slot}` in after, hasClaim(entry), `6: ${slot} lacks its claim`);
    if (isChart(entry)) assert.ok(after[`Secret ${slot}`].data.password, `6: ${slot} lacks its password`);
  }
  const slots = entries.map(slotOf);
  const logins = entries.filter(isChart).map(({ namespace }) => `${namespace}/${label.replace("test.", "login-")}`);
  for (const [id, { label: owner }] of Object.entries(after))
    assert.ok(owner !== label || [...slots, ...logins].includes(slotIn(id)), `6: ${id} is left behind`);
  for (const entry of deployed.entries.filter((one) => !slots.includes(slotOf(one)))) {
    const id = `ConfigMap ${slotOf(entry)}`;
    assert.deepEqual(after[id]?.data, entry.retain ? before[id]?.data : undefined, `6: ${id} after its removal`);
  }
}
