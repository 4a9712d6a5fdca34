// `npm start`: the dev stack, deployed to the sandbox by the real `pulumi up`.
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { planFile } from "../stacks/load";
import { describePlan } from "./check";
import { reportFailure } from "./output";
import { SandboxError, startSandbox } from "./sandbox";

const root = join(__dirname, "..", "..");

const NEXT = `
The sandbox has no nodes: these objects are validated and stored, but no pod runs.

Try next:
  eval "$(npx slipway sandbox env)"     # point pulumi and kubectl at the sandbox
  kubectl get terraforms,secrets --namespace demo
  pulumi config set --path slipway:vars.environment qa && pulumi up
  npx slipway render                    # the same objects, as YAML
  npx slipway check --stack production  # a configuration that two stacks share
  npx slipway sandbox down              # stop it, and drop its data`;

async function start(): Promise<void> {
  // Before the slow part, so that a mistake in the config shows at once.
  const plan = planFile(join(root, "Pulumi.dev.yaml"));
  const sandbox = await startSandbox();
  const pulumi = (...args: string[]): void => {
    const { status } = spawnSync("pulumi", args, {
      cwd: root,
      env: { ...process.env, ...sandbox.env },
      stdio: "inherit",
    });
    if (status !== 0) throw new SandboxError(`\`pulumi ${args.join(" ")}\` failed; its own message is above.`);
  };
  pulumi("stack", "select", "dev", "--create");
  pulumi("up", "--stack", "dev", "--yes", "--skip-preview");
  console.log(`The dev stack is up. ${describePlan(plan)}\n${NEXT}`);
}

start().catch(reportFailure);
