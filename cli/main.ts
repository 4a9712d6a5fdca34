#!/usr/bin/env node
import { createRequire } from "node:module";
import { Command, CommanderError } from "commander";
import { reportFailure } from "./output";

const WRONG_CALL = 2;

const load = createRequire(__filename);

const COMMANDS: Record<string, () => Command> = {
  init: () => (load("./init") as typeof import("./init")).initCommand(),
  check: () => (load("./check") as typeof import("./check")).checkCommand(),
  add: () => (load("./add") as typeof import("./add")).addCommand(),
  render: () => (load("./render") as typeof import("./render")).renderCommand(),
  graph: () => (load("./graph") as typeof import("./graph")).graphCommand(),
  schema: () => (load("./schema") as typeof import("./schema")).schemaCommand(),
  rehearse: () => (load("./rehearse") as typeof import("./rehearse")).rehearseCommand(),
  status: () => (load("./status") as typeof import("./status")).statusCommand(),
  approve: () => (load("./approve") as typeof import("./approve")).approveCommand(),
  retry: () => (load("./retry") as typeof import("./retry")).retryCommand(),
  logs: () => (load("./logs") as typeof import("./logs")).logsCommand(),
  fleet: () => (load("./fleet") as typeof import("./fleet")).fleetCommand(),
  sandbox: () => (load("./sandbox/command") as typeof import("./sandbox/command")).sandboxCommand(),
};

const program = new Command("slipway")
  .description("Runs the workloads that a Pulumi stack's config lists. Deploy with `pulumi up`.")
  .version((load("../../package.json") as { version: string }).version);

// Only help, and the hint for a misspelt command, need the code of every command.
const called = process.argv[2] ?? "";
for (const [name, command] of Object.entries(COMMANDS))
  if (name === called || !Object.hasOwn(COMMANDS, called)) program.addCommand(command());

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
