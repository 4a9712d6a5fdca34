// All that an upgrade must keep of each example: its URNs, object names, cloud names and rendered paths.
import { readdirSync } from "node:fs";
import { createRequire } from "node:module";
import { basename, join } from "node:path";
import * as pulumi from "@pulumi/pulumi";
import { revealed, underMocks } from "../support/mocks";
import { ROOT } from "../support/stack";
import { examplesFolder } from "../support/upstream";
import { call, state } from "./answers";
import { componentsAlone } from "./components-alone";

export interface Identities {
  /** Each is a sort of name, a space and the name. */
  names: string[];
  /** The URNs that aliases keep. */
  aliased: string[];
}

const beside = (name: string) => examplesFolder(name, "keeping the names of");

/** The key prefixes, such as `stacks/`, of the examples from outside the repository that this machine lacks. */
export const ABSENT = ["stacks", "fleet"].filter((name) => !beside(name)).map((name) => `${name}/`);

const NAMING_INPUT = /^(?!displayName)(name|bucket|\w+Name|\w*[pP]refix|(account|secret|role)Id)$/;
const RENDERING = { out: "/rendered", repository: { url: "https://git.example.com/platform.git" } };

/** For each example, by its key in names.json, a function that gets its identities from the code in dist/. */
export function allExamples(): Map<string, () => Promise<Identities>> {
  const load = createRequire(join(ROOT, "package.json"));
  const deployed = (loaded) => registered(() => load("./dist/stacks/stack.js").deployConfig(loaded));
  const loadConfig = (file, values?) =>
    load("./dist/stacks/load/index.js").loadConfig(file, { shownFrom: ROOT, values });
  const examples = new Map<string, () => Promise<Identities>>();

  const stack = async (file: string) => {
    const { names, aliased } = await deployed(loadConfig(file));
    const plan = load("./dist/stacks/load/index.js").planFile(file);
    const { origin } = loadConfig(file);
    const rendered = ["flux", "argocd"].flatMap((tool) =>
      pathsOf(tool, () => {
        const notes = new (load("./dist/cli/render/notes.js").Notes)();
        return load("./dist/cli/render/layout.js").stackFiles(plan, { ...RENDERING, tool, origin }, ".", notes);
      }),
    );
    return { names: [...names, ...rendered], aliased };
  };
  for (const name of readdirSync(ROOT).filter((name) => /^Pulumi\..+\.yaml$/.test(name)))
    examples.set(name, () => stack(join(ROOT, name)));
  for (const name of beside("stacks") ? readdirSync(beside("stacks")) : [])
    examples.set(`stacks/${name}`, () => stack(join(beside("stacks"), name)));

  if (beside("fleet")) {
    const file = join(beside("fleet"), "fleet.yaml");
    const fleet = () => load("./dist/stacks/fleet/file.js").readFleet(file);
    for (const { key } of fleet().members)
      examples.set(`fleet/${key}`, () =>
        deployed(load("./dist/stacks/fleet/member.js").load({ file, key, base: ROOT })),
      );
    examples.set(`fleet/${basename(file)}`, async () => ({
      names: ["flux", "argocd", "pulumi-operator"].flatMap((tool) =>
        pathsOf(
          tool,
          () => load("./dist/cli/commands/fleet/render.js").renderFleet(fleet(), { ...RENDERING, tool }).files,
        ),
      ),
      aliased: [],
    }));
  }

  // Loading an example runs it, and another test may have loaded it in this process already.
  const afresh = (file: string) => (delete load.cache[load.resolve(file)], load(file));
  for (const name of ["examples/components.ts", "examples/cron-program.ts"])
    examples.set(name, () => registered(() => afresh(`./${name}`)));
  examples.set("components on their own", () => registered(() => componentsAlone(load("slipway"))));
  examples.set("examples/nifi-per-team.ts", async () => {
    const stacks = [];
    const automation = load.resolve("slipway/automation");
    const real = load.cache[automation];
    const deploy = async ({ config }) => (stacks.push(config), { outputs: { workloads: {} } });
    load.cache[automation] = { exports: { deploy }, loaded: true } as NodeJS.Module;
    await afresh("./examples/nifi-per-team.ts").deployTeams(["a"], { cluster: { type: "existing", context: "test" } });
    delete load.cache[load.resolve("./examples/nifi-per-team.ts")];
    if (real) load.cache[automation] = real;
    else delete load.cache[automation];

    const all = [];
    for (const config of stacks) all.push(await deployed(loadConfig(join(ROOT, "(config)"), config)));
    return { names: all.flatMap(({ names }) => names), aliased: all.flatMap(({ aliased }) => aliased) };
  });
  return examples;
}

