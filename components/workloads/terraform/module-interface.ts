// Reads the variables and outputs that a module in the project declares.
import { basename } from "node:path";
import type { InnerPosition, Origin } from "../../core/config/problems";
import { isMap, type Value, type ValueMap } from "../../core/config/values";
import { parseHcl, type ParsedHcl } from "./hcl-parser";

export interface ModuleFile {
  file: string;
  text: string;
}

export interface ModuleInterface {
  /** The settings of each block, by its name. */
  variables: Map<string, ValueMap>;
  outputs: Map<string, ValueMap>;
  /** The variables that the module's own `.tfvars` files set. */
  preset: Set<string>;
  faults: { message: string; at: InnerPosition }[];
}

const OVERRIDE = /(^|_)override\.(tf|tofu)(\.json)?$/;

/** The module's files, in the order in which Terraform reads them. */
export function moduleFiles(folder: string, origin: Origin): ModuleFile[] {
  const all = origin.glob("{*.tf,*.tofu,*.auto.tfvars,terraform.tfvars}{,.json}", folder);
  const isOverride = (file: string): number => Number(OVERRIDE.test(basename(file)));
  return all
    .filter((file) => !/\.tf(\.json)?$/.test(file) || !all.includes(file.replace(/\.tf(?=(\.json)?$)/, ".tofu")))
    .sort((a, b) => isOverride(a) - isOverride(b))
    .map((file) => ({ file, text: origin.read(file) ?? "" }));
}

export function parseAhead(files: ModuleFile[]): void {
  parseHcl(files.filter(({ file }) => !file.endsWith(".json")).map(({ text }) => text));
}

export function interfaceOf(files: ModuleFile[]): ModuleInterface {
  const module: ModuleInterface = { variables: new Map(), outputs: new Map(), preset: new Set(), faults: [] };
  parseAhead(files);
  for (const { file, text } of files) {
    const [parsed = { body: {} }] = file.endsWith(".json") ? [parseJson(text)] : parseHcl([text]);
    if ("fault" in parsed)
      module.faults.push({ message: parsed.fault, at: { file, line: parsed.line, column: parsed.column } });
    else if (/\.tfvars(\.json)?$/.test(file)) Object.keys(parsed.body).forEach((name) => module.preset.add(name));
    else {
      collect((parsed.body as ValueMap).variable, module.variables);
      collect((parsed.body as ValueMap).output, module.outputs);
    }
  }
  return module;
}

/** In .tf.json, each level is a map or a list of maps, and the key `//` holds a comment. */
function collect(blocks: Value, found: Map<string, ValueMap>): void {
  const maps = (value: Value): ValueMap[] => (Array.isArray(value) ? value : [value]).filter(isMap);
  for (const [name, bodies] of maps(blocks).flatMap((map) => Object.entries(map))) {
    if (name !== "//") for (const body of maps(bodies)) found.set(name, { ...found.get(name), ...body });
  }
}

function parseJson(text: string): ParsedHcl {
  const fault = { fault: "not one JSON object; check its commas, quotes and braces", line: 1, column: 1 };
  try {
    const body: unknown = JSON.parse(text);
    return isMap(body) ? ({ body } as ParsedHcl) : fault;
  } catch {
    return fault;
  }
}
