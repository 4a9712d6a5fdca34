import type { Command } from "commander";
import { ConfigError } from "../../../components/core/config/problems";
import { refOf, stackLabel } from "../../../components/core/plan/names";
import { clusterOf } from "../../cluster";
import { printJson } from "../../output";
import { sameTarget } from "../../target";
import { asDuration, withTimeout, runNamed, targetOf, workloadCommand } from "../../workload";
import type { Retried } from "./retry";

interface Options {
  unlock?: boolean;
  timeout?: string;
  json?: boolean;
}

export function retryCommand(): Command {
  const command = workloadCommand("retry");
  return command
    .description("plan or run a Terraform run again, and wait for the outcome")
    .option("--unlock", "also break a state lock that a dead runner has left")
    .option("--timeout <duration>", "when to stop waiting (default: the run's)", asDuration)
    .option("--json", "print the result as JSON")
    .action(async (name: string, _, { unlock = false, timeout, json }: Options) => {
      const { file, plan } = targetOf(command);
      const step = runNamed(command, plan, name, { refusal: "has no run to retry", kind: "a `terraform` workload" });
      const api = await clusterOf(command, file, plan);
      const { retry } = await import("./retry.js");
      const { ApiError } = await import("../../../components/kube/api.js");
      const result = await withTimeout(step, timeout, (signal) =>
        retry(api, refOf(step.manifest), {
          label: stackLabel(plan.identity),
          unlock,
          signal,
          command: (verb) => `slipway ${verb} ${name} ${sameTarget(command, file)}`,
          onProgress: (text) => console.error(text),
        }),
      ).catch((error: unknown): Retried => {
        if (!(error instanceof ApiError)) throw error;
        return { state: "unknown", cause: error.message, next: "see `slipway status`" };
      });

      if (json) printJson({ name, ...result });
      const { state, cause = "it is ready", lines = [], next } = result;
      const message = [cause, ...lines.map((line) => `  ${line}`), ...(next ? [`next: ${next}`] : [])].join("\n");
      if (state !== "ready" && state !== "waiting") throw new ConfigError([{ path: name, message }]);
      if (!json) console.log(`${name}: ${message}`);
    });
}
