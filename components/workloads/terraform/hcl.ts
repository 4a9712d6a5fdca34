// Writes values into HCL, and finds the top-level items of a user's HCL without evaluating it.
import { sortedEntries, type Json } from "../../core/config/values";

const ESCAPES: Record<string, string> = { '"': '\\"', "\\": "\\\\", "\n": "\\n", "\r": "\\r", "\t": "\\t" };

/** A quoted HCL string, with `${` and `%{` escaped so that they start no template. */
export function hclString(text: string): string {
  const escaped = text.replace(
    /["\\\p{Cc}]|[$%](?=[$%]*\{)/gu,
    (char) => ESCAPES[char] ?? `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
  return `"${escaped}"`;
}

function hclValue(value: Json): string {
  if (typeof value === "string") return hclString(value);
  if (typeof value !== "object" || value === null) return String(value);
  if (Array.isArray(value)) return `[${value.map(hclValue).join(", ")}]`;
  return `{ ${sortedEntries(value)
    .map(([key, item]) => `${key} = ${hclValue(item)}`)
    .join(", ")} }`;
}

/** An HCL block. Its keys are not escaped, so they must not come from the user. */
export function hclBlock(header: string, settings: Record<string, Json>): string {
  const lines = Object.entries(settings).map(([key, value]) => `  ${key} = ${hclValue(value)}\n`);
  return `${header} {\n${lines.join("")}}\n`;
}

export interface HclItem {
  /** A block's type, or an attribute's name. */
  name: string;
  text: string;
  /** Set only if the item is a block. */
  block?: { labels: string[]; body: string };
}

const GAP = /(?:\s+|(?:#|\/\/).*|\/\*[^]*?\*\/)*/y;
const COMMENT = /(?:#|\/\/).*|\/\*[^]*?\*\//y;
const HEAD = /([A-Za-z_][\w-]*)(?:[ \t]*=|((?:[ \t]*"[^"\n]*"|[ \t]+[A-Za-z_][\w-]*)*)[ \t]*\{)/y;
const HEREDOC = /<<-?([A-Za-z_][\w-]*)\r?\n(?:[^]*?\n)??[ \t]*\1[ \t]*(?=\r?\n|$)/y;
const CLOSERS: Record<string, string> = { "{": "}", "[": "]", "(": ")", '"': '"' };

function matchAt(pattern: RegExp, text: string, index: number): RegExpExecArray | null {
  pattern.lastIndex = index;
  return pattern.exec(text);
}

/** Returns the index after the matching `closer`, or -1. The end of the text also counts as a closing newline. */
function endOf(text: string, start: number, closer: string): number {
  const open = [closer];
  let index = start;
  while (index < text.length && open.length > 0) {
    const char = text.charAt(index);
    let length = 1;
    if (char === open.at(-1)) open.pop();
    else if (open.at(-1) === '"') {
      if (char === "\n") return -1;
      length = matchAt(/\\.|\$\$\{|%%\{|[$%]\{/y, text, index)?.[0].length ?? 1;
      if (length === 2 && char !== "\\") open.push("}");
    } else if (CLOSERS[char]) open.push(CLOSERS[char]);
    else if ("}])".includes(char)) return -1;
    else length = (matchAt(COMMENT, text, index) ?? matchAt(HEREDOC, text, index))?.[0].length ?? 1;
    index += length;
  }
  return open.length === 0 || open.join() === "\n" ? index : -1;
}

/** The top-level blocks and attributes, or the line where the text stops being HCL. */
export function scanHcl(text: string): HclItem[] | { line: number } {
  const items: HclItem[] = [];
  let index = 0;
  for (;;) {
    index += matchAt(GAP, text, index)?.[0].length ?? 0;
    if (index >= text.length) return items;
    const [head = "", name, labels] = matchAt(HEAD, text, index) ?? [];
    const start = index + head.length;
    const end = name === undefined ? -1 : endOf(text, start, labels === undefined ? "\n" : "}");
    if (name === undefined || end < 0) return { line: text.slice(0, index).split("\n").length };
    const block =
      labels === undefined
        ? undefined
        : { labels: [...(labels.match(/[^\s"]+/g) ?? [])], body: text.slice(start, end - 1) };
    items.push({ name, text: text.slice(index, end), block });
    index = end;
  }
}

export function itemsIn(text: string): HclItem[] {
  const items = scanHcl(text);
  return Array.isArray(items) ? items : [];
}
