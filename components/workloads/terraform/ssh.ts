import { asText, derive, type Deferred } from "../../config/values";
import type { WorkloadContext } from "../context";
import type { Module } from "./module";

// The public host keys that each service publishes.
const WELL_KNOWN = [
  "bitbucket.org ecdsa-sha2-nistp256 AAAAE2VjZHNhLXNoYTItbmlzdHAyNTYAAAAIbmlzdHAyNTYAAABBBPIQmuzMBuKdWeF4+a2sjSSpBK0iqitSQ+5BM9KhpexuGt20JpTVM7u5BDZngncgrqDMbWdxMWWOGtZ9UgbqgZE=",
  "bitbucket.org ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIIazEu89wgQZ4bqs3d63QSMzYVa0MuJ2e2gKTKqu+UUO",
  "github.com ecdsa-sha2-nistp256 AAAAE2VjZHNhLXNoYTItbmlzdHAyNTYAAAAIbmlzdHAyNTYAAABBBEmKSENjQEezOmxkZMy7opKgwFB9nkt5YRrYMjNuG5N87uRgg6CLrbo5wAdT/y6v0mKV0U2w0WZ2YB/++Tpockg=",
  "github.com ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIOMqqnkVzrm0SdG6UOoqKLsabgH5C9okWi0dh2l9GKJl",
  "gitlab.com ecdsa-sha2-nistp256 AAAAE2VjZHNhLXNoYTItbmlzdHAyNTYAAAAIbmlzdHAyNTYAAABBBFSMqzJeV9rUzU4kWitGjeR4PWSa29SPqJ1fVkhtj3Hw9xjLVXVYrU9QlYWrOLXBpQ6KWjbjTDTdDkoohFzgbEY=",
  "gitlab.com ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAfuCHKVTjquxvt6CM6tdG4SLp1Btn/nOeHHE5UOzRdf",
];

/** A known_hosts file. A host's own lines take the place of the built-in ones, so that a rotated key can be dropped. */
export function knownHostsFile(...texts: (string | undefined)[]): string {
  const given = texts
    .flatMap((text) => text?.split(/\r?\n/) ?? [])
    .map((line) => line.trim())
    .filter(Boolean);
  const named = new Set(given.filter((line) => !WELL_KNOWN.includes(line)).map(hostOf));
  const lines = [...WELL_KNOWN, ...given].filter((line) => !WELL_KNOWN.includes(line) || !named.has(hostOf(line)));
  return `${[...new Set(lines)].sort().join("\n")}\n`;
}

/** OpenSSH refuses a key without its final newline, which shells and `config set` strip. */
export function keyFile(key: Deferred): string | Deferred {
  return derive(key, (known) => `${asText(known).trimEnd()}\n`);
}

function hostOf(line: string): string | undefined {
  return line.split(" ")[0];
}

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
  if (!WELL_KNOWN.map(hostOf).includes(hostname) || !["", "22"].includes(port)) {
    context.error(
      path,
      `the host key of ${hostname} is not known; put the output of \`ssh-keyscan ${port ? `-p ${port} ` : ""}${hostname}\` in \`knownHosts\``,
    );
  }
}
