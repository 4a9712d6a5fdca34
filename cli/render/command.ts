// The options and the output that `slipway render` and `slipway fleet render` share.
import { InvalidArgumentError, Option, type Command } from "commander";
import type { Problem } from "../../components/core/config/problems";
import { GIT_URL } from "../../components/operators/flux";
import { printJson, printWarnings, styled } from "../output";
import type { Remarks } from "./notes";
import type { Written } from "./write";

export interface RenderFlags<For> {
  for: For;
  sops?: boolean;
  repository?: string;
  branch?: string;
  json?: boolean;
}

type Result = Remarks & { warnings: Problem[] };

export function withRenderOptions(command: Command, tools: string[]): Command {
  return command
    .addOption(new Option("--for <tool>", "what applies the objects").choices(tools).default("flux"))
    .option("--sops", "encrypt Secrets with sops, in place of leaving them out (flux only)")
    .option("--repository <url>", "the Git repository that holds the folder (not for flux)")
    .option("--branch <name>", "its branch (default: main)", notEmpty)
    .hook("preAction", () => {
      const { for: tool, sops, repository, branch } = command.opts<RenderFlags<string>>();
      if (sops && tool !== "flux") command.error(`error: ${tool} does not decrypt sops files; use --for flux`);
      if ((repository ?? branch) !== undefined && tool === "flux")
        command.error("error: Flux takes the repository from its GitRepository; remove --repository and --branch");
      // This is not checked in the option's parser, because Commander's error would print the credentials.
      if (repository !== undefined && !GIT_URL.test(repository))
        command.error("error: --repository is no Git URL without credentials; start it with https://, ssh:// or git@");
    });
}

export function notEmpty(value: string): string {
  if (value === "") throw new InvalidArgumentError("It is empty.");
  return value;
}

export function printWritten(out: string, result: Written & Result, json?: boolean): void {
  if (json) return printJson(result);
  for (const path of result.removed) console.log(`Removed ${path}`);
  console.log(`Wrote ${result.files.length} ${result.files.length === 1 ? "file" : "files"} to ${out}.`);
  printRemarks(result);
}

export function printRemarks({ warnings, notes, standIns }: Result): void {
  printWarnings(warnings);
  for (const note of notes.filter((one) => !standIns.includes(one))) console.error(`note: ${note}`);
  if (standIns.length === 0) return;
  console.error(`${styled("red", "warning:", process.stderr)} STAND-INS would be applied as if they were real:`);
  for (const note of standIns) console.error(`  ${note}`);
}
