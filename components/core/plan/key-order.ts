import { own, placeholders } from "../config/values";
import type { Unit } from "./types";

type Values = NonNullable<Unit["secretValues"]>;

/** A secret's values, each after the keys of its own that it refers to, and the first cycle among them. */
export function inKeyOrder(
  secret: string,
  values: Values,
): { ordered: (Values[string] & { key: string })[]; cycle?: string[] } {
  const ordered = new Map<string, Values[string] & { key: string }>();
  let cycle: string[] | undefined;
  const visit = (key: string, trail: string[]): void => {
    const entry = own(values, key);
    if (trail.includes(key)) cycle ??= [...trail.slice(trail.indexOf(key)), key];
    if (!entry || ordered.has(key) || trail.includes(key)) return;
    for (const { source } of "value" in entry ? placeholders(entry.value) : []) {
      if (source.type === "secret" && source.name === secret) visit(source.key, [...trail, key]);
    }
    ordered.set(key, { ...entry, key });
  };
  for (const key of Object.keys(values)) visit(key, []);
  return { ordered: [...ordered.values()], cycle };
}
