import { existsSync, mkdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { runningControlPlane, startControlPlane, stopControlPlane } from "./cluster";
import { serverUrl } from "./control-plane/credentials";
import { type ControlPlaneRecord, readRecord, writePrivate } from "./control-plane/record";
import { sandboxEnv } from "./environment";
import { SandboxError } from "./error";
import { withLock } from "./lock";
import { nodeHandle, type SandboxNode } from "./node";
import { defaultSandboxDir, type Layout, layoutOf } from "./paths";
import { reportToStderr, withProgress } from "./progress";
import { ensureTools, type Tools } from "./tools";
import { ensureNodeTools, type NodeTools } from "./tools/node";
import { linkPlugin } from "./tools/plugins";

export interface SandboxOptions {
  /** @default SLIPWAY_SANDBOX, or `sandbox` in the cache folder */
  dir?: string;
  /** Adds a node, on which pods run. It needs root and cgroup v2. A sandbox that has had a node keeps it. */
  node?: boolean;
}

export interface Sandbox {
  dir: string;
  /** The path of its kubeconfig, whose one context is `slipway-sandbox`. */
  kubeconfig: string;
  server: string;
  /** To lay over `process.env` for `pulumi` and `kubectl`. */
  env: Record<string, string>;
  /** Where each tool came from, in words. */
  origins: Record<string, string>;
  /** Undefined if it has none. */
  node?: SandboxNode;
  /** Ends the processes and keeps the data. */
  stop(): Promise<void>;
  /** Ends the processes, and drops the data and the state of the stacks that ran on it. */
  down(): Promise<void>;
}

/** Starts the sandbox unless it is up. Its processes outlive this one. */
export async function startSandbox(options: SandboxOptions = {}): Promise<Sandbox> {
  const layout = layoutFor(options);
  const needsNode = (): boolean => Boolean(options.node || readRecord(layout)?.node);
  // The node's come first: a machine that cannot run one must hear so before anything is fetched.
  if (needsNode()) await ensureNodeTools();
  const tools = await ensureTools();
  return withLock(layout.lock, reportToStderr, async () => {
    // Asked again, as another process may have added a node in the meantime.
    const nodeTools = needsNode() ? await ensureNodeTools() : undefined;
    const running = runningControlPlane(layout);
    const record =
      running && nodeTools && !running.node
        ? await addNode(layout, tools, nodeTools)
        : (running ?? (await announceAndStart(layout, tools, nodeTools)));
    mkdirSync(layout.pulumiState, { recursive: true, mode: 0o700 });
    for (const [folder, source] of Object.entries(tools.plugins)) {
      linkPlugin(source, join(layout.pulumiHome, "plugins", folder));
    }
    writePrivate(toolsFile(layout), JSON.stringify(tools, null, 2));
    return handleOf(layout, record, tools);
  });
}

/** The sandbox, if it is up. Starts and installs nothing. */
export function findSandbox(options: SandboxOptions = {}): Sandbox | undefined {
  const layout = layoutFor(options);
  const record = runningControlPlane(layout);
  if (!record || !existsSync(toolsFile(layout))) return undefined;
  return handleOf(layout, record, JSON.parse(readFileSync(toolsFile(layout), "utf8")) as Tools);
}

/** Drops the sandbox, up or not, and keeps its tools. False if there was none. */
export async function dropSandbox(options: SandboxOptions = {}): Promise<boolean> {
  const layout = layoutFor(options);
  if (!existsSync(layout.controlPlane) || !(existsSync(layout.record) || existsSync(layout.pulumiState))) return false;
  await withLock(layout.lock, reportToStderr, async () => {
    // No grace, since the data is about to go.
    await stopControlPlane(layout, 0);
    // State goes first: if this is interrupted, no stack is left that describes a cluster that is gone.
    for (const folder of [layout.pulumiState, join(layout.pulumiHome, "workspaces"), layout.controlPlane]) {
      rmSync(folder, { recursive: true, force: true });
    }
  });
  return true;
}

async function addNode(layout: Layout, tools: Tools, nodeTools: NodeTools): Promise<ControlPlaneRecord> {
  reportToStderr("The sandbox is up without a node. Restarting it with one, on the same data.");
  try {
    return await announceAndStart(layout, tools, nodeTools);
  } catch (error) {
    if (error instanceof SandboxError) {
      error.message += "\nThe sandbox is stopped, and its data is kept. `slipway sandbox up` starts it without a node.";
    }
    throw error;
  }
}

function announceAndStart(layout: Layout, tools: Tools, nodeTools?: NodeTools): Promise<ControlPlaneRecord> {
  const origins = Object.entries(tools.origins).map(([tool, origin]) => `${tool} from ${origin}`);
  reportToStderr(`Using ${origins.join(", ")}.`);
  const title = nodeTools ? "Starting the sandbox and its node" : "Starting the sandbox";
  return withProgress(reportToStderr, title, () => startControlPlane(layout, tools.programs, nodeTools));
}

function handleOf(layout: Layout, record: ControlPlaneRecord, tools: Tools): Sandbox {
  return {
    dir: layout.dir,
    kubeconfig: layout.kubeconfig,
    server: serverUrl(record),
    env: sandboxEnv(layout, tools, process.env.PATH),
    origins: tools.origins,
    node: record.node && nodeHandle(layout, record.node),
    stop: () => withLock(layout.lock, reportToStderr, () => stopControlPlane(layout)),
    down: async () => void (await dropSandbox({ dir: layout.dir })),
  };
}

function layoutFor({ dir }: SandboxOptions): Layout {
  return layoutOf(dir ?? defaultSandboxDir(process.env));
}

function toolsFile(layout: Layout): string {
  return join(layout.controlPlane, "tools.json");
}
