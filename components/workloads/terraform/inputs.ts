// Decides how each variable and environment variable reaches the runner.
import { basename } from "node:path";
import { derive, toJson } from "../../core/config/derive";
import { suggest, type Path } from "../../core/config/problems";
import {
  Deferred,
  isMap,
  isPlain,
  sortedEntries,
  unlessEmpty,
  type Json,
  type ObjectKey,
  type Value,
  type ValueMap,
} from "../../core/config/values";
import { secretObject } from "../../core/plan/objects";
import type { WorkloadContext } from "../../core/plugins/workload";
import { isRun, outputSecret, readHcl, type Run } from "./run";

type Holder = Pick<ObjectKey, "kind" | "name">;

export interface VariableFile {
  path: Path;
  /** The variables that it sets, where they are known. */
  sets?: string[];
  json: boolean;
  from: { text: string } | (Holder & { key?: string }) | { inSource: string };
}

export interface VariableObject extends Holder {
  path: Path;
  /** Maps each variable to its key. Undefined means all of the object's keys, which are not known. */
  keys?: Record<string, string>;
  /** Whether the user listed `keys`. */
  chosen: boolean;
  optional: boolean;
}

export interface Inputs {
  literals: Record<string, Json>;
  /** Variables that are one key of a Secret or ConfigMap. */
  referenced: Record<string, ObjectKey>;
  /** The user's `variableFiles`. `generatedFiles` are those that Slipway adds to pass `variables`. */
  files: VariableFile[];
  generatedFiles: VariableFile[];
  objects: VariableObject[];
  env: [string, string | ObjectKey][];
}

// The library through which the engines run Terraform refuses or overwrites these variables.
const DRIVER_ENV =
  /^TF_(CLI_ARGS.*|LOG(_CORE|_PATH|_PROVIDER)?|WORKSPACE|INPUT|IN_AUTOMATION|REATTACH_PROVIDERS|APPEND_USER_AGENT|DISABLE_PLUGIN_TLS|SKIP_PROVIDER_VERIFY)$/;

/**
 * Names an extra output of a terraform-operator run. It holds `{"variable": output}`, which another run mounts as a
 * variable file.
 */
export function chainKey(variable: string, output: string): string {
  return `${variable}__from__${output}`;
}

/** The pairs of variable and output that `reader` takes from `producer` as variable files (see `chainKey`). */
export function chained(reader: Run, producer: Run): [variable: string, output: string][] {
  if (producer.spec.engine !== "terraform-operator" || reader.namespace !== producer.namespace) return [];
  return sortedEntries(reader.spec.variables).flatMap(([variable, value]): [string, string][] =>
    value instanceof Deferred && value.source.type === "output" && value.source.name === producer.key
      ? [[variable, value.source.key]]
      : [],
  );
}

export function inputsOf(run: Run, defaultEnv: Record<string, string> | undefined, context: WorkloadContext): Inputs {
  const { name, namespace, spec } = run;
  const inputs: Inputs = {
    literals: {},
    referenced: {},
    generatedFiles: [],
    env: [],
    files: filesOf(run, context),
    objects: objectsOf(run, context),
  };
  // What cannot be passed by reference is copied into this Secret during deployment.
  const copies = { kind: "Secret", namespace, name: `${name}-inputs` } as const;
  const copied: ValueMap = {};
  const copiedVariables: ValueMap = {};

  for (const [variable, value] of sortedEntries(spec.variables)) {
    const path = context.at("variables", variable);
    const producer = value instanceof Deferred ? context.refs.output(value)?.workload : undefined;
    const holder = context.refs.keyOf(value);
    const chain =
      isRun(producer) && context.refs.readersOf(producer.key).has(run)
        ? chained(run, producer).find(([known]) => known === variable)
        : undefined;
    if (isPlain(value)) inputs.literals[variable] = value;
    else if (holder) inputs.referenced[variable] = holder;
    else if (chain && isRun(producer)) {
      const from = { kind: "Secret", name: outputSecret(producer), key: chainKey(...chain) } as const;
      inputs.generatedFiles.push({ path, sets: [variable], json: true, from });
    } else copiedVariables[variable] = value;
  }
  if (unlessEmpty(copiedVariables)) {
    const key = "variables.json";
    copied[key] = derive(copiedVariables, toJson);
    inputs.generatedFiles.push({
      path: context.at("variables"),
      sets: Object.keys(copiedVariables),
      json: true,
      from: { ...copies, key },
    });
  }

  for (const [key, value] of sortedEntries({ ...defaultEnv, ...spec.env })) {
    const path = context.at("env", key);
    if (key.startsWith("TF_VAR_"))
      context.error(path, `cannot set a variable on either engine; move it to \`variables.${key.slice(7)}\``);
    else if (DRIVER_ENV.test(key))
      context.error(path, "is set by the runner itself, and would fail the run; remove it");
    const supplied = typeof value === "string" ? value : context.refs.keyOf(value);
    if (supplied === undefined) copied[`env.${key}`] = value;
    inputs.env.push([key, supplied ?? { ...copies, key: `env.${key}` }]);
  }

  if (unlessEmpty(copied)) context.refs.read.add(context.add(secretObject({ name: copies.name, namespace }, copied)));
  return inputs;
}

