// `slipway:extensions`: modules that bring a user's own types.
import { createRequire } from "node:module";
import { join } from "node:path";
import { z } from "zod";
import { formatPath, suggest, type Path } from "../../components/core/config/problems";
import { register, type Extension } from "../../components/library/register";

const method = z.custom((value) => typeof value === "function", { error: "must be a function" });
const name = z.string({ error: "must be text" });
const plugin = z.looseObject({
  name,
  schema: z.custom((value) => typeof (value as z.ZodType | undefined)?.safeParse === "function", {
    error: "must be a zod schema",
  }),
  plan: method,
});
const listOf = (type: z.ZodType): z.ZodType => z.array(type, { error: "must be a list of types" }).optional();

const extensionSchema = z.looseObject({
  workloads: listOf(plugin.extend({ component: name })),
  operators: listOf(z.looseObject({ name, title: name, crds: z.array(name, { error: "must list its CRDs' names" }) })),
  clusters: listOf(plugin),
  origins: listOf(plugin.extend({ keys: method })),
  stores: listOf(plugin.extend({ locationOf: method })),
  buckets: listOf(
    plugin.extend({ last: z.looseObject({ token: name, output: name }, { error: "must give `token` and `output`" }) }),
  ),
});

/** Loads a module, by its path from `directory` or its package's name, and adds its types. Gives what is wrong. */
export function loadExtension(written: string, directory: string): string[] {
  const load = createRequire(join(directory, "stack-file"));
  const file = [join(directory, written), written].map((request) => resolved(load, request)).find(Boolean);
  if (!file)
    return [`there is no module ${written}; paths start at the file that holds them, and a package must be installed`];
  // Pulumi may compile TypeScript for a program, but nothing does so for the commands.
  if (/\.[cm]?tsx?$/.test(file)) return [`${written} is TypeScript; compile it, and name the JavaScript file`];
  try {
    const loaded = load(file) as { default?: object };
    const exported = { ...loaded, ...loaded.default };
    const faults = faultsIn(exported);
    if (faults.length === 0) register(exported as Extension);
    return faults.map((fault) => `${written} ${fault}`);
  } catch (error) {
    const { message = String(error), stack = "" } = error as Partial<Error>;
    const [, line] = new RegExp(`${file.replace(/[^\w/]/g, "\\$&")}:(\\d+)`).exec(stack) ?? [];
    return [
      `${written}${line ? `:${line}` : ""} cannot be loaded: ${message.split("\n")[0]?.replace(/\.$/, "")}; mend that module`,
    ];
  }
}

function resolved(load: NodeJS.Require, request: string): string | undefined {
  try {
    return load.resolve(request);
  } catch {
    return undefined;
  }
}

function faultsIn(exported: object): string[] {
  const kinds = Object.keys(extensionSchema.shape);
  const misspelt = Object.entries(exported).flatMap(([key, value]) => {
    const hint = suggest(
      key,
      kinds.filter((kind) => !(kind in exported)),
    );
    return Array.isArray(value) && !kinds.includes(key) && hint.startsWith("did")
      ? [`exports \`${key}\`, which is not read; ${hint}`]
      : [];
  });
  const issues = extensionSchema.safeParse(exported).error?.issues ?? [];
  return [
    ...misspelt,
    ...issues.map(({ path, message }) => `exports a wrong \`${formatPath(path as Path)}\`; it ${message}`),
  ];
}
