// The model's view of a stack: entries that become config, and what must come of running that config.
import { claim, configMap, manifests } from "../support/data";

export const NAMESPACES = ["north", "south"];
/** A name's first letter gives its sort: `p` has a ConfigMap, `d` a claim too, and `c` is a chart with both. */
export const NAMES = ["p1", "p2", "d1", "d2", "c1", "c2"];

export interface Entry {
  key: string;
  name: string;
  namespace: string;
  note: string;
  protect?: false;
  retain?: true;
  adopt?: true;
}

export interface Config {
  entries: Entry[];
  /** The key of the generated secret that its charts use, if that has been renamed. */
  secret?: string;
  keepsSecret: boolean;
}

export const EMPTY: Config = { entries: [], keepsSecret: true };

export const slotOf = ({ namespace, name }: Entry) => `${namespace}/${name}`;
export const isChart = ({ name }: Entry) => name.startsWith("c");
export const hasClaim = ({ name }: Entry) => !name.startsWith("p");
export const isProtected = (entry: Entry) => hasClaim(entry) && entry.protect !== false && !entry.retain;

export function stackConfig(config: Config, chart: string, stack: string) {
  const first = `login-${stack}`;
  const { entries, secret = first, keepsSecret } = config;
  const workloads = entries.map((entry) => {
    const { key, name, note, ...rest } = entry;
    const settings = { ...rest, ...(key !== name && { renamedFrom: name }) };
    const objects = [configMap(name, { note }), ...(hasClaim(entry) ? [claim(name)] : [])];
    const values = { note, password: `\${secrets.${secret}.password}` };
    return [key, isChart(entry) ? { type: "helm", chart, values, ...settings } : manifests(objects, settings)];
  });
  const renamed = secret !== first && keepsSecret && { renamedFrom: first };
  return {
    secrets: { [secret]: { data: { password: { generate: {} } }, ...renamed } },
    workloads: Object.fromEntries(workloads),
  };
}

/** Who has a slot's objects: a stack's label, "nobody", or undefined if they are not there. */
export type HolderOf = (slot: string) => string | undefined;

/** Why Slipway must refuse to go from `deployed` to `wanted`, or to destroy. Undefined if it must succeed. */
export function mustRefuse(label: string, deployed: Config, wanted: Config | undefined, holderOf: HolderOf) {
  const isAnothers = (entry: Entry) => (holderOf(slotOf(entry)) ?? label) !== label;
  const has = (config: Config | undefined, entry: Entry) =>
    config?.entries.some((one) => slotOf(one) === slotOf(entry));
  for (const entry of wanted?.entries ?? [])
    if (isAnothers(entry) && !entry.adopt && !(entry.retain && has(deployed, entry))) return /is already there/;
  for (const entry of deployed.entries.filter((one) => !has(wanted, one) && !one.retain)) {
    if (isAnothers(entry)) return /would delete .*, which now /;
    if (isProtected(entry)) return /would delete .* protected; /;
  }
  const needsPassword = deployed.entries.some((entry) => isChart(entry) && (entry.retain || entry.protect !== false));
  return needsPassword && !wanted?.keepsSecret ? /may be locked away/ : undefined;
}
