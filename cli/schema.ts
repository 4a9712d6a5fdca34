import { Command } from "commander";
import { jsonSchema } from "../stacks/json-schema";
import { printJson } from "./output";

export function schemaCommand(): Command {
  return new Command("schema")
    .description("print the JSON Schema of a stack file, for completion and errors in editors")
    .option("--included", "the schema of a file that others include, in which no key is required")
    .action(({ included }: { included?: boolean }) => printJson(jsonSchema({ included })));
}
