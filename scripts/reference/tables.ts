// A schema's keys as Markdown tables.
import { isDeepStrictEqual } from "node:util";
import { code, typeOf, type Shape } from "./shape";

/** A key, by its path, or a map whose further keys depend on its `type`. */
type Entry = { path: string; shape: Shape; required: boolean } | { path: string; choices: Shape[] };

/** How a description gives a default that the schema cannot hold. */
const DEFAULT = /\s*\bDefault: (.*?)\.(?= [A-Z`]|$)/;
/** How it says that the plan, and not the schema, requires the key. */
const REQUIRED = / Required\.$/;

export function table(header: string[], rows: string[][]): string {
  const line = (cells: string[]): string => `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;
  return [header, header.map(() => "---"), ...rows].map(line).join("\n");
}

/** A description as Markdown, where `$`, `<` and `*` would be markup. */
export function prose(text: string): string {
  return text.replace(/`[^`]*`|\$\{[^}]*\}|[<*]/g, (match) =>
    match.startsWith("`") ? match : match.startsWith("$") ? code(match) : `\\${match}`,
  );
}

/** The shape without the keys that `shared` has in just the same form. */
export function without(shape: Shape, shared: Shape): Shape {
  return keeping(shape, (key) => !isAlike(key, shape, shared));
}

/** A table of the keys, and a section at `level` for each alternative. Throws for a key without a description. */
export function keyTables(shape: Shape, level: number, path = ""): string[] {
  const entries = entriesOf(shape, path);
  const rows = entries.flatMap((entry) => ("shape" in entry ? [row(entry.path, entry.shape, entry.required)] : []));
  const alternatives = entries.flatMap((entry) =>
    "choices" in entry ? entry.choices.flatMap((choice) => alternative(choice, level, entry.path)) : [],
  );
  return [...(rows.length > 0 ? [table(["Key", "Type", "Default", "Meaning"], joined(rows))] : []), ...alternatives];
}

function alternative(choice: Shape, level: number, path: string): string[] {
  const [name = "type", key = {}] = Object.entries(choice.properties ?? {}).find(([, one]) => isChooser(one)) ?? [];
  const title = key.not ? `Without ${code(join(path, name))}` : code(`${join(path, name)}: ${String(key.const)}`);
  const isDefault = !key.not && !choice.required?.includes(name);
  const rest = keeping(choice, (other) => other !== name);
  return [
    `${"#".repeat(level)} ${title}${isDefault ? " (the default)" : ""}`,
    prose(descriptionOf(title, key)),
    ...keyTables(rest, level + 1, path),
  ];
}

function isChooser(key: Shape): boolean {
  return key.const !== undefined || key.not !== undefined;
}

/** The shape with the keys that all its alternatives have moved up into it. */
function hoisted(shape: Shape): Shape {
  if (!shape.oneOf || shape.properties) return shape;
  const choices = shape.oneOf.map(hoisted);
  const [first = {}] = choices;
  const shared = keeping(first, (key) => choices.every((other) => isAlike(key, first, other)));
  return { ...shared, oneOf: choices.map((choice) => without(choice, shared)) };
}

/** Makes one row of neighbours that differ only in their key. */
function joined(rows: string[][]): string[][] {
  const kept: string[][] = [];
  for (const [key = "", ...cells] of rows) {
    const last = kept.at(-1);
    if (last && isDeepStrictEqual(last.slice(1), cells)) last[0] += `, ${key}`;
    else kept.push([key, ...cells]);
  }
  return kept;
}

function entriesOf(shape: Shape, path: string): Entry[] {
  if (shape.title) return [];
  if (shape.anyOf) return shape.anyOf.flatMap((option) => entriesOf(option, path));
  if (shape.oneOf) {
    const { oneOf: choices = [], ...shared } = hoisted(shape);
    return [...entriesOf(shared, path), { path, choices }];
  }
  if (shape.items) return entriesOf(shape.items, `${path}[]`);
  if (typeof shape.additionalProperties === "object") return entriesOf(shape.additionalProperties, join(path, "NAME"));
  return Object.entries(shape.properties ?? {}).flatMap(([key, inner]) => [
    { path: join(path, key), shape: inner, required: shape.required?.includes(key) ?? false },
    ...entriesOf(inner, join(path, key)),
  ]);
}

function row(path: string, shape: Shape, required: boolean): string[] {
  const description = descriptionOf(code(path), shape);
  const isEmpty = ["{}", "[]", undefined].includes(JSON.stringify(shape.default));
  const preset = isEmpty ? prose(DEFAULT.exec(description)?.[1] ?? "") : code(shape.default);
  const meaning = descriptionOf(code(path), { description: description.replace(DEFAULT, "").replace(REQUIRED, "") });
  return [code(path), typeOf(shape), required || REQUIRED.test(description) ? "**required**" : preset, prose(meaning)];
}

function descriptionOf(name: string, { description }: Shape): string {
  if (!description?.trim()) throw new Error(`${name} has no description; say what it is for with .describe()`);
  return description.trim();
}

function keeping(shape: Shape, keep: (key: string) => boolean): Shape {
  return {
    ...shape,
    properties: Object.fromEntries(Object.entries(shape.properties ?? {}).filter(([key]) => keep(key))),
  };
}

function isAlike(key: string, one: Shape, other: Shape): boolean {
  const [ours, theirs] = [one, other].map(({ properties, required = [] }) => [
    properties?.[key],
    required.includes(key),
  ]);
  return isDeepStrictEqual(ours, theirs);
}

function join(path: string, key: string): string {
  return path === "" ? key : `${path}.${key}`;
}
