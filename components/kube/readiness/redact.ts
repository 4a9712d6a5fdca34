// Hides secrets in what controllers and pods say.
import type { ClusterApi } from "../api";

export type Redact = (text: string) => string;

const HIDDEN = "[secret]";
/** A shorter secret would match ordinary words and numbers, and the gaps in them would reveal it. */
const SHORTEST = 4;

/** Hides each value: plain, in base64, escaped as in JSON, HCL or a URL, and line by line. */
export function redactor(values: Iterable<string>): Redact {
  const forms = new Set(
    [...values]
      .flatMap((value) => [value, ...textsIn(value)])
      .flatMap(formsOf)
      .filter((form) => form.length >= SHORTEST),
  );
  return (text) => {
    // Mark every match before replacing any, since one secret may overlap another.
    const marked = new Uint8Array(text.length);
    for (const form of forms)
      for (let at = text.indexOf(form); at >= 0; at = text.indexOf(form, at + 1)) marked.fill(1, at, at + form.length);
    let result = "";
    for (let at = 0; at < text.length; at++) result += !marked[at] ? text[at] : marked[at - 1] ? "" : HIDDEN;
    return result;
  };
}

/** Hides the values of every Secret in a namespace, which is all that a pod there can mount, and `others`. */
export async function redactorFor(api: ClusterApi, namespace: string, others: string[] = []): Promise<Redact> {
  const query = { fieldSelector: "type!=helm.sh/release.v1" };
  const secrets = await api.listWhole({ apiVersion: "v1", kind: "Secret", namespace }, query);
  const values = secrets.flatMap(({ data = {} }) => Object.values(data).map((value) => Buffer.from(value, "base64")));
  return redactor([...values.map(String), ...others]);
}

/** The strings in a value that is JSON, such as a registry's login or a run's output. */
function textsIn(value: string): string[] {
  const texts: string[] = [];
  try {
    if (/^\s*["[{]/.test(value))
      JSON.parse(value, (_, part: unknown) => void (typeof part === "string" && texts.push(part)));
  } catch {
    // It only looked like JSON.
  }
  return texts;
}

function formsOf(value: string): string[] {
  const json = JSON.stringify(value).slice(1, -1);
  return [
    value,
    Buffer.from(value).toString("base64"),
    json,
    json.replace(/[<>&]/g, (char) => `\\u00${char.charCodeAt(0).toString(16)}`),
    json.replace(/([$%])\{/g, "$1$1{"),
    encodeURIComponent(Buffer.from(value).toString()),
    ...value.split("\n").map((line) => line.trim()),
  ];
}
