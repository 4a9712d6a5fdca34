// Encrypts Secrets with the `sops` program. Clear values reach it only through standard input.
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { parse } from "yaml";
import { ConfigError } from "../../components/core/config/problems";
import { stableJson } from "../../components/core/config/values";
import { describeObject, refOf } from "../../components/core/plan/names";
import type { Manifest } from "../../components/core/plan/types";
import { folderWith, isFile } from "../../components/files";
import { toYaml } from "./files";
import type { Notes } from "./notes";

const KEYS = "name a key in .sops.yaml or in SOPS_AGE_RECIPIENTS, and use sops 3.10 or later";

/** `file` is the Secret's future path, relative to `folder`. sops uses it to pick a rule in .sops.yaml. */
export function encrypt(secret: Manifest, folder: string, file: string, notes: Notes): Manifest {
  const path = resolve(folder, file);
  const name = describeObject(refOf(secret));
  const sops = (args: string[], input: string): ReturnType<typeof spawnSync> =>
    spawnSync("sops", [...args, "--filename-override", path, "--input-type", "yaml", "--output-type", "yaml"], {
      input,
      cwd: folderWith(".sops.yaml", resolve(folder)),
      env: { ...process.env, SOPS_DISABLE_VERSION_CHECK: "1" },
      maxBuffer: 2 ** 26,
    });

  // sops gives different ciphertext each time, so an existing file is kept if it decrypts to the same Secret.
  if (isFile(path)) {
    const earlier = readFileSync(path, "utf8");
    const { status, stdout } = sops(["decrypt"], earlier);
    if (status === 0 && stableJson(parse(stdout.toString(), { logLevel: "silent" })) === stableJson(secret))
      return parse(earlier) as Manifest;
    notes.add(
      status === 0
        ? `${name} has changed; restart or rerun what reads it, as only \`pulumi up\` does that by itself.`
        : "Secrets are encrypted anew even if unchanged, as sops has no key here to decrypt the earlier files.",
    );
  }

  // Flux needs the kind and the metadata in clear.
  const { error, status, stdout, stderr } = sops(["encrypt", "--encrypted-regex", "^data$"], toYaml([secret]));
  if (status === 0) return parse(stdout.toString()) as Manifest;
  const message =
    (error as NodeJS.ErrnoException | undefined)?.code === "ENOENT"
      ? "sops is not on PATH; install it from https://getsops.io"
      : `sops cannot encrypt ${name}: ${String(stderr ?? error).trim()}; ${KEYS}`;
  throw new ConfigError([{ path: "--sops", message }]);
}
