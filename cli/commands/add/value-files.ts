// Reads a `--var-file`: `name=value` lines, .tfvars, YAML or a TerraformResourceSet.
import { resolve } from "node:path";
import { LIMITS, pastLimit } from "../../../components/core/config/limits";
import { ConfigError, Report, type Path, type Position } from "../../../components/core/config/problems";
import { isMap, mapValues, valueAt, type Value } from "../../../components/core/config/values";
import { lostSpelling } from "../../../components/core/config/yaml";
import { folderOrigin } from "../../../components/files";
import { parseHcl } from "../../../components/workloads/terraform/hcl-parser";
import { DataFile } from "../../../stacks/load/config-file";
import { once, parseLines, type Given } from "./assignments";

export interface ValueFile {
  values: Given[];
  /** This and the next two are set only by a TerraformResourceSet. */
  template?: string;
  name?: string;
  namespace?: string;
}

export function readValueFile(file: string): ValueFile {
  const text = folderOrigin(process.cwd(), () => file).read(resolve(file));
  if (text === undefined)
    throw new ConfigError([{ path: "--var-file", message: `there is no file ${file}; check the path` }]);
  if (file.endsWith(".tfvars")) return { values: fromTfvars(text, file) };
  const firstLine = text.split("\n").find((line) => !/^\s*(#|---|%|$)/.test(line)) ?? "";
  if (/\.(ya?ml|json)$/.test(file) || /^\s*(\{|[\w.-]+:(\s|$))/.test(firstLine)) return fromYaml(text, file);
  return { values: once(parseLines(text, (line) => ({ file, line, column: 1 }))) };
}

function fromTfvars(text: string, file: string): Given[] {
  refuseDeepBrackets(text, file);
  const [parsed = { body: {} }] = parseHcl([text]);
  if ("fault" in parsed)
    throw new ConfigError([{ file, line: parsed.line, column: parsed.column, path: "", message: parsed.fault }]);
  const lines = text.split("\n");
  const starts = new Map(lines.map((line, index) => [line.split("=", 1)[0]?.trim(), index + 1] as const).reverse());
  const given = Object.entries(parsed.body).map(([name, value]) => {
    const at = { file, line: starts.get(name) ?? 1, column: 1 };
    // The parser leaves `$${` escaped, which suits our config, and wraps any expression in `${}`.
    const literal = (item: Value): Value => {
      if (Array.isArray(item)) return item.map(literal);
      if (isMap(item)) return mapValues(item, literal);
      if (typeof item !== "string") return item;
      if (!/(?<!\$)\$\{/.test(item)) return item.replaceAll("%%{", "%{");
      throw new ConfigError([
        { ...at, path: name, message: "is an expression; write a value, with text in double quotes" },
      ]);
    };
    // Keep a spelling such as `16.10` as text, so that the parameter's type decides how it is read.
    const source =
      typeof value === "number" ? /=\s*(-?[\d.]+)\s*($|#|\/)/.exec(lines[at.line - 1] ?? "")?.[1] : undefined;
    return { name, value: lostSpelling({ value, source }) ?? literal(value), bare: false, at };
  });
  // To Terraform, null is a variable that is not set.
  return given.filter(({ value }) => value !== null).sort((a, b) => a.at.line - b.at.line);
}

/** Refuses deeply nested brackets, which would overflow the HCL parser's stack. */
function refuseDeepBrackets(text: string, file: string): void {
  let depth = 0;
  for (const { 0: token, index } of text.matchAll(/"[^"\\\n]*(?:\\.[^"\\\n]*)*"|#.*|[[\]{}()]/g)) {
    if ("[{(".includes(token)) depth++;
    else if ("]})".includes(token)) depth = Math.max(0, depth - 1);
    if (depth < LIMITS.nesting) continue;
    const line = text.slice(0, index).split("\n").length;
    throw new ConfigError([{ file, line, column: 1, path: "", message: pastLimit("nesting") }]);
  }
}

function fromYaml(text: string, shown: string): ValueFile {
  const report = new Report();
  const file = new DataFile(resolve(shown), text, shown, report);
  report.throwIfFailed();
  const fail = (path: Path, message: string): never => {
    throw new ConfigError([file.problem(path, message)]);
  };
  /** Keeps spellings such as `1.30` and `0123` as text, so that the parameter's type decides how they are read. */
  const written = (value: Value, path: Path): Value => {
    if (Array.isArray(value)) return value.map((item, index) => written(item, [...path, index]));
    if (isMap(value)) return mapValues(value, (item, key) => written(item, [...path, key]));
    return lostSpelling({ value, source: file.scalarAt(path)?.source }) ?? value;
  };
  const entries = (path: Path): Given[] =>
    Object.entries(valueAt(file.config, path) ?? {}).map(([name, value]: [string, Value]) => ({
      name,
      value: written(value, [...path, name]),
      bare: false,
      at: file.locate([...path, name]),
    }));
  if (file.config?.kind !== "TerraformResourceSet") return { values: entries([]) };

  const textAt = (...path: string[]): string | undefined => {
    const value = valueAt(file.config, path) ?? undefined;
    return value === undefined || typeof value === "string" ? value : fail(path, "is not text; write a name");
  };
  for (const { name } of entries(["spec"]).filter(({ name }) => name !== "template" && name !== "values"))
    fail(["spec", name], "is not read; keep only `template` and `values`, and set the rest on the workload");
  const path = ["spec", "values"];
  const values = valueAt(file.config, path) ?? "";
  const lines = (value: Value, at: Path): Given[] =>
    typeof value === "string"
      ? parseLines(value, (line): Position => file.locate(at, { line, column: 1 }))
      : fail(at, "is not text; write NAME=VALUE lines after `values: |`");
  if (file.scalarAt(path)?.type !== "BLOCK_LITERAL" && typeof values === "string" && /=.* [\w.-]+ ?=/.test(values))
    fail(path, "has lines that YAML joins into one; write `values: |`");
  const given = Array.isArray(values)
    ? values.flatMap((item, index) => lines(item, [...path, index]))
    : isMap(values)
      ? entries(path)
      : lines(values, path);
  return {
    values: once(given),
    template: textAt("spec", "template"),
    name: textAt("metadata", "name"),
    namespace: textAt("metadata", "namespace"),
  };
}
