import { SandboxError } from "../error";
import { cacheDir } from "../paths";
import { type Report, reportToStderr } from "../progress";

export const WAYS = ["path", "download", "registries"] as const;
export type WayName = (typeof WAYS)[number];

/** All that getting tools depends on. */
export interface ToolContext {
  env: NodeJS.ProcessEnv;
  cache: string;
  /** The ways to try, in order. */
  ways: readonly WayName[];
  /** Base URLs of the official downloads. */
  githubUrl: string;
  kubernetesUrl: string;
  platform: NodeJS.Platform;
  arch: string;
  report: Report;
}

export function toolContext(env: NodeJS.ProcessEnv = process.env): ToolContext {
  const ways = WAYS.filter((way) => !env.SLIPWAY_TOOLS || way === env.SLIPWAY_TOOLS);
  if (ways.length === 0) {
    throw new SandboxError(`SLIPWAY_TOOLS is "${env.SLIPWAY_TOOLS}". Set it to ${WAYS.join(", ")}, or unset it.`);
  }
  return {
    env,
    cache: cacheDir(env),
    ways,
    githubUrl: (env.SLIPWAY_GITHUB_URL || "https://github.com").replace(/\/+$/, ""),
    kubernetesUrl: (env.SLIPWAY_KUBERNETES_URL || "https://dl.k8s.io").replace(/\/+$/, ""),
    platform: process.platform,
    arch: process.arch,
    report: reportToStderr,
  };
}

/** The processor as Go's releases name it. */
export function goArch({ arch }: ToolContext): string {
  return arch === "x64" ? "amd64" : arch;
}
