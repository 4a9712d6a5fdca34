// Adds a key to a YAML text by inserting lines, so that comments, quotes, spacing and line ends stay as they were.
import { Document, isCollection, isMap, isNode, isPair, isScalar, visit, type Node, type Pair } from "yaml";
import { merge, stableJson, type Value, type ValueMap } from "../../../components/core/config/values";
import { parseOneDocument, readDocument } from "../../../components/core/config/yaml";

/**
 * Returns the text with `value` added at `path`, which must be new. Returns undefined if the edit would change any
 * other key, as it could through a YAML alias.
 */
export function inserted(text: string, path: string[], value: Value): string | undefined {
  const mark = text.startsWith("\uFEFF") ? "\uFEFF" : "";
  const before = text.slice(mark.length);
  const document = parseOneDocument(before);
  const was = readDocument(document);
  const after = edited(before, document, path, value);
  const result = readDocument(parseOneDocument(after));
  if ("fault" in was || "fault" in result) return undefined;
  const expected = merge((was.value ?? {}) as ValueMap, nested(path, value) as ValueMap);
  return stableJson(result.value) === stableJson(expected) ? mark + after : undefined;
}

function nested(path: string[], value: Value): Value {
  return path.reduceRight((inner, key) => ({ [key]: inner }), value);
}

function edited(text: string, document: Document, path: string[], value: Value): string {
  const eol = text.includes("\r\n") ? "\r\n" : "\n";
  const columnOf = (node: unknown): number => rangeOf(node)[0] - text.lastIndexOf("\n", rangeOf(node)[0] - 1) - 1;
  let node: unknown = document.contents;
  let [parent, depth, step, inFlow] = [undefined as Pair | undefined, 0, 2, false];
  while (isMap(node)) {
    if (parent && !node.flow) step = columnOf(node.items[0]?.key) - columnOf(parent.key);
    const pair: Pair | undefined = node.items.find(({ key }) => isScalar(key) && key.value === path[depth]);
    if (!pair) break;
    [parent, depth, inFlow, node] = [pair, depth + 1, Boolean(node.flow), pair.value];
  }
  const addition = nested(path.slice(depth), value);
  const splice = (from: number, to: number, added: string): string => text.slice(0, from) + added + text.slice(to);
  const [start, end] = rangeOf(node);

  if (isMap(node) && node.flow && node.items.length > 0) {
    const last = endOf(node.items.at(-1));
    return splice(last, last, `, ${JSON.stringify(addition).slice(1, -1)}`);
  }
  if (inFlow || (!parent && isMap(node) && node.flow)) return splice(start, end, JSON.stringify(addition));

  const items = isMap(node) ? node.items : [];
  const indent = items.length > 0 ? columnOf(items[0]?.key) : parent ? columnOf(parent.key) + step : 0;
  let at = items.length > 0 ? endOf(items.at(-1)) : parent ? Math.max(end, rangeOf(parent.key)[1]) : text.length;
  if (at > 0 && text[at - 1] !== "\n") at = text.indexOf("\n", at) + 1 || text.length;
  // Comments that are indented further belong to the entry above.
  at += new RegExp(String.raw`^(?: {${indent + 1},}#.*\r?\n)*`).exec(text.slice(at))?.[0].length ?? 0;
  const isSpaced = items.length > 1 && /\n\r?\n(?: *#.*\r?\n)* *$/.test(text.slice(0, rangeOf(items.at(-1)?.key)[0]));
  const lines = block(addition, step).replace(/^(?=.)/gm, " ".repeat(indent));
  const lead = (at > 0 && text[at - 1] !== "\n" ? "\n" : "") + (isSpaced ? "\n" : "");
  const grown = splice(at, at, (lead + lines).replaceAll("\n", eol));
  // Remove the `{}`, `null` or `""` that the new block replaces.
  return items.length > 0 || start === end ? grown : grown.slice(0, start).replace(/ +$/, "") + grown.slice(end);
}

function block(value: Value, indent: number): string {
  // Pulumi reads `yes`, `0123` and dates by the rules of YAML 1.1, so they need quotes.
  const document = new Document(value, { compat: "yaml-1.1", aliasDuplicateObjects: false });
  visit(document, { Seq: (_, list) => void (list.flow = list.items.every(isScalar)) });
  return document.toString({ indent, lineWidth: 0, flowCollectionPadding: false, blockQuote: false });
}

function rangeOf(node: unknown): [number, number] {
  const [start = 0, end = 0] = (node as Node | undefined)?.range ?? [];
  return [start, end];
}

/** The offset at which a node's last value ends, before any trailing comment. */
function endOf(node: unknown): number {
  if (isPair(node)) return Math.max(rangeOf(node.key)[1], isNode(node.value) ? endOf(node.value) : 0);
  return isCollection(node) && !node.flow ? endOf(node.items.at(-1)) : rangeOf(node)[1];
}
