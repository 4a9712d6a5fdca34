import { resolve } from "node:path";
import { InvalidArgumentError, Option, type Command } from "commander";
import type { Problem } from "../../components/core/config/problems";
import { stackLabel } from "../../components/core/plan/names";
import { GIT_URL } from "../../components/operators/flux";
import { loadConfig, planFile } from "../../stacks/load";
import { printJson, printWarnings, styled } from "../output";
import { render, toYaml } from "../render";
import { pathInRepository } from "../render/files";
import { stackFiles } from "../render/layout";
import { Notes, type Remarks } from "../render/notes";
import type { Tool } from "../render/objects";
import { pulumiSecrets } from "../render/secrets";
import { writeFolder, type Written } from "../render/write";
import { targetCommand, targetFile } from "../target";

export interface RenderFlags<For> {
  for: For;
  sops?: boolean;
  repository?: string;
  branch?: string;
  json?: boolean;
}

type Result = Remarks & { warnings: Problem[] };

export function renderCommand(): Command {
  const command = targetCommand("render")
    .description("print a stack's Kubernetes objects in apply order, or write them as a folder for Flux or Argo CD")
    .option("--out <dir>", "write a folder that keeps the order", notEmpty)
    .option("--json", "print the result and notes as JSON");
  return withRenderOptions(command, ["flux", "argocd"]).action((_, flags: RenderFlags<Tool> & { out?: string }) => {
    const { for: tool, out, sops, repository: url, branch, json } = flags;
    const file = targetFile(command);
    const plan = planFile(file);
    const { identity, warnings } = plan;
    const { origin } = loadConfig(resolve(file), { shownFrom: process.cwd() });
    const options = { tool, sops, origin, repository: { url, branch }, secure: pulumiSecrets(file, identity.stack) };
    if (out === undefined) {
      const result = { ...render(plan, options), warnings };
      if (json) return printJson(result);
      process.stdout.write(toYaml(result.objects));
      return printRemarks(result);
    }
    const notes = new Notes();
    const files = stackFiles(plan, { ...options, out }, pathInRepository(out, notes), notes);
    const written = writeFolder(out, files, { owner: stackLabel(identity), sops, ...notes.remarks });
    printWritten(out, { ...written, ...notes.remarks, warnings }, json);
  });
}

/** The options that a stack and a fleet share. */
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
      // Not an option's parser, whose error would repeat the credentials.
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

function printRemarks({ warnings, notes, standIns }: Result): void {
  printWarnings(warnings);
  for (const note of notes.filter((one) => !standIns.includes(one))) console.error(`note: ${note}`);
  if (standIns.length === 0) return;
  console.error(`${styled("red", "warning:", process.stderr)} STAND-INS would be applied as if they were real:`);
  for (const note of standIns) console.error(`  ${note}`);
}
