import { visit, type Document, type YAMLError } from "yaml";
import type { Value } from "./values";

/** Plain data only, whatever a `%YAML` line or a tag asks for. */
export const YAML_OPTIONS = { schema: "core", resolveKnownTags: false, merge: true, prettyErrors: false } as const;

const FIXES: Partial<Record<YAMLError["code"], string>> = {
  DUPLICATE_KEY: "this key is there twice; remove one",
  TAB_AS_INDENT: "a tab indents this line; use spaces",
  MULTIPLE_DOCS: "a second document starts here; keep the config in one",
  BAD_INDENT: "the indentation is off, or a bracket is left open; line it up with its neighbours",
  BLOCK_AS_IMPLICIT_KEY: "a map starts in the middle of a line; check the indentation, and quote text that holds ': '",
  MULTILINE_IMPLICIT_KEY: "a key lacks its colon, or the space after it; add it",
  TAG_RESOLVE_FAILED: "a value starts with !, which makes it a tag; put it in quotes",
  BAD_DQ_ESCAPE: "a backslash starts no escape; use single quotes",
};

/** Says what is wrong without quoting the text, which the parser's own message may do and which may be a secret. */
function yamlFault({ code }: YAMLError): string {
  const general = "check the indentation, quotes and brackets; a reference inside [ ] or { } needs quotes";
  return `not valid YAML: ${FIXES[code] ?? general}`;
}

/** A document's value, or its first fault, from which the others mostly follow. */
export function readDocument(document: Document): { value: Value } | { fault: string; offset: number } {
  // The parser only warns of an unknown tag, and drops it from the value.
  const error = document.errors[0] ?? document.warnings.find(({ code }) => code === "TAG_RESOLVE_FAILED");
  if (error) return { fault: yamlFault(error), offset: error.pos[0] };

  const anchors = new Map<string, unknown>();
  const faults: { fault: string; offset: number }[] = [];
  visit(document, {
    Value: (_, node) => void (node.anchor && anchors.set(node.anchor, node)),
    Alias(_, { source, range }, parents) {
      const fail = (cause: string): unknown =>
        faults.push({ fault: `not valid YAML: ${cause}`, offset: range?.[0] ?? 0 });
      if (!anchors.has(source))
        fail("a value starts with *, but names no anchor above it; put it in quotes, or add the anchor");
      else if (parents.some((parent) => parent === anchors.get(source)))
        fail("an alias is inside what it refers to; remove it");
    },
  });
  try {
    return faults[0] ?? { value: document.toJS({ maxAliasCount: 10_000 }) as Value };
  } catch {
    return {
      fault: "not valid YAML: `<<` takes only maps, and aliases may not multiply without end; check both",
      offset: 0,
    };
  }
}
