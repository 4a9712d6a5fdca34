// What the commands that take a workload's key have in common.
import { Command, InvalidArgumentError } from "commander";
import { duration, seconds } from "../components/core/config/fields";
import { suggest } from "../components/core/config/problems";
import type { ObjectStep, Plan, Unit } from "../components/core/plan/types";
import { planFile } from "../stacks/load";
import { withClusterOptions } from "./cluster";
import { interruptible } from "./signals";
import { targetCommand, targetFile } from "./target";

// `setTimeout` fires at once if its delay is longer than this.
const LONGEST_WAIT_MS = 2 ** 31 - 1;

export function workloadCommand(verb: string): Command {
  const target = targetCommand(verb);
  const command = new Command(verb).argument("<name>", "the workload's key");
  target.registeredArguments.forEach((argument) => command.addArgument(argument));
  target.options.forEach((option) => command.addOption(option));
  return withClusterOptions(command);
}

/** Plans the stack that the arguments after the workload's name select. */
export function targetOf(command: Command): { file: string; plan: Plan } {
  command.args.shift();
  const file = targetFile(command);
  return { file, plan: planFile(file) };
}

export function runOf({ steps }: Unit): ObjectStep | undefined {
  return steps.filter((step) => step.type === "object").find(({ manifest }) => manifest.kind === "Terraform");
}

/**
 * Finds the Terraform run of the workload `name`, or exits with a usage error. `fits` limits which runs are accepted,
 * and `kind` describes those in the error.
 */
export function runNamed(
  command: Command,
  { units }: Plan,
  name: string,
  { fits = () => true, refusal, kind }: { fits?: (step: ObjectStep) => boolean; refusal: string; kind: string },
): ObjectStep {
  const workloads = units.filter((unit) => unit.kind === "workload");
  const runs = new Map(
    workloads.flatMap((unit) =>
      [runOf(unit) ?? []]
        .flat()
        .filter(fits)
        .map((step) => [unit.key, step] as const),
    ),
  );
  const fault = workloads.some(({ key }) => key === name)
    ? `"${name}" ${refusal}; give ${kind}`
    : `there is no workload "${name}"; ${suggest(name, runs.keys(), `give ${kind}`)}`;
  return runs.get(name) ?? command.error(`error: ${fault}`);
}

export function asDuration(text: string): string {
  if (!duration.safeParse(text).success) throw new InvalidArgumentError("Use a duration such as 90s or 1h30m.");
  return text;
}

/** Runs `wait` with a signal that aborts on Ctrl-C or after `--timeout`, which defaults to the run's own `timeout`. */
export function withTimeout<Result>(
  { timeoutSeconds = 1800 }: ObjectStep,
  timeout: string | undefined,
  wait: (signal: AbortSignal) => Promise<Result>,
): Promise<Result> {
  return interruptible((interrupt) => {
    const ended = new AbortController();
    const limit = timeout === undefined ? timeoutSeconds : seconds(timeout);
    setTimeout(() => ended.abort(), Math.min(limit * 1000, LONGEST_WAIT_MS)).unref();
    return wait(AbortSignal.any([interrupt, ended.signal]));
  });
}
