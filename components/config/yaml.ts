import type { YAMLError } from "yaml";

const FIXES: Partial<Record<YAMLError["code"], string>> = {
  DUPLICATE_KEY: "this key is there twice; remove one",
  TAB_AS_INDENT: "a tab indents this line; use spaces",
  MULTIPLE_DOCS: "a second document starts here; keep the config in one",
  BAD_INDENT: "the indentation is off, or a bracket is left open; line it up with its neighbours",
  BLOCK_AS_IMPLICIT_KEY: "a map starts in the middle of a line; check the indentation, and quote text that holds ': '",
  MULTILINE_IMPLICIT_KEY: "a key lacks its colon, or the space after it; add it",
  BAD_DQ_ESCAPE: "a backslash starts no escape; use single quotes",
};

/** Says what is wrong without quoting the text, which the parser's own message may do and which may be a secret. */
export function yamlFault({ code }: YAMLError): string {
  const general = "check the indentation, quotes and brackets; a reference inside [ ] or { } needs quotes";
  return `not valid YAML: ${FIXES[code] ?? general}`;
}
