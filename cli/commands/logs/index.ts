import { InvalidArgumentError, Option, type Command } from "commander";
import { ConfigError, suggest } from "../../../components/core/config/problems";
import { refOf } from "../../../components/core/plan/names";
import type { Plan, Unit } from "../../../components/core/plan/types";
import type { ClusterApi } from "../../../components/kube/api";
import { clusterOf } from "../../cluster";
import { printJson } from "../../output";
import { interruptible } from "../../signals";
import { sameTarget } from "../../target";
import { runOf, targetOf, workloadCommand } from "../../workload";
import type { ContainerLog, LogOptions } from "./reader";

interface Options extends LogOptions {
  json?: boolean;
}

export function logsCommand(): Command {
  const command = workloadCommand("logs");
  return command
    .description("print the logs of a workload's or an operator's pods, with secrets hidden")
    .option("--tail <lines>", "only the last lines of each container", asCount)
    .option("-c, --container <name>", "only this container")
    .option("-p, --previous", "the log from before each container's last restart")
    .addOption(new Option("-f, --follow", "go on until Ctrl-C, with new pods too").conflicts(["previous", "json"]))
    .option("--json", "print the result as JSON")
    .action(async (name: string, _, options: Options) => {
      const { file, plan } = targetOf(command);
      const unit = unitNamed(plan, name, command);
      const api = await clusterOf(command, file, plan);
      const { ApiError } = await import("../../../components/kube/api.js");
      const call = (verb: string): string => `slipway ${verb} ${name} ${sameTarget(command, file)}`;
      await show(api, plan, unit, { ...options, tail: options.tail === -1 ? undefined : options.tail }, call).catch(
        (error: unknown) => {
          if (!(error instanceof ApiError)) throw error;
          const fix = error.status === 403 ? "use a context that may read pods, and the Secrets to hide" : "try again";
          throw new ConfigError([{ path: name, message: `${error.message}; ${fix}` }]);
        },
      );
    });
}

async function show(
  api: ClusterApi,
  plan: Plan,
  unit: Unit,
  options: Options,
  call: (verb: string) => string,
): Promise<void> {
  const { containersOf, LogReader } = await import("./reader.js");
  const { stateOfRun } = await import("../../terraform-run.js");
  const { key: name } = unit;
  const { container, previous, follow, json } = options;
  const step = runOf(unit);
  const run = step && refOf(step.manifest);
  const reader = new LogReader(api, plan, unit, options, run);

  const pods = await reader.pods();
  const containers = new Set(pods.flatMap(containersOf));
  if (container !== undefined && pods.length > 0 && !containers.has(container)) {
    const message = `${name} has no container "${container}"; ${suggest(container, containers)}`;
    throw new ConfigError([{ path: "--container", message }]);
  }
  const isSeveral = follow || pods.length > 1 || (container === undefined && containers.size > 1);
  const said = new Set<string>();
  const print = (logs: ContainerLog[]): void => {
    for (const log of logs) {
      const source = `[${log.pod}/${log.container}]`;
      for (const line of log.lines) console.log(isSeveral ? `${source} ${line}` : line);
      if (log.error && !said.has(source)) console.error(`${source} cannot be read: ${log.error}`);
      if (log.error) said.add(source);
    }
  };

  const logs = await reader.logsOf(pods);
  // tofu-controller deletes its runner pod, so the error in the run's status may be all that is left.
  const state = run && (await stateOfRun(api, run, call));
  if (json) printJson({ name, logs, ...state });
  else print(logs);
  if (!json && state?.cause) console.log(`${name}: ${state.cause}`);
  if (!json && logs.length === 0 && !state?.cause) {
    const what = pods.length === 0 ? "no pods" : `no container that has ${previous ? "restarted" : "started"}`;
    console.error(`${name} has ${what}; \`slipway status\` says how it is.`);
  }
  if (!follow && logs.some(({ error }) => error)) process.exitCode = 1;
  if (!follow) return;
  await interruptible(async (signal) => {
    for await (const more of reader.follow(signal)) print(more);
  });
}

function unitNamed({ units }: Plan, name: string, command: Command): Unit {
  const known = ["workload", "operator"].flatMap((kind) => units.filter((unit) => unit.kind === kind));
  const fix = suggest(name, new Set(known.map(({ key }) => key)), "give a workload's key");
  return known.find(({ key }) => key === name) ?? command.error(`error: there is no workload "${name}"; ${fix}`);
}

/** As for kubectl, -1 means all. */
function asCount(text: string): number {
  if (!/^(\d{1,9}|-1)$/.test(text)) throw new InvalidArgumentError("Use a number of lines, such as 100.");
  return Number(text);
}
