import { Command, InvalidArgumentError } from "commander";
import { duration, seconds } from "../components/config/fields";
import { ConfigError, suggest } from "../components/config/problems";
import { refOf, stackLabel } from "../components/plan/names";
import { valueAt } from "../components/config/values";
import type { ObjectRef, Plan } from "../components/plan/types";
import { planFile } from "../stacks/load";
import { isTofuRun } from "../components/readiness/kinds/terraform";
import { clusterOf, withClusterOptions } from "./cluster";
import { printJson } from "./output";
import { interruptible } from "./signals";
import { targetCommand, targetFile } from "./target";

interface Options {
  plan?: string;
  timeout: string;
  json?: boolean;
}

// A timer that is set any longer fires at once.
const LONGEST_WAIT_MS = 2 ** 31 - 1;

export function approveCommand(): Command {
  const target = targetCommand("approve");
  const command = new Command("approve").argument("<name>", "the workload's key");
  target.registeredArguments.forEach((argument) => command.addArgument(argument));
  target.options.forEach((option) => command.addOption(option));
  return withClusterOptions(command)
    .description("approve a Terraform run's pending plan once, and wait until it is applied")
    .option("--plan <id>", "approve only if this is the pending plan")
    .option("--timeout <duration>", "when to stop waiting and take the approval back", asDuration, "30m")
    .option("--json", "print the result as JSON")
    .action(async (name: string, _, { plan: expected, timeout, json }: Options) => {
      // What follows the name is a target like any other command's.
      command.args.shift();
      const file = targetFile(command);
      const plan = planFile(file);
      const ref = manualRun(plan, name, command);
      const api = await clusterOf(command, file, plan);
      const { approve } = await import("../stacks/approve.js");
      const { ApiError } = await import("../components/cluster/api.js");
      const result = await interruptible((interrupt) => {
        const ended = new AbortController();
        setTimeout(() => ended.abort(), Math.min(seconds(timeout) * 1000, LONGEST_WAIT_MS)).unref();
        return approve(api, ref, {
          label: stackLabel(plan.identity),
          expected,
          signal: AbortSignal.any([interrupt, ended.signal]),
          onApproved: (id) => console.error(`Approved ${id}. Waiting until it is applied; Ctrl-C takes it back.`),
        });
      }).catch((error: unknown) => {
        if (!(error instanceof ApiError)) throw error;
        return { applied: false, message: `${error.message}; see with \`slipway status\` whether an approval is left` };
      });
      if (json) printJson({ name, ...result });
      if (!result.applied) throw new ConfigError([{ path: name, message: result.message }]);
      if (!json) console.log(`${name}: ${result.message}, and the approval is removed.`);
    });
}

function asDuration(text: string): string {
  if (!duration.safeParse(text).success) throw new InvalidArgumentError("Use a duration such as 90s or 1h30m.");
  return text;
}

function manualRun({ units }: Plan, name: string, command: Command): ObjectRef {
  const workloads = units.filter(({ kind }) => kind === "workload");
  const manual = new Map(
    workloads.flatMap(({ key, steps }) =>
      steps.flatMap((step): [string, ObjectRef][] =>
        step.type === "object" && isTofuRun(refOf(step.manifest)) && !valueAt(step.manifest, ["spec", "approvePlan"])
          ? [[key, refOf(step.manifest)]]
          : [],
      ),
    ),
  );
  const fault = workloads.some(({ key }) => key === name)
    ? `"${name}" takes no approval; only a \`terraform\` workload with \`approval: manual\` does`
    : `there is no workload "${name}"; ${suggest(name, manual.keys(), "this stack has none with `approval: manual`")}`;
  return manual.get(name) ?? command.error(`error: ${fault}`);
}