/** Pulumi drops a null on its way to the API server, so a value that holds one must travel in a file. */
export function holdsNull(value: Value): boolean {
  return value === null || ((Array.isArray(value) || isMap(value)) && Object.values(value).some(holdsNull));
}

function onlyOne(given: Record<string, unknown>, path: Path, context: WorkloadContext): boolean {
  const valid = Object.values(given).filter((value) => value !== undefined).length === 1;
  if (!valid)
    context.error(path, `must have exactly one of: ${Object.keys(given).join(", ")}; give each its own entry`);
  return valid;
}

function objectsOf({ spec }: Run, context: WorkloadContext): VariableObject[] {
  return spec.variablesFrom.flatMap(({ secret, configMap, keys: wanted, optional }, index): VariableObject[] => {
    const path = context.at("variablesFrom", index);
    if (!onlyOne({ secret, configMap }, path, context)) return [];
    const sameNames = (names: string[]): Record<string, string> => Object.fromEntries(names.map((key) => [key, key]));
    const keys = Array.isArray(wanted) ? sameNames(wanted) : wanted;
    const common = { path, optional, chosen: keys !== undefined };
    if (secret === undefined) {
      context.refs.configMap(configMap ?? "", path, Object.values(keys ?? {}), { optional });
      return [{ ...common, kind: "ConfigMap", name: configMap ?? "", keys }];
    }
    const use = context.refs.secret(secret, path, Object.values(keys ?? {}), { optional });
    // Even with `optional`, a key that a Secret lacks would override the literal with "".
    for (const key of Object.values(keys ?? {}).filter((key) => optional && use.keys && !use.keys.includes(key))) {
      context.error(path, `secret "${secret}" has no key "${key}"; ${suggest(key, use.keys ?? [])}`);
    }
    return [{ ...common, kind: "Secret", name: use.name, keys: keys ?? (use.keys && sameNames(use.keys)) }];
  });
}

function filesOf({ spec }: Run, context: WorkloadContext): VariableFile[] {
  return spec.variableFiles.flatMap(({ file, secret, configMap, inSource, key, variables }, index): VariableFile[] => {
    const path = context.at("variableFiles", index);
    if (!onlyOne({ file, secret, configMap, inSource }, path, context)) return [];
    if (key !== undefined && (file ?? inSource) !== undefined)
      context.error([...path, "key"], "is for `secret` and `configMap`; remove it");
    if (file !== undefined) return localFile(file, variables, path, context);

    const common = { path, sets: variables, json: key?.endsWith(".json") ?? false };
    const keys = key === undefined ? [] : [key];
    if (inSource !== undefined) return [{ ...common, from: { inSource } }];
    if (secret !== undefined)
      return [{ ...common, from: { kind: "Secret", name: context.refs.secret(secret, path, keys).name, key } }];
    context.refs.configMap(configMap ?? "", path, keys);
    return [{ ...common, from: { kind: "ConfigMap", name: configMap ?? "", key } }];
  });
}

function localFile(file: string, listed: string[] | undefined, path: Path, context: WorkloadContext): VariableFile[] {
  const location = context.files.resolve(path, file);
  const text = context.files.read(location);
  if (text === undefined) {
    context.error(path, `there is no file ${file}; paths start at the file that holds them`);
    return [];
  }
  const json = file.endsWith(".json");
  const items = json ? undefined : readHcl(text, path, context, location);
  const sets = json ? jsonKeys(text) : items?.some((item) => item.block) ? undefined : items?.map((item) => item.name);
  if (!sets && (json || items)) {
    context.error(
      path,
      `${basename(file)} is no variable file; it must hold ${json ? "one JSON object" : "only `name = value` lines"}`,
    );
  }
  const twice = sets?.find((name, index) => sets.indexOf(name) !== index);
  if (twice) context.error(path, `${basename(file)} sets "${twice}" twice; remove one`);
  return sets ? [{ path, sets: listed ?? sets, json, from: { text } }] : [];
}

function jsonKeys(text: string): string[] | undefined {
  try {
    const value: unknown = JSON.parse(text);
    return isMap(value) ? Object.keys(value) : undefined;
  } catch {
    return undefined;
  }
}
