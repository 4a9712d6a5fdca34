import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Identities } from "./identities";

export const FIXTURE = join(__dirname, "names.json");

/** By example. */
export function recorded(): Record<string, string[]> {
  return existsSync(FIXTURE) ? JSON.parse(readFileSync(FIXTURE, "utf8")) : {};
}

export function compare(before: string[], { names, aliased }: Identities) {
  const [known, kept] = [new Set(before), new Set([...names, ...aliased])];
  return {
    lost: before.filter((name) => !kept.has(name)),
    added: [...new Set(names)].filter((name) => !known.has(name)),
  };
}

export function describeLoss(example: string, lost: string[]): string {
  return [
    `An upgrade would replace or delete these, which ${example} had:`,
    ...lost.map((name) => `  ${name}`),
    "Give a resource that moves an alias to its former URN (`aliases` in its options).",
    "The name of an object, a cloud resource or a rendered file has no alias: keep it. Do not edit names.json.",
  ].join("\n");
}
