import type { WorkloadContext } from "../../core/plugins/workload";
import { isWellKnown } from "../../operators/flux/ssh";
import type { Module } from "./module";

export function usesSsh({ source }: Module): boolean {
  return source.type === "git" && source.url.startsWith("ssh://");
}

export function checkSsh(module: Module, context: WorkloadContext): void {
  const { source, path, sshKey, knownHosts } = module;
  if (!sshKey && usesSsh(module))
    context.error(path, "is fetched over SSH, which needs a key; add `sshKey: ${secrets.NAME.KEY}`");
  else if (!sshKey && knownHosts)
    context.error(context.at("knownHosts"), "has no effect without `sshKey`; add it, or remove this");
  if (source.type !== "git" || !usesSsh(module) || knownHosts) return;

  const { hostname, port } = new URL(source.url);
  if (!isWellKnown(hostname, port)) {
    context.error(
      path,
      `the host key of ${hostname} is not known; put the output of \`ssh-keyscan ${port ? `-p ${port} ` : ""}${hostname}\` in \`knownHosts\``,
    );
  }
}
