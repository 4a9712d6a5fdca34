// Runs HashiCorp's HCL parser, compiled to WebAssembly. It loads only asynchronously and planning is synchronous, so it
// runs in a child process, which starts only when there is text to parse.
import { spawnSync } from "node:child_process";
import type { Json } from "../../core/config/values";

export type ParsedHcl = { body: Record<string, Json> } | { fault: string; line: number; column: number };

const PROGRAM = `
const { parse } = require(process.argv[1]);
const texts = JSON.parse(require("node:fs").readFileSync(0, "utf8"));
(async () => {
  const results = [];
  for (const text of texts) results.push(await parse("file", text).catch((error) => error.message));
  process.stdout.write(JSON.stringify(results), () => process.exit(0));
})();`;

const parsed = new Map<string, ParsedHcl>();

/** Pass many texts in one call, because starting the parser costs more than parsing. */
export function parseHcl(texts: string[]): ParsedHcl[] {
  const fresh = [...new Set(texts)].filter((text) => !parsed.has(text));
  if (fresh.length > 0) {
    const args = ["-e", PROGRAM, require.resolve("@cdktn/hcl2json")];
    const options = { input: JSON.stringify(fresh), encoding: "utf8", maxBuffer: Infinity } as const;
    const { status, stdout, stderr, error } = spawnSync(process.execPath, args, options);
    if (status !== 0) throw new Error(`The HCL parser did not run: ${error?.message ?? stderr}`);
    (JSON.parse(stdout) as (Record<string, Json> | string)[]).forEach((result, index) =>
      parsed.set(fresh[index] ?? "", typeof result === "string" ? faultIn(result) : { body: result }),
    );
  }
  return texts.flatMap((text) => parsed.get(text) ?? []);
}

/** Keeps only the summary of the parser's error, because the detail may quote a secret. */
function faultIn(message: string): ParsedHcl {
  const [, line = 1, column = 1, summary = "it cannot be read"] =
    /file:(\d+),(\d+)[-\d,]*: ([^;]+)/.exec(message) ?? [];
  return { fault: `not valid HCL: ${summary}; mend this line`, line: Number(line), column: Number(column) };
}
