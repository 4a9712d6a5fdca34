// Parses Terraform's type constraints, and checks whether a value converts to one.
import { suggest, type Path } from "../../core/config/problems";
import { Deferred, isMap, type Value } from "../../core/config/values";

export type VariableType =
  | { kind: "any" | "string" | "number" | "bool" }
  | { kind: "list" | "map"; of: VariableType }
  | { kind: "tuple"; items: VariableType[] }
  | { kind: "object"; attributes: Map<string, VariableType & { optional?: boolean }> };

const ANY = { kind: "any" } as const;
const TOKEN = /"(?:\\.|[^"\\])*"|(?:#|\/\/).*|\/\*[^]*?\*\/|[\w-]+|\S/g;

/** Parses a type such as `list(string)`. An invalid type accepts any value, and is left for Terraform to refuse. */
export function readType(expression: string): VariableType {
  const tokens = (expression.replace(/^\$\{([^]*)\}$/, "$1").match(TOKEN) ?? []).filter(
    (token) => !/^(#|\/[/*])/.test(token),
  );
  const take = (token: string): boolean => tokens[0] === token && tokens.shift() !== undefined;
  const until = (closer: string, read: () => void): void => {
    while (tokens.length > 0 && !take(closer)) if (!take(",")) read();
  };
  const skip = (): void => {
    const closer = { "(": ")", "[": "]", "{": "}" }[tokens.shift() ?? ""];
    if (typeof closer === "string") until(closer, skip);
  };
  const type = (): VariableType & { optional?: boolean } => {
    const name = tokens.shift();
    if (name === "string" || name === "number" || name === "bool") return { kind: name };
    if (!take("(")) return name === "list" || name === "map" ? { kind: name, of: ANY } : ANY;
    let found: ReturnType<typeof type> = ANY;
    if (name === "optional") found = { ...type(), optional: true };
    else if (name === "list" || name === "set" || name === "map")
      found = { kind: name === "map" ? name : "list", of: type() };
    else if (name === "tuple" && take("[")) {
      const items: VariableType[] = [];
      until("]", () => items.push(type()));
      found = { kind: name, items };
    } else if (name === "object" && take("{")) {
      const attributes = new Map<string, VariableType>();
      until("}", () => attributes.set(tokens.splice(0, 2)[0]?.replaceAll('"', "") ?? "", type()));
      found = { kind: name, attributes };
    }
    until(")", skip);
    return found;
  };
  return type();
}

export function checkType(
  type: VariableType,
  value: Value,
  path: Path,
  fail: (path: Path, message: string) => void,
): void {
  if (value === null || value === undefined || value instanceof Deferred) return;
  const wrong = (wanted: string): void => {
    const found = Array.isArray(value)
      ? "a list"
      : isMap(value)
        ? "a map"
        : typeof value === "string"
          ? "text"
          : `a ${typeof value}`;
    fail(path, `is ${found}, but the module wants ${wanted}; write that`);
  };
  switch (type.kind) {
    case "string":
      return typeof value === "object" ? wrong("text") : undefined;
    case "number":
      return typeof value !== "object" && /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i.test(String(value))
        ? undefined
        : wrong("a number");
    case "bool":
      return [true, false, "true", "false", "1", "0"].includes(value as string) ? undefined : wrong("true or false");
    case "list":
      if (!Array.isArray(value)) return wrong("a list");
      return value.forEach((item, index) => checkType(type.of, item, [...path, index], fail));
    case "tuple":
      if (!Array.isArray(value) || value.length !== type.items.length) return wrong(`a list of ${type.items.length}`);
      return type.items.forEach((item, index) => checkType(item, value[index], [...path, index], fail));
    case "map":
      if (!isMap(value)) return wrong("a map");
      return Object.entries(value).forEach(([key, item]) => checkType(type.of, item, [...path, key], fail));
    case "object":
      if (!isMap(value)) return wrong("a map");
      for (const [key, item] of Object.entries(value)) {
        const attribute = type.attributes.get(key);
        if (attribute) checkType(attribute, item, [...path, key], fail);
        else
          fail(
            [...path, key],
            `is not in the module's type, so Terraform would drop it; ${suggest(key, type.attributes.keys())}`,
          );
      }
      for (const [key, { optional }] of type.attributes) {
        if (!optional && !Object.hasOwn(value, key)) fail([...path, key], "is required by the module; give it a value");
      }
  }
}
