import { Command } from "commander";

const VARIABLES = `
Variables:
  SLIPWAY_SANDBOX  folder of the sandbox's data (default: sandbox, in the cache)
  SLIPWAY_CACHE    folder of the tools (default: ~/.cache/slipway)
  SLIPWAY_TOOLS    path, download or registries: get the tools this way only`;

// Loaded on use, so that the other commands start fast.
const actions = (): Promise<typeof import("./actions.js")> => import("./actions.js");

export function sandboxCommand(): Command {
  const sandbox = new Command("sandbox")
    .description("Run a local Kubernetes cluster, with or without a node, and a Pulumi toolchain")
    .addHelpText("afterAll", VARIABLES);
  sandbox
    .command("up")
    .description("Get the tools and start the sandbox, unless it is up")
    .option("--node", "add a node, so that pods run (needs Linux, root and cgroup v2)")
    .option("--json", "print the result as JSON")
    .action(async (options: { json?: boolean; node?: boolean }) => (await actions()).up(options));
  sandbox
    .command("load")
    .description("Import an image into the sandbox's node, which can pull none")
    .argument("<archive>", "a docker-archive or an OCI archive, as `docker save` writes")
    .action(async (archive: string) => (await actions()).load(archive));
  sandbox
    .command("down")
    .description("Stop the sandbox, and drop its data and its stacks' state; the tools stay")
    .action(async () => (await actions()).down());
  sandbox
    .command("env")
    .description('Print the variables for pulumi and kubectl: eval "$(slipway sandbox env)"')
    .option("--json", "print the variables as JSON")
    .action(async (options: { json?: boolean }) => (await actions()).env(options));
  return sandbox;
}
