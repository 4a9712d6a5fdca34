import { z } from "zod";
import { valueAt, type Value } from "../config/values";

/** Loads a type. Its code is then read only for a config that uses it. */
export type Loader<Type> = () => Type;

/** The types of one kind, by name. */
export class Registry<Type extends { name: string }> {
  private readonly loaders: Map<string, Loader<Type>>;
  private readonly loaded = new Map<string, Type>();

  /** `noun` is what errors call such a type, with its article. */
  constructor(
    private readonly noun: string,
    loaders: Record<string, Loader<Type>>,
    private readonly onChange: () => void,
  ) {
    this.loaders = new Map(Object.entries(loaders));
  }

  get(name: string): Type | undefined {
    const type = this.loaded.get(name) ?? this.loaders.get(name)?.();
    if (type) this.loaded.set(name, type);
    return type;
  }

  /** The type of an entry that has passed its schema. */
  of({ type: name }: { type: string }): Type {
    const type = this.get(name);
    if (!type) throw new Error(`The catalog lacks ${this.noun} "${name}"; load the extension that brings it.`);
    return type;
  }

  /** Adding the same type again does nothing. */
  add(type: Type): void {
    if ((this.get(type.name) ?? type) !== type)
      throw new Error(`There is already ${this.noun} "${type.name}"; choose another name.`);
    this.loaders.set(type.name, () => type);
    this.onChange();
  }

  delete(name: string): void {
    this.loaders.delete(name);
    this.loaded.delete(name);
    this.onChange();
  }

  has(name: string): boolean {
    return this.loaders.has(name);
  }

  keys(): string[] {
    return [...this.loaders.keys()];
  }

  values(): Type[] {
    return this.keys().map((type) => this.of({ type }));
  }
}

type Typed<Spec> = { name: string; schema: z.ZodType<Spec> };

/** Takes an entry of any of these types, each of whose schemas has its name as the literal `type`. */
export function unionOf<Spec>(types: Typed<Spec>[]): z.ZodType<Spec> {
  const schemas = types.map(({ schema }) => schema) as unknown as [z.ZodObject];
  return z.discriminatedUnion("type", schemas) as unknown as z.ZodType<Spec>;
}

/** The schema for one entry. It loads the other types only if the entry names none of them outright. */
export function schemaByType<Spec>(
  registry: Pick<Registry<Typed<Spec>>, "get" | "values">,
  entry: Value,
): z.ZodType<Spec> {
  const name = valueAt(entry, ["type"]);
  return (typeof name === "string" ? registry.get(name)?.schema : undefined) ?? unionOf(registry.values());
}
