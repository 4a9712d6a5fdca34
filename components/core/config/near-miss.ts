// Text that was meant as a reference, such as `${secret.db.password}`, would be deployed letter for letter.
import { distance } from "fastest-levenshtein";

/** By the first word of a reference: the names that are declared under it. */
export type Declared = Record<string, Pick<ReadonlySet<string>, "has">>;

// A name, after a first word, in one or two braces, with or without spaces.
const CANDIDATE = /\$\{\{?\s*([a-zA-Z]+)[.:/]([\w-]+)((?:[.:/][\w.-]+)?)\s*\}\}?/g;

/**
 * Finds a near miss of a reference to something that is declared, in a text that holds no real reference. `isWhole`
 * says that the text is all of its value.
 */
export function nearMiss(
  text: string,
  declared: Declared,
  isWhole: boolean,
): { found: string; meant: string } | undefined {
  for (const [found, word = "", name = "", rest = ""] of text.matchAll(CANDIDATE)) {
    // Inside a longer text, `${var.region}` is HCL, as in an inline module.
    if (word === "var" && !(isWhole && found === text)) continue;
    const root = Object.keys(declared).find(
      (one) => isMisspelling(word.toLowerCase(), one) && declared[one]?.has(name),
    );
    if (root) return { found, meant: `\${${root}.${name}${rest.replace(/^./, ".")}}` };
  }
  return undefined;
}

/** The same word, or one with a letter missing, added or changed, or with two letters swapped. */
function isMisspelling(word: string, root: string): boolean {
  const letters = (text: string): string => [...text].sort().join("");
  const edits = distance(word, root);
  return edits <= 1 || (edits === 2 && letters(word) === letters(root));
}
