import { existsSync } from "node:fs";
import type { Command } from "commander";
import { ConfigError } from "../../../components/core/config/problems";
import { planFile } from "../../../stacks/load";
import { printJson, printWarnings, styled } from "../../output";
import { targetCommand, targetFile } from "../../target";

export function rehearseCommand(): Command {
  return targetCommand("rehearse")
    .description("have a throwaway API server, with the operators' CRDs, accept or refuse every object")
    .option("--crds <dir>", "take CRDs from the YAML files in this folder, and fetch no chart")
    .option("--json", "print the result as JSON")
    .action(async (_, { crds, json }: { crds?: string; json?: boolean }, command: Command) => {
      const file = targetFile(command);
      if (crds !== undefined && !existsSync(crds)) command.error(`error: there is no folder ${crds}; check the path`);
      try {
        const plan = planFile(file);
        const { rehearse } = await import("./rehearse.js");
        const { accepted, problems, skipped } = await rehearse(file, plan, crds);
        if (json) {
          printJson({ valid: problems.length === 0, accepted, problems, skipped, warnings: plan.warnings });
        } else {
          printWarnings(plan.warnings);
          for (const note of skipped) console.error(`${styled("yellow", "not rehearsed:", process.stderr)} ${note}`);
          const left = skipped.length > 0 ? `; ${skipped.length} could not be rehearsed` : "";
          if (problems.length === 0)
            console.log(
              `${file}: the API server accepted ${accepted} ${accepted === 1 ? "object" : "objects"}${left}.`,
            );
        }
        if (problems.length === 0) return;
        console.error(new ConfigError(problems).message);
        process.exitCode = 1;
      } catch (error) {
        if (json && error instanceof ConfigError) printJson({ valid: false, problems: error.problems });
        throw error;
      }
    });
}
