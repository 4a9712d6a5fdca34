// Merges files that the same file includes, and finds the file that sets a key.
import type { Path, Report } from "../../components/core/config/problems";
import {
  INVALID,
  isMap,
  mapValues,
  own,
  stableJson,
  type Value,
  type ValueMap,
} from "../../components/core/config/values";
import type { ConfigFile } from "./config-file";

export interface Layer {
  config: ValueMap;
  /** In order of precedence, highest first. */
  files: ConfigFile[];
}

const indexes = new WeakMap<ConfigFile[], Map<string, ConfigFile[]>>();

/** Maps each section (`workloads`) and each of its keys (`workloads/db`) to the files that set it. */
function indexOf(files: ConfigFile[]): Map<string, ConfigFile[]> {
  const known = indexes.get(files);
  if (known) return known;
  const index = new Map<string, ConfigFile[]>();
  for (const file of files) {
    for (const [section, entries] of Object.entries(file.config ?? {})) {
      for (const id of [section, ...Object.keys(isMap(entries) ? entries : {}).map((key) => `${section}/${key}`)]) {
        const holders = index.get(id) ?? [];
        index.set(id, holders);
        holders.push(file);
      }
    }
  }
  indexes.set(files, index);
  return index;
}

/** The file that sets this key or, failing that, its deepest parent. On a tie, the higher precedence wins. */
export function holderOf(files: ConfigFile[], path: Path): ConfigFile | undefined {
  const index = indexOf(files);
  const holders = index.get(path.slice(0, 2).join("/"));
  if (!holders) return index.get(String(path[0]))?.[0] ?? files[0];
  const depths = holders.map((file) => file.find(path).depth);
  return holders[depths.indexOf(Math.max(...depths))];
}

export function sideBySide(layers: Layer[], report: Report): Layer {
  const files = layers.flatMap((layer) => layer.files);
  // If several layers include the same file, the order of merging matters, so they are merged from left to right.
  const isShared = new Set(files).size < files.length;
  return isShared ? layers.reduce((left, right) => beside(left, right, report)) : byHalves(layers, report);
}

/** Merges by halves, because merging one at a time would copy the first file's keys once for each other file. */
function byHalves(layers: Layer[], report: Report): Layer {
  if (layers.length <= 1) return layers[0] ?? { config: {}, files: [] };
  const half = Math.ceil(layers.length / 2);
  return beside(byHalves(layers.slice(0, half), report), byHalves(layers.slice(half), report), report);
}

/** Merges two layers of equal precedence, and reports each key that they set differently. */
function beside(left: Layer, right: Layer, report: Report): Layer {
  const [inLeft, inRight] = [new Set<unknown>(left.files), new Set<unknown>(right.files)];
  const join = (a: Value, b: Value, path: Path): Value => {
    if (isMap(a) && isMap(b))
      return mapValues({ ...a, ...b }, (_, key) => join(own(a, key), own(b, key), [...path, key]));
    const isUnset = (value: Value): boolean => value === undefined || (value === null && path.length === 1);
    if (isUnset(b) || a === INVALID) return a ?? b ?? null;
    if (isUnset(a) || b === INVALID || stableJson(a) === stableJson(b)) return b;

    // If one value comes from a file that both sides include, the other side has overridden it and wins.
    const [ours, theirs] = [holderOf(left.files, path), holderOf(right.files, path)];
    if (inLeft.has(theirs) !== inRight.has(ours)) return inLeft.has(theirs) ? a : b;
    const { file, line } = ours?.locate(path) ?? {};
    const message = `is set differently in ${file}:${line}; set it in one of them, and override it in the file that includes both`;
    if (theirs) report.add(theirs.problem(path, message));
    return b;
  };
  return {
    config: join(left.config, right.config, []) as ValueMap,
    files: [...left.files.filter((file) => !inRight.has(file)), ...right.files],
  };
}
