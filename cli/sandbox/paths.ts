import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";

export function cacheDir(env: NodeJS.ProcessEnv): string {
  return resolve(env.SLIPWAY_CACHE || join(env.XDG_CACHE_HOME || join(homedir(), ".cache"), "slipway"));
}

export function defaultSandboxDir(env: NodeJS.ProcessEnv): string {
  return resolve(env.SLIPWAY_SANDBOX || join(cacheDir(env), "sandbox"));
}

/** The folder of Slipway's package.json, whether this file runs from source or from dist/. */
export function packageRoot(): string {
  const twoUp = resolve(__dirname, "..", "..");
  return existsSync(join(twoUp, "package.json")) ? twoUp : dirname(twoUp);
}

/** Where a sandbox keeps what. It touches nothing else in its folder. */
export interface Layout {
  dir: string;
  lock: string;
  controlPlane: string;
  record: string;
  kubeconfig: string;
  pulumiHome: string;
  pulumiState: string;
}

export function layoutOf(folder: string): Layout {
  const dir = resolve(folder);
  const controlPlane = join(dir, "control-plane");
  return {
    dir,
    lock: join(dir, ".lock"),
    controlPlane,
    record: join(controlPlane, "sandbox.json"),
    kubeconfig: join(controlPlane, "kubeconfig"),
    pulumiHome: join(dir, "pulumi-home"),
    pulumiState: join(dir, "pulumi-state"),
  };
}

/** A node's files. It sees `lib`, `log` and `tmp` as /var/lib, /var/log and /tmp. */
export function nodeFolders(layout: Layout): Record<"data" | "config" | "lib" | "log" | "tmp" | "volumes", string> {
  const data = join(layout.controlPlane, "node");
  const [config, lib, log, tmp] = [join(data, "config"), join(data, "lib"), join(data, "log"), join(data, "tmp")];
  // The controller manager's provisioner has this path built in.
  return { data, config, lib, log, tmp, volumes: join(tmp, "hostpath_pv") };
}
