// Formats the output of `tofu show -json` for reading. That JSON holds sensitive values in clear, and flags them in
// separate fields.
import type { Json } from "../../../components/core/config/values";

interface Change {
  actions: string[];
  before?: Json;
  after?: Json;
  /** This and the next two mirror the value's structure, with `true` at each unknown or sensitive leaf. */
  after_unknown?: Json;
  before_sensitive?: Json;
  after_sensitive?: Json;
  replace_paths?: (string | number)[][];
  importing?: object;
}

export interface JsonPlan {
  resource_changes?: { address: string; previous_address?: string; deposed?: string; change: Change }[];
  output_changes?: Record<string, Change>;
}

/** One attribute of a resource, with its values and flags from the plan. */
interface Field {
  before?: Json;
  after?: Json;
  unknown?: Json;
  sensitive: (Json | undefined)[];
}

const ACTIONS: Partial<Record<string, [sign: string, verb: string]>> = {
  create: ["+", "created"],
  update: ["~", "updated"],
  delete: ["-", "destroyed"],
  "delete,create": ["-/+", "replaced"],
  "create,delete": ["+/-", "replaced"],
  read: ["<=", "read"],
  forget: [".", "forgotten"],
};

export function describePlan({ resource_changes: resources = [], output_changes: outputs = {} }: JsonPlan): string {
  const blocks = resources.flatMap(({ address, previous_address: from, deposed, change }) => {
    const actions = change.actions.join();
    const [sign, verb] = ACTIONS[actions] ?? [" ", actions === "no-op" ? "" : actions];
    const verbs = [change.importing && "imported", from && `moved from ${from}`, verb].filter(Boolean);
    if (verbs.length === 0) return [];
    const title = `${sign} ${address}${deposed ? " (deposed)" : ""} will be ${verbs.join(" and ")}`;
    return [[title, ...linesOf(fieldOf(change), [], change.replace_paths)].join("\n")];
  });
  const changed = Object.entries(outputs).flatMap(([name, change]) => linesOf(fieldOf(change), [name]));
  if (changed.length > 0) blocks.push(["Outputs:", ...changed].join("\n"));

  const count = (action: string): number => resources.filter(({ change }) => change.actions.includes(action)).length;
  const summary = `Plan: ${count("create")} to add, ${count("update")} to change, ${count("delete")} to destroy.`;
  // Replace control characters, because a name may hold anything and this goes to a terminal.
  return [...blocks, summary].join("\n\n").replace(/[^\P{Cc}\n]/gu, "?");
}

function fieldOf({ before, after, after_unknown: unknown, before_sensitive, after_sensitive }: Change): Field {
  return { before, after, unknown, sensitive: [before_sensitive, after_sensitive] };
}

/** Returns a line for each changed value. A value that is sensitive before or after is hidden on both sides. */
function linesOf(field: Field, path: (string | number)[], forcing: Change["replace_paths"] = []): string[] {
  const { before = null, after = null, unknown, sensitive } = field;
  const [isHidden, isUnknown] = [sensitive.includes(true), unknown === true];
  const isFilled = (value: Json | undefined): value is Json[] | Record<string, Json> =>
    typeof value === "object" && value !== null && Object.keys(value).length > 0;
  const canSplit = [before, after].every((value) => typeof value === "object");
  const keys = [before, after, unknown].filter(isFilled).flatMap((value) => Object.keys(value));

  if (!isHidden && !isUnknown && canSplit && keys.length > 0) {
    const isList = Array.isArray(before) || Array.isArray(after);
    return [...new Set(keys)].flatMap((key) => {
      const at = (value: Json | undefined): Json | undefined =>
        isFilled(value) && Object.hasOwn(value, key) ? (value as Record<string, Json>)[key] : undefined;
      const inner = { before: at(before), after: at(after), unknown: at(unknown), sensitive: sensitive.map(at) };
      return linesOf(inner, [...path, isList ? Number(key) : key], forcing);
    });
  }
  if (!isUnknown && JSON.stringify(before) === JSON.stringify(after)) return [];

  const holdsSensitive = (mark: Json | undefined): boolean =>
    mark === true || (isFilled(mark) && Object.values(mark).some(holdsSensitive));
  const show = (value: Json): string => (sensitive.some(holdsSensitive) ? "(sensitive value)" : JSON.stringify(value));
  const now = isUnknown ? "(known after apply)" : show(after);
  const [sign, text] =
    before === null
      ? ["+", now]
      : after === null && !isUnknown
        ? ["-", show(before)]
        : ["~", `${show(before)} -> ${now}`];
  const name = path.map((key, index) => (typeof key === "number" ? `[${key}]` : index > 0 ? `.${key}` : key)).join("");
  const forces = forcing.some((start) => start.every((key, index) => key === path[index]));
  return [`    ${sign} ${name} = ${text}${forces ? "  # forces replacement" : ""}`];
}
