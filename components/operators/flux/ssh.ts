import { derive } from "../../core/config/derive";
import { defineFunction } from "../../core/config/functions";
import { asText, type Deferred, type Json } from "../../core/config/values";

// The public host keys that each service publishes.
const WELL_KNOWN = [
  "bitbucket.org ecdsa-sha2-nistp256 AAAAE2VjZHNhLXNoYTItbmlzdHAyNTYAAAAIbmlzdHAyNTYAAABBBPIQmuzMBuKdWeF4+a2sjSSpBK0iqitSQ+5BM9KhpexuGt20JpTVM7u5BDZngncgrqDMbWdxMWWOGtZ9UgbqgZE=",
  "bitbucket.org ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIIazEu89wgQZ4bqs3d63QSMzYVa0MuJ2e2gKTKqu+UUO",
  "github.com ecdsa-sha2-nistp256 AAAAE2VjZHNhLXNoYTItbmlzdHAyNTYAAAAIbmlzdHAyNTYAAABBBEmKSENjQEezOmxkZMy7opKgwFB9nkt5YRrYMjNuG5N87uRgg6CLrbo5wAdT/y6v0mKV0U2w0WZ2YB/++Tpockg=",
  "github.com ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIOMqqnkVzrm0SdG6UOoqKLsabgH5C9okWi0dh2l9GKJl",
  "gitlab.com ecdsa-sha2-nistp256 AAAAE2VjZHNhLXNoYTItbmlzdHAyNTYAAAAIbmlzdHAyNTYAAABBBFSMqzJeV9rUzU4kWitGjeR4PWSa29SPqJ1fVkhtj3Hw9xjLVXVYrU9QlYWrOLXBpQ6KWjbjTDTdDkoohFzgbEY=",
  "gitlab.com ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAfuCHKVTjquxvt6CM6tdG4SLp1Btn/nOeHHE5UOzRdf",
];

/** Builds a known_hosts file. The user's keys for a host replace the built-in ones, so a rotated key can be dropped. */
export function knownHostsFile(...texts: (string | undefined)[]): string {
  const given = texts
    .flatMap((text) => text?.split(/\r?\n/) ?? [])
    .map((line) => line.trim())
    .filter(Boolean);
  const named = new Set(given.filter((line) => !WELL_KNOWN.includes(line)).map(hostOf));
  const lines = [...WELL_KNOWN, ...given].filter((line) => !WELL_KNOWN.includes(line) || !named.has(hostOf(line)));
  return `${[...new Set(lines)].sort().join("\n")}\n`;
}

export function isWellKnown(hostname: string, port: string): boolean {
  return ["", "22"].includes(port) && WELL_KNOWN.map(hostOf).includes(hostname);
}

const withFinalNewline = defineFunction("flux/key-file", (key: Json) => `${asText(key).trimEnd()}\n`);

/** OpenSSH refuses a key without its final newline, which shells and `config set` strip. */
export function keyFile(key: Deferred): string | Deferred {
  return derive(key, withFinalNewline);
}

function hostOf(line: string): string | undefined {
  return line.split(" ")[0];
}
