import { Option, type Command } from "commander";
import { planFile } from "../stacks/load";
import { render, toYaml } from "../stacks/render";
import { printJson, printWarnings } from "./output";
import { targetCommand, targetFile } from "./target";

export function renderCommand(): Command {
  return targetCommand("render")
    .description("print a stack's Kubernetes objects in apply order, without secret values")
    .addOption(new Option("--for <tool>", "how charts are written").choices(["flux"]).default("flux"))
    .option("--json", "print the objects and notes as JSON")
    .action((_, { json }: { json?: boolean }, command: Command) => {
      const plan = planFile(targetFile(command));
      const rendered = render(plan);
      if (json) return printJson({ ...rendered, warnings: plan.warnings });
      process.stdout.write(toYaml(rendered.objects));
      printWarnings(plan.warnings);
      for (const note of rendered.notes) console.error(`note: ${note}`);
    });
}
