// Checks a run's variables and outputs against its module's declarations, if the module is in the project.
import { suggest, type Path } from "../../core/config/problems";
import { isPlain, placeholders, type Value } from "../../core/config/values";
import type { WorkloadContext } from "../../core/plugins/workload";
import { itemsIn } from "./hcl";
import type { Inputs } from "./inputs";
import { interfaceOf, moduleFiles, parseAhead, type ModuleFile, type ModuleInterface } from "./module-interface";
import { isRun, type Run } from "./run";
import { checkType, readType } from "./variable-types";

export const SENSITIVE_IN_CLEAR =
  "is sensitive to the module, but is written in clear; put it under `secrets` and write ${secrets.NAME.KEY}";

/** Caches parsed modules by stack, and then by folder. */
const modules = new WeakMap<object, Map<string, ModuleInterface>>();

export function checkAgainstModule(run: Run, inputs: Inputs, context: WorkloadContext): void {
  const folder = folderOf(run, context);
  const module = folder === undefined ? undefined : modulesOf(context).get(folder);
  if (!module) return;
  for (const { message, at } of module.faults) context.error(context.at("module", "path"), message, at);
  if (module.faults.length > 0) return;
  checkVariables(run, inputs, module, context);
  checkOutputs(run, module, context);
}

function folderOf({ spec: { module }, path }: Run, context: WorkloadContext): string | undefined {
  if (module.path === undefined || module.source !== undefined || module.sourceRef) return undefined;
  return context.files.resolve([...path, "module", "path"], module.path);
}

/** Reads all of a stack's modules together, so that the parser starts once. */
function modulesOf(context: WorkloadContext): Map<string, ModuleInterface> {
  const known = modules.get(context.stack);
  if (known) return known;
  const folders = [...context.stack.workloads.values()].flatMap((entry) =>
    typeof entry === "object" && isRun(entry) ? (folderOf(entry, context) ?? []) : [],
  );
  const found = [...new Set(folders)]
    .map((folder): [string, ModuleFile[]] => [folder, moduleFiles(folder, context.files)])
    .filter(([, files]) => files.length > 0);
  parseAhead(found.flatMap(([, files]) => files));
  const read = new Map(found.map(([folder, files]) => [folder, interfaceOf(files)]));
  modules.set(context.stack, read);
  return read;
}

function checkVariables({ spec }: Run, inputs: Inputs, module: ModuleInterface, context: WorkloadContext): void {
  // terraform-operator calls the module from a generated root, so `providers` and the module's .tfvars do not count.
  const isRoot = spec.engine === "tofu-controller";
  const beside = isRoot && typeof spec.providers === "string" ? itemsIn(spec.providers) : [];
  const names = [
    ...module.variables.keys(),
    ...beside.flatMap(({ name, block }) => (name === "variable" ? (block?.labels ?? []) : [])),
  ];
  const fixes = new Set<string>();
  const unknown = (name: string): string => {
    const fix = suggest(name, names);
    fixes.add(fix);
    return `the module has no variable "${name}"; ${fix}`;
  };

  for (const [name, value] of Object.entries(spec.variables)) {
    const path = context.at("variables", name);
    const { type, sensitive } = module.variables.get(name) ?? {};
    if (!names.includes(name)) context.error(path, unknown(name));
    if (typeof type === "string") checkType(readType(type), value, path, (at, message) => context.error(at, message));
    if (sensitive === true && isPlain(value) && value !== null && value !== "") context.warn(path, SENSITIVE_IN_CLEAR);
  }
  for (const { path, keys = {} } of inputs.objects.filter(({ chosen }) => chosen)) {
    for (const name of Object.keys(keys)) if (!names.includes(name)) context.error([...path, "keys"], unknown(name));
  }
  // Several modules often share one variable file, so an unknown variable is only a warning, as in Terraform.
  for (const { path, sets = [] } of inputs.files) {
    for (const name of sets) if (!names.includes(name)) context.warn(path, unknown(name));
  }

  const others = [
    ...inputs.objects.map(({ keys }) => keys && Object.keys(keys)),
    ...inputs.files.map(({ sets }) => sets),
  ];
  if (others.includes(undefined)) return;
  const given = new Set([...Object.keys(spec.variables), ...others.flat(), ...(isRoot ? module.preset : [])]);
  for (const [name, variable] of module.variables) {
    if (!("default" in variable) && !given.has(name) && !fixes.has(`did you mean "${name}"?`))
      context.error(context.at("variables", name), "is required by the module; give it a value");
  }
}

function checkOutputs(run: Run, module: ModuleInterface, context: WorkloadContext): void {
  const check = (name: string, path: Path): void => {
    if (!module.outputs.has(name))
      context.error(path, `the module has no output "${name}"; ${suggest(name, module.outputs.keys())}`);
  };
  const { outputs } = run.spec;
  if (Array.isArray(outputs)) return outputs.forEach((name, index) => check(name, context.at("outputs", index)));
  if (outputs !== "all") {
    for (const [key, output] of Object.entries(outputs))
      check(typeof output === "string" ? output : (output.name ?? key), context.at("outputs", key));
    return;
  }
  const { workloads, secrets, outputs: published } = context.stack;
  const specs = [...workloads.values()].map((entry) => (typeof entry === "object" ? entry.spec : undefined));
  for (const { source, path } of placeholders([...specs, ...secrets.values(), published] as Value)) {
    if (source.type === "output" && source.name === run.key) check(source.key, path);
  }
}
