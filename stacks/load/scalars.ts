// What a file shows and Pulumi's values no longer do: which leaves are `secure:`, and which YAML has altered.
import { formatPath, type Path, type Report } from "../../components/core/config/problems";
import { INVALID, isMap, mapValues, secretInput, type Deferred, type Value } from "../../components/core/config/values";
import { lostSpelling } from "../../components/core/config/yaml";
import type { ConfigFile } from "./config-file";

const DATE = /^\d{4}-\d\d?-\d\d?([Tt ]\d\d?:\d\d?:\d\d?.*)?$/;
// Go's YAML reads these as numbers, though YAML 1.2 does not.
const GO_NUMBER = /^[-+]?(0b[01_]+|0[xo][\da-fA-F_]+|\d[\d_]*(\.[\d_]*)?)$/;

export function isSecure(value: Value): boolean {
  return isMap(value) && typeof value.secure === "string" && Object.keys(value).length === 1;
}

export function isSecretData(path: Path): boolean {
  return path[0] === "secrets" && path[2] === "data" && path.length === 4;
}

/** A value that is secret, and in which nothing is expanded. */
export function sealed(value: Value, path: Path): Deferred {
  return secretInput(String(value), path);
}

export function misplacedSecure(path: Path): string {
  const key = String(path.findLast((step) => typeof step === "string") ?? "KEY").replace(/[^\w-]/g, "-");
  const target = formatPath(["secrets", "NAME", "data", key]);
  return `\`secure:\` is allowed only under secrets.*.data; move it with \`pulumi config set --secret --path slipway:${target}\`, and write \${secrets.NAME.${key}} here`;
}

interface Reading {
  file: ConfigFile;
  report: Report;
  isStackFile: boolean;
}

/**
 * Walks `written`, the file's own value, and gives `actual`, which is Pulumi's where Pulumi runs. Each `secure:` leaf
 * comes back sealed, and each refused value as invalid, so that no later message repeats it.
 */
export function vetted(written: Value, actual: Value, path: Path, reading: Reading): Value {
  const { file, report, isStackFile } = reading;
  const refuse = (message: string): Value => {
    report.add(file.problem(path, message));
    return INVALID;
  };
  if (isSecure(written)) {
    if (!isStackFile)
      return refuse("only the stack's own file can hold `secure:`, as each stack has its own key; set it there");
    return isSecretData(path) ? sealed(actual, path) : refuse(misplacedSecure(path));
  }
  if (Array.isArray(written) && Array.isArray(actual)) {
    return actual.map((item, index) => vetted(written[index], item, [...path, index], reading));
  }
  if (isMap(written) && isMap(actual)) {
    const inner = (item: Value, key: string): Value => vetted(written[key], item, [...path, key], reading);
    for (const key of Object.keys(written).filter((key) => /^\d/.test(key))) {
      const source = (file.find([...path, key]).key as { source?: string } | undefined)?.source;
      if (source !== undefined && source !== key)
        report.add(file.problem([...path, key], `the key ${source} is read as ${key}; put it in quotes`));
    }
    return mapValues(actual, inner);
  }
  if (typeof written === "boolean" && (isSecretData(path) || path.includes("env"))) {
    const { source = String(written) } = file.scalarAt(path) ?? {};
    if (source !== String(written))
      return refuse("would lose its capitals, as YAML does not read it as text; put it in quotes");
  }
  if (typeof written !== "number" && !(typeof written === "string" && /^[-+\d]/.test(written))) return actual;

  const scalar = file.scalarAt(path);
  const source = scalar?.type === "PLAIN" && !scalar.tag ? (scalar.source ?? "") : undefined;
  if (source === undefined || (typeof written === "number" && !lostSpelling({ value: written, source }))) return actual;
  if (typeof written === "string" && !GO_NUMBER.test(source) && !DATE.test(source)) return actual;

  if (isSecretData(path)) return refuse("would be altered, as YAML does not read it as text; put it in quotes");
  if (DATE.test(source))
    return refuse(`${source} would gain a time and a zone on its way through Pulumi; put it in quotes`);
  const plain = /^[-+]?0[0-7]+$/.test(source) ? parseInt(source, 8) : Number(source.replaceAll("_", ""));
  const isExact = Number.isFinite(plain) && Math.abs(plain) <= Number.MAX_SAFE_INTEGER;
  const message = `${source} is read as ${isExact ? plain : "a rounded number"}; write "${source}" for text${isExact ? `, or ${plain} for the number` : ""}`;
  // 0.50 is the number that was meant, unless the place suggests text.
  if (!isExact || !/^-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?$/.test(source) || suggestsText(path)) return refuse(message);
  report.addWarning(file.problem(path, message));
  return actual;
}

function suggestsText(path: Path): boolean {
  return (
    path[0] === "vars" ||
    path.some((key) => /^(forEach|env|labels|annotations)$|version|tag$|release/i.test(String(key)))
  );
}
