// The edits that the model makes to a stack's config. Each gives undefined where it does not apply.
import { isChart, isProtected, NAMES, NAMESPACES, slotOf, type Config, type Entry, type HolderOf } from "./stacks";

export interface Scene {
  label: string;
  config: Config;
  other: Config;
  holderOf: HolderOf;
  /** Differs at each step. */
  mark: string;
  pick<Item>(items: Item[]): Item | undefined;
}

function change({ config, pick }: Scene, may: (entry: Entry) => unknown, edit: (entry: Entry) => Entry | undefined) {
  const chosen = pick(config.entries.filter(may));
  return chosen && { ...config, entries: config.entries.flatMap((one) => (one === chosen ? (edit(one) ?? []) : one)) };
}

function add({ config, pick, mark, holderOf }: Scene, may: (holder?: string) => boolean, more = {}) {
  const names = NAMES.filter((name) => !config.entries.some((entry) => entry.name === name));
  const all = names.flatMap((name) => NAMESPACES.map((namespace) => ({ key: name, name, namespace, note: mark })));
  const entry = pick(all.filter((one) => may(holderOf(slotOf(one)))));
  return (
    entry && { ...config, entries: [...config.entries, { ...entry, ...pick([{}, {}, { protect: false }]), ...more }] }
  );
}

const isLost = ({ holderOf, label }: Scene, entry: Entry) => holderOf(slotOf(entry)) !== label;

/** What one stack has adopted it keeps until the other has let go of it, so that the model knows what is in the state. */
export const mayLeave = (scene: Scene, entry: Entry) =>
  isLost(scene, entry) || !scene.other.entries.some((one) => slotOf(one) === slotOf(entry));

export const EDITS: Record<string, (scene: Scene) => Config | undefined> = {
  add: (scene) => add(scene, (holder) => holder === undefined),
  "add over another's": (scene) => add(scene, (holder) => holder !== undefined),
  adopt: (scene) => add(scene, (holder) => holder !== undefined, { adopt: true }),
  change: (scene) => change(scene, Boolean, (entry) => ({ ...entry, note: scene.mark })),
  remove: (scene) =>
    change(
      scene,
      (entry) => mayLeave(scene, entry),
      () => undefined,
    ),
  rename: (scene) => change(scene, Boolean, (entry) => ({ ...entry, key: `${entry.name}-${scene.mark}` })),
  "rename without renamedFrom": (scene) => {
    const free = NAMES.filter((name) => !scene.config.entries.some((entry) => entry.name === name));
    const twin = (entry: Entry) => free.find((name) => name[0] === entry.name[0]);
    return change(
      scene,
      (entry) => twin(entry) && mayLeave(scene, entry),
      (entry) => ({ ...entry, key: twin(entry), name: twin(entry) }),
    );
  },
  move: (scene) =>
    change(
      scene,
      (entry) => mayLeave(scene, entry),
      (entry) => ({ ...entry, namespace: NAMESPACES.find((one) => one !== entry.namespace) }),
    ),
  unprotect: (scene) => change(scene, isProtected, (entry) => ({ ...entry, protect: false })),
  protect: (scene) =>
    change(
      scene,
      (entry) => !isProtected(entry) && !isLost(scene, entry),
      ({ protect, retain, ...entry }) => entry,
    ),
  retain: (scene) =>
    change(
      scene,
      (entry) => !entry.retain,
      (entry) => ({ ...entry, retain: true }),
    ),
  "rename the secret": ({ config, mark }) => ({ ...config, secret: `login-${mark}` }),
  "rename the secret without renamedFrom": ({ config, mark }) =>
    config.entries.some((entry) => isChart(entry) && isProtected(entry))
      ? { ...config, secret: `login-${mark}`, keepsSecret: false }
      : undefined,
};

/** What a user does whose stack is refused because another has adopted some of it. */
export function letGo(scene: Scene): Config | undefined {
  const { config } = scene;
  if (!config.entries.some((entry) => isLost(scene, entry))) return undefined;
  const isReady = config.entries.every((entry) => entry.retain || !isLost(scene, entry));
  const entries = config.entries.flatMap((one) =>
    !isLost(scene, one) ? one : isReady ? [] : { ...one, retain: true },
  );
  return { ...config, entries };
}

/** Slips of the hand in a stack file. Each could be read as the removal of a workload, or as a password. */
export const TYPOS: ((text: string) => string)[] = [
  (text) => text.replace("slipway:workloads:", "slipway:workload:"),
  (text) => text.replace("slipway:workloads:", "slipway.workloads:"),
  // Only the last workload can lose its indent and leave valid YAML.
  (text) => text.replace(/^ {2}( {2}\S+:\n)(?![^]*^ {4}\S)/m, "$1"),
  (text) => text.replace(/password:\n\s+generate: \{\}/, "password: generate"),
  (text) => text.replace("${secrets.", "${secret."),
  (text) => text.replace("  namespace:", "  namspace:"),
];
