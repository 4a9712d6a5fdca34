import { CONTEXT } from "../../sandbox/control-plane/credentials";
import { exportLines } from "../../sandbox/environment";
import { SandboxError } from "../../sandbox/error";
import { BUSYBOX_IMAGE } from "../../sandbox/node/config";
import { dropSandbox, findSandbox, startSandbox } from "../../sandbox/sandbox";

export async function up({ json, node: wanted }: { json?: boolean; node?: boolean }): Promise<void> {
  const { dir, server, kubeconfig, origins, env, node } = await startSandbox({ node: wanted });
  if (json) return printJson({ dir, server, kubeconfig, context: CONTEXT, nodes: node ? 1 : 0, origins, env });
  const lines = [
    `The sandbox is up at ${server} (context ${CONTEXT}).`,
    node
      ? `Its node runs pods, and can pull no image. It has ${BUSYBOX_IMAGE}; add others with \`slipway sandbox load\`.`
      : "It has no nodes: objects are validated and stored, but pods do not run. `--node` adds one.",
    "",
    "To make pulumi and kubectl use it in this shell:",
    '  eval "$(npx --no-install slipway sandbox env)"',
  ];
  console.log(lines.join("\n"));
}

export async function load(archive: string): Promise<void> {
  const sandbox = findSandbox();
  if (!sandbox?.node) {
    const fault = sandbox ? "has no node to load an image into. Add one" : "is not up. Start it";
    throw new SandboxError(`The sandbox ${fault} with \`slipway sandbox up --node\`.`);
  }
  for (const name of await sandbox.node.load(archive)) console.log(`Loaded ${name}.`);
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
