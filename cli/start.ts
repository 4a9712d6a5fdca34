// `npm start`: the dev stack, or with `--node` one whose pod runs, deployed to the sandbox by the real `pulumi up`.
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { Command } from "commander";
import { planFile } from "../stacks/load";
import { describePlan } from "./commands/check";
import { reportFailure } from "./output";
import { SandboxError, startSandbox } from "./sandbox";

const root = join(__dirname, "..", "..");

const NO_NODE = "The sandbox has no nodes: these objects are validated and stored, but no pod runs.";
const NO_IMAGE =
  "These objects are validated and stored, but the operator does not run: the node cannot pull its image.";

const AFTER_DEV = `Try next:
  eval "$(npx slipway sandbox env)"     # point pulumi and kubectl at the sandbox
  kubectl get terraforms,secrets --namespace demo
  pulumi config set --path slipway:vars.environment qa && pulumi up
  npx slipway render                    # the same objects, as YAML
  npx slipway check --stack production  # a configuration that two stacks share
  npm start -- --node                   # add a node, and run a pod on it (needs root)
  npx slipway sandbox down              # stop it, and drop its data`;

const AFTER_NODE = `Its pod is ready, and serves a page with a generated secret. To see it:
  eval "$(npx slipway sandbox env)"     # point pulumi and kubectl at the sandbox
  kubectl port-forward --namespace page service/page 8080
and open http://127.0.0.1:8080.

Try next:
  pulumi config set --path slipway:vars.greeting Ahoy && pulumi up
  npx slipway status --stack node       # what is ready
  npx slipway sandbox down              # stop it, and drop its data`;

async function start({ node }: { node?: boolean }): Promise<void> {
  const stack = node ? "node" : "dev";
  // Before the slow part, so that a mistake in the config shows at once.
  const plan = planFile(join(root, `Pulumi.${stack}.yaml`));
  const sandbox = await startSandbox({ node });
  const pulumi = (...args: string[]): void => {
    const { status } = spawnSync("pulumi", args, {
      cwd: root,
      env: { ...process.env, ...sandbox.env },
      stdio: "inherit",
    });
    if (status !== 0) throw new SandboxError(`\`pulumi ${args.join(" ")}\` failed; its own message is above.`);
  };
  pulumi("stack", "select", stack, "--create");
  pulumi("up", "--stack", stack, "--yes", "--skip-preview");
  const next = node ? AFTER_NODE : `${sandbox.node ? NO_IMAGE : NO_NODE}\n\n${AFTER_DEV}`;
  console.log(`The ${stack} stack is up. ${describePlan(plan)}\n\n${next}`);
}

new Command("npm start --")
  .option("--node", "add a node to the sandbox, and run a pod on it (needs Linux, root and cgroup v2)")
  .action(start)
  .parseAsync()
  .catch(reportFailure);
