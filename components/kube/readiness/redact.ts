// Hides secrets in what Helm, the API server, controllers and pods say.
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

/** The parts of these values that a text has in quotes. A parser quotes only the token at which it stopped. */
export function quotedParts(text: string, values: string[]): string[] {
  const quoted = [...text.matchAll(/(?=(['"`])(.+?)(?:\.\.\.)?\1)/g)].map(([, , part = ""]) => part);
  return quoted.filter((part) => values.some((value) => value.includes(part)));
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
  const json = escaped(value);
  const byGo = json.replace(/[<>&]/g, (char) => `\\u00${char.charCodeAt(0).toString(16)}`);
  return [
    value,
    ...inBase64(value),
    // An error that quotes JSON escapes it once more.
    ...[json, byGo].flatMap((form) => [form, escaped(form)]),
    json.replace(/([$%])\{/g, "$1$1{"),
    encodeURIComponent(Buffer.from(value).toString()),
    ...value.split("\n").map((line) => line.trim()),
  ];
}

function escaped(text: string): string {
  return JSON.stringify(text).slice(1, -1);
}

/** Within a longer text, such as `user:password`, a value has one of three encodings, by where it starts. */
function inBase64(value: string): string[] {
  const bytes = Buffer.from(value);
  const within = [0, 1, 2].map((before) => {
    const encoded = Buffer.concat([Buffer.alloc(before), bytes]).toString("base64");
    // Only these characters are made of the value's bits alone.
    return encoded.slice(Math.ceil((before * 4) / 3), Math.floor(((before + bytes.length) * 4) / 3));
  });
  return [bytes.toString("base64"), ...(bytes.length >= SHORTEST ? within : [])];
}
