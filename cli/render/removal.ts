// Flux prunes all that a commit removes at once, whatever `dependsOn` says. A custom resource could then lose the
// operator or the Secret that its finalizer needs. So those stay in the folder until the commit after.
import { posix } from "node:path";
import { parse, parseAllDocuments } from "yaml";
import { listAt, merge, valueAt, type Json, type ValueMap } from "../../components/core/config/values";
import { isMarker } from "../../components/core/plan/charts";
import { describeObject, isCustom, refOf, STACK_LABEL } from "../../components/core/plan/names";
import type { Manifest } from "../../components/core/plan/types";
import { kustomization, KUSTOMIZATION, type Files } from "./files";
import type { Notes } from "./notes";

export const PRUNE = "kustomize.toolkit.fluxcd.io/prune";

/** A stack's folder for Flux: the files of its layers, and the Kustomization that applies each layer. */
export interface FluxFolder {
  layers: Files;
  kustomizations: Manifest[];
}

interface EarlierLayer {
  key: string;
  kustomization: Manifest;
  after: string[];
  /** The entries of its kustomization.yaml that the new render has nowhere, with the objects that Flux would prune. */
  leaving: Map<string, Manifest[]>;
}

/** Adds to `next` what must outlive the custom resources that it removes from `earlier`. */
export function withHeldBack(next: FluxFolder, earlier: Files, stack: string, notes: Notes): FluxFolder {
  const layers = earlierLayers(earlier, next.layers, stack);
  noteRisks(layers.values(), earlier, next.layers, notes);
  const prunedIn = ({ leaving }: EarlierLayer): Manifest[] => [...leaving.values()].flat();
  const blockers = [...layers.values()].filter((layer) => prunedIn(layer).some(isCustom));
  const held = [...dependenciesOf(blockers, layers)].filter((layer) => prunedIn(layer).length > 0);
  if (held.length === 0) return next;

  const files = new Map(next.layers);
  const kustomizations = new Map(next.kustomizations.map((one) => [one.metadata.name, one]));
  // A Kustomization is not ready while one that it depends on is missing, so those stay too.
  const needed = [...dependenciesOf(held, layers)].filter(
    (one) => !kustomizations.has(one.kustomization.metadata.name),
  );
  for (const layer of new Set([...held, ...needed])) {
    const { key, leaving, kustomization: before } = layer;
    for (const entry of leaving.keys())
      for (const [path, text] of filesAt(earlier, `${key}/${entry}`)) files.set(path, text);
    const listed = [...resourcesIn(files, key), ...leaving.keys()];
    files.set(`${key}/${KUSTOMIZATION}`, kustomization(listed));
    const now = kustomizations.get(before.metadata.name);
    const decryption = valueAt(before, ["spec", "decryption"]);
    kustomizations.set(before.metadata.name, now ? (merge({ spec: { decryption } }, now) as Manifest) : before);
  }

  const first = blockers.filter((layer) => !held.includes(layer)).flatMap((layer) => prunedIn(layer).filter(isCustom));
  const names = first.map((object) => describeObject(refOf(object)));
  const shown = names.length > 3 ? `${names.slice(0, 3).join(", ")} and ${names.length - 3} more` : names.join(", ");
  notes.add(
    `Some removed objects stay for now, as the removal of ${shown} may need them. Commit this, wait until Flux has finished, and render again.`,
  );
  return { layers: files, kustomizations: [...kustomizations.values()] };
}

/** Notes the objects that the new render abandons, and those that it moves, which Flux may delete on the way. */
function noteRisks(layers: Iterable<EarlierLayer>, earlier: Files, next: Files, notes: Notes): void {
  for (const { key, leaving } of layers) {
    for (const entry of resourcesIn(earlier, key).filter((one) => !next.has(`${key}/${one}`))) {
      const object = parse(earlier.get(`${key}/${entry}`) ?? "") as Manifest | null;
      if (!object || /^(Namespace|CustomResourceDefinition)$/.test(object.kind)) continue;
      const name = describeObject(refOf(object));
      if (leaving.has(entry) && isKept(object))
        notes.add(
          `${name} is protected, so Flux leaves it in the cluster, but not what it needs. To delete it, first commit \`protect: false\`.`,
        );
      if (!leaving.has(entry) && !isKept(object))
        notes.add(
          `${name} moves to another Kustomization, so Flux may delete it and make it again. To rename a workload, set \`renamedFrom\`.`,
        );
    }
  }
}

function isKept(object: ValueMap): boolean {
  return valueAt(object, ["metadata", "annotations", PRUNE]) === "disabled";
}

/** By the name of its Kustomization. */
function earlierLayers(earlier: Files, next: Files, stack: string): Map<string, EarlierLayer> {
  // An object that only moves to another layer does not leave.
  const staying = new Set([...next.keys()].map((path) => path.split("/")[1]));
  const layers = new Map<string, EarlierLayer>();
  for (const [path, text] of earlier) {
    if (!/^kustomization\.kustomize[^/]*$/.test(path)) continue;
    const object = parse(text) as Manifest;
    if (object.metadata.labels?.[STACK_LABEL] !== stack) continue;
    const key = posix.basename(String(valueAt(object, ["spec", "path"])));
    const leaving = resourcesIn(earlier, key)
      .filter((entry) => !staying.has(entry))
      .map((entry): [string, Manifest[]] => [entry, prunable(filesAt(earlier, `${key}/${entry}`))]);
    const after = listAt(object, ["spec", "dependsOn"]).map((one) => String(valueAt(one, ["name"])));
    layers.set(object.metadata.name, { key, kustomization: object, after, leaving: new Map(leaving) });
  }
  return layers;
}

/** All that these layers come after, directly or not. */
function dependenciesOf(start: EarlierLayer[], layers: Map<string, EarlierLayer>): Set<EarlierLayer> {
  const before = ({ after }: EarlierLayer): EarlierLayer[] => after.flatMap((name) => layers.get(name) ?? []);
  const found = new Set(start.flatMap(before));
  // A Set's iterator also visits what is added on the way.
  for (const layer of found) before(layer).forEach((one) => found.add(one));
  return found;
}

function resourcesIn(files: Files, key: string): string[] {
  return listAt(parse(files.get(`${key}/${KUSTOMIZATION}`) ?? "") as Json, ["resources"]).map(String);
}

/** One file, or the files of a folder. */
function filesAt(files: Files, entry: string): [string, string][] {
  const text = files.get(entry);
  return text === undefined ? [...files].filter(([path]) => path.startsWith(`${entry}/`)) : [[entry, text]];
}

/** The objects that Flux would delete, but for the markers of ownership, which no finalizer needs. */
function prunable(files: [string, string][]): Manifest[] {
  const objects = files.flatMap(([, text]) => parseAllDocuments(text).map((one) => one.toJS() as ValueMap));
  return objects.filter((one) => !isKept(one) && !isMarker(String(valueAt(one, ["metadata", "name"])))) as Manifest[];
}
