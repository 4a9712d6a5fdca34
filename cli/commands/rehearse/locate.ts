// From a field of a planned object back to the line that set it.
import { LineCounter } from "yaml";
import type { InnerPosition, Path } from "../../../components/core/config/problems";
import { isMap, valueAt, type Value } from "../../../components/core/config/values";
import { offsetOf, parseDocuments } from "../../../components/core/config/yaml";
import type { Manifest } from "../../../components/core/plan/types";
import type { LoadedConfig } from "../../../stacks/load/config";

export interface Place {
  path: Path;
  inner?: InnerPosition;
}

type Config = Pick<LoadedConfig, "config" | "origin">;

/** `entry` is the config entry that the object belongs to. */
export function locateField(loaded: Config, entry: Path, object: Manifest, field: Path): Place | undefined {
  const settings = valueAt(loaded.config, entry);
  const patched = inPatch(valueAt(settings, ["patches", object.kind]), field);
  if (patched) return { path: [...entry, "patches", object.kind, ...patched] };
  if (valueAt(settings, ["type"]) === "manifests") return inManifests(loaded, entry, object, field);
  const setting = passedThrough(settings, field);
  return setting && { path: [...entry, ...setting] };
}

/** The part of the field's path that the patch has, if the patch sets the field or replaces one of its parents. */
function inPatch(patch: Value, field: Path): Path | undefined {
  const prefixes = field.map((_, index) => field.slice(0, index + 1)).filter((at) => valueAt(patch, at) !== undefined);
  const decides = prefixes.some((at) => at.length === field.length || !isMap(valueAt(patch, at)));
  return decides ? prefixes.at(-1) : undefined;
}

/** The one setting whose path ends most like the field's, as `runner.resources.limits` does. */
export function passedThrough(settings: Value, field: Path): Path | undefined {
  const pathsIn = (value: Value, at: Path): Path[] => {
    const entries = Array.isArray(value) ? [...value.entries()] : isMap(value) ? Object.entries(value) : [];
    return [at, ...entries.flatMap(([key, item]) => pathsIn(item, [...at, key]))];
  };
  const paths = pathsIn(settings, []).filter(([first]) => first !== "patches");
  for (let count = field.length; count > 0; count--) {
    const found = paths.filter((path) => path.slice(-count).join("\n") === field.slice(-count).join("\n"));
    // A match on the last key alone counts only for a top-level setting. Deeper down, it is likely a coincidence.
    if (found.length > 0) return found.length === 1 && (count > 1 || found[0]?.length === 1) ? found[0] : undefined;
  }
  return undefined;
}

function inManifests({ config, origin }: Config, entry: Path, object: Manifest, field: Path): Place | undefined {
  const [yaml, files] = ["yaml", "files"].map((key) => valueAt(config, [...entry, key]));
  const texts: { path: Path; text: string; file?: string }[] = [
    ...(typeof yaml === "string" ? [{ path: [...entry, "yaml"], text: yaml }] : []),
    ...(Array.isArray(files) ? files : []).flatMap((pattern, index) => {
      const path = [...entry, "files", index];
      return origin
        .glob(String(pattern), origin.directory(path))
        .map((file) => ({ path, file, text: origin.read(file) ?? "" }));
    }),
  ];
  const candidates = texts.flatMap(({ path, text, file }) => {
    const lines = new LineCounter();
    return parseDocuments(text, lines)
      .filter((document) => document.get("kind") === object.kind)
      .map((document) => {
        const { line, col } = lines.linePos(offsetOf(document, field));
        return { name: String(document.getIn(["metadata", "name"])), path, inner: { file, line, column: col } };
      });
  });
  const exact = candidates.filter(({ name }) => name === object.metadata.name);
  const found = exact.length > 0 ? exact : candidates.filter(({ name }) => name.includes("${"));
  if (found.length === 1) return found[0];
  return { path: [...entry, files === undefined ? "yaml" : "files"] };
}
