#!/usr/bin/env node
import { Command, CommanderError } from "commander";
import { addCommand } from "./add";
import { approveCommand } from "./approve";
import { checkCommand } from "./check";
import { fleetCommand } from "./fleet";
import { graphCommand } from "./graph";
import { initCommand } from "./init";
import { reportFailure } from "./output";
import { rehearseCommand } from "./rehearse";
import { renderCommand } from "./render";
import { sandboxCommand } from "./sandbox/command";
import { schemaCommand } from "./schema";
import { statusCommand } from "./status";

const WRONG_CALL = 2;

const program = new Command("slipway")
  .description("Runs the workloads that a Pulumi stack's config lists. Deploy with `pulumi up`.")
  // eslint-disable-next-line @typescript-eslint/no-require-imports -- an import would copy the file into dist/
  .version((require("../../package.json") as { version: string }).version)
  .addCommand(initCommand())
  .addCommand(checkCommand())
  .addCommand(addCommand())
  .addCommand(renderCommand())
  .addCommand(graphCommand())
  .addCommand(schemaCommand())
  .addCommand(rehearseCommand())
  .addCommand(statusCommand())
  .addCommand(approveCommand())
  .addCommand(fleetCommand())
  .addCommand(sandboxCommand());

function throwOnWrongCall(command: Command): void {
  command.exitOverride().showHelpAfterError("Add --help to see what it takes.");
  command.commands.forEach(throwOnWrongCall);
}
throwOnWrongCall(program);

// As in `slipway render | head`.
process.stdout.on("error", (error: NodeJS.ErrnoException) => process.exit(error.code === "EPIPE" ? 0 : 1));

program.parseAsync().catch((error: unknown) => {
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : WRONG_CALL;
  else reportFailure(error);
});
