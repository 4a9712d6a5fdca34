import { delimiter, join } from "node:path";
import { type Layout, packageRoot } from "./paths";
import { shellQuote } from "./standalone/shell";
import type { Tools } from "./tools";

/** Public and constant, so that an `encryptionsalt` made in one sandbox works in any other. */
export const PASSPHRASE = "slipway-sandbox";

export type ToolSettings = Pick<Tools, "binDirs" | "offline">;

/** The variables that make plain `pulumi` and `kubectl` use the sandbox. */
export function sandboxEnv(layout: Layout, tools: ToolSettings, currentPath: string = ""): Record<string, string> {
  const rest = currentPath.split(delimiter).filter((dir) => dir !== "" && !tools.binDirs.includes(dir));
  return {
    PATH: [...tools.binDirs, ...rest].join(delimiter),
    KUBECONFIG: layout.kubeconfig,
    KUBECACHEDIR: join(layout.controlPlane, "kubectl-cache"),
    PULUMI_HOME: layout.pulumiHome,
    // Otherwise each state file has an `.attrs` beside it, which a kill can leave empty. Pulumi then cannot read the state.
    PULUMI_BACKEND_URL: `file://${layout.pulumiState}?metadata=skip`,
    PULUMI_CONFIG_PASSPHRASE: PASSPHRASE,
    PULUMI_SKIP_UPDATE_CHECK: "true",
    ...(tools.offline && { PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION: "true", SLIPWAY_PACKAGE: packageRoot() }),
  };
}

export function exportLines(env: Record<string, string>): string {
  return Object.entries(env)
    .map(([name, value]) => `export ${name}=${shellQuote(value)}`)
    .join("\n");
}
