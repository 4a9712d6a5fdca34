import { resolve } from "node:path";
import type { Command } from "commander";
import { loadFiles } from "../../../stacks/load";
import { printJson } from "../../output";
import { targetCommand, targetFile } from "../../target";
import { jsonSchema } from "./json-schema";

export function schemaCommand(): Command {
  return targetCommand("schema")
    .description(
      "print the JSON Schema of a stack file, for editors; with a file or --stack, also its extensions' types",
    )
    .option("--included", "the schema of a file that others include, in which no key is required")
    .action(
      (file: string | undefined, { included, stack }: { included?: boolean; stack?: string }, command: Command) => {
        if ((file ?? stack) !== undefined) loadFiles(resolve(targetFile(command)), { shownFrom: process.cwd() });
        printJson(jsonSchema({ included }));
      },
    );
}
