// `ref()` gives text such as `${secrets.db.password}`, which the planner expands. Inside an output the planner cannot
// see it, and the text itself would be deployed as the password.
import { isMap } from "../core/config/values";

/** For each reference that `ref()` has given, what a program should write in an output instead. */
const handedOut = new Map<string, string>();

export function handOut(reference: string, alternative: string): string {
  handedOut.set(reference, alternative);
  return reference;
}

/** Why an output may not have this value, if it holds such a reference. The message quotes nothing else of it. */
export function buriedReference(value: unknown): string | undefined {
  if (Array.isArray(value)) return value.map(buriedReference).find(Boolean);
  if (isMap(value)) return buriedReference(Object.entries(value));
  if (typeof value !== "string" || !value.includes("${")) return undefined;
  for (const [reference, alternative] of handedOut) {
    if (value.includes(reference))
      return `holds the text ${reference} inside an output, where a \`ref()\` is never expanded; use \`${alternative}\` there`;
  }
  return undefined;
}
