import { derive, type Deferred } from "../../config/values";

export type Text = string | Deferred;

/** A template literal whose parts may be known only at deployment. */
export function join(literals: TemplateStringsArray, ...parts: Text[]): Text {
  return derive(parts, (known) => String.raw({ raw: literals }, ...(known as string[])));
}
