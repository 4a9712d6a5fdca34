import { CONTEXT } from "./control-plane/credentials";
import { exportLines } from "./environment";
import { SandboxError } from "./error";
import { dropSandbox, findSandbox, startSandbox } from "./sandbox";

export async function up({ json }: { json?: boolean }): Promise<void> {
  const { dir, server, kubeconfig, origins, env } = await startSandbox();
  if (json) return printJson({ dir, server, kubeconfig, context: CONTEXT, nodes: 0, origins, env });
  const lines = [
    `The sandbox is up at ${server} (context ${CONTEXT}).`,
    "It has no nodes: objects are validated and stored, but pods do not run.",
    "",
    "To make pulumi and kubectl use it in this shell:",
    '  eval "$(npx --no-install slipway sandbox env)"',
  ];
  console.log(lines.join("\n"));
}

export async function down(): Promise<void> {
  const dropped = await dropSandbox();
  console.log(
    dropped ? "The sandbox is down. Its data and its stacks' state are gone; the tools stay." : "There is no sandbox.",
  );
}

export function env({ json }: { json?: boolean }): void {
  const sandbox = findSandbox();
  if (!sandbox) throw new SandboxError("The sandbox is not up. Start it with `slipway sandbox up`.");
  if (json) printJson(sandbox.env);
  else console.log(exportLines(sandbox.env));
}

function printJson(value: unknown): void {
  console.log(JSON.stringify(value, null, 2));
}