/** An example that a tool cannot take has no paths for it. */
function pathsOf(tool: string, render: () => Map<string, string>): string[] {
  try {
    return [...render().keys()].map((path) => `file ${tool}/${path}`);
  } catch (error) {
    if (error.name === "ConfigError") return [];
    throw error;
  }
}

/** URNs are given without their stack and project. */
export async function registered(program: () => unknown): Promise<Identities> {
  const short = (urn: string) => `urn ${urn.split("::").slice(2).join("::")}`;
  const { resources, aliases } = await registrationsOf(program);
  const names = resources.flatMap((resource) => [short(resource.urn), ...givenNames(resource)]);
  return { names, aliased: [...aliases.values()].flat().map(short) };
}

/** What a program registers under mocks, with the URNs that the engine would give, and each one's aliases. */
export async function registrationsOf(program: () => unknown) {
  const aliases = new Map<string, string[]>();
  // The SDK formats a stack trace for each promise, which would take a fifth of the time.
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = 0;
  const resources = await underMocks(
    () => {
      const monitor = pulumi.runtime.getMonitor();
      monitor.newUrn = urnOf;
      const register = monitor.registerResource;
      monitor.registerResource = (request, done) => {
        const urn = urnOf(request.getParent(), request.getType(), request.getName());
        aliases.set(urn, aliasesOf(request, aliases.get(request.getParent()) ?? []));
        return register(request, done);
      };
      return program();
    },
    { state, call, config: { "test:context": "test" } },
  ).finally(() => (Error.stackTraceLimit = stackTraceLimit));
  return { resources: [...resources].filter(({ type }) => type !== "pulumi:pulumi:Stack"), aliases };
}

/** The mocks keep only the nearest parent's type. The engine keeps the whole chain, but for the root. */
function urnOf(parent: string, type: string, name: string): string {
  const chain = parent && parent.split("::")[2];
  const types = chain && chain !== "pulumi:pulumi:Stack" ? `${chain}$${type}` : type;
  return `urn:pulumi:${pulumi.getStack()}::${pulumi.getProject()}::${types}::${name}`;
}

/** A resource's own aliases, and those that its parent's give it. */
function aliasesOf(request, ofParent: string[]): string[] {
  const [parent, type, name] = [request.getParent(), request.getType(), request.getName()];
  const own = request.getAliasesList().map((alias) => {
    const spec = alias.getSpec();
    if (!spec) return alias.getUrn();
    return urnOf(
      spec.getNoparent() ? "" : spec.getParenturn() || parent,
      spec.getType() || type,
      spec.getName() || name,
    );
  });
  const nameIn = (urn: string) => urn.split("::").at(-1);
  const inherited = ofParent.map((former) =>
    urnOf(former, type, name.startsWith(nameIn(parent)) ? nameIn(former) + name.slice(nameIn(parent).length) : name),
  );
  return [...own, ...inherited];
}

function givenNames({ type, inputs: given }): string[] {
  const inputs = revealed(given);
  if (type === "kubernetes:helm.sh/v3:Release") return [`release ${inputs.namespace}/${inputs.name}`];
  if (type.startsWith("kubernetes:")) {
    const { apiVersion, kind, metadata } = inputs;
    const group = apiVersion.includes("/") ? `.${apiVersion.split("/")[0]}` : "";
    const owner = metadata.labels?.["slipway/stack"];
    const id = [kind + group, metadata.namespace, metadata.name].filter(Boolean).join("/");
    return [`object ${id}${owner ? ` of ${owner}` : ""}`];
  }
  return Object.entries(inputs)
    .filter(([key, value]) => NAMING_INPUT.test(key) && typeof value === "string")
    .map(([key, value]) => `cloud ${type} ${key}=${value}`);
}
