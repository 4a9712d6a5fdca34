import { execFileSync, spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import {
  chmodSync,
  cpSync,
  createReadStream,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pipeline, Readable } from "node:stream";
import { buffer, text } from "node:stream/consumers";
import { createGunzip } from "node:zlib";
import { create } from "tar";
import type { NodeRecord } from "../control-plane/record";
import { SandboxError } from "../error";
import { ARCHITECTURE, fullName, imageNames } from "./archive";
import { inNode } from "./enter";

const GZIP_MAGIC = Buffer.from([0x1f, 0x8b]);

export interface BusyboxImage {
  names: string[];
  /** A folder to lay over the root of the image. */
  folder?: string;
  /** The `config` of an OCI image: `Cmd`, `Entrypoint`, `Env`, `User` and so on. */
  config?: Record<string, unknown>;
}

/** Imports a docker-archive or an OCI archive, which may be gzipped, and gives the names of its images. */
export async function importArchive(node: NodeRecord, file: string): Promise<string[]> {
  const names = await imageNames(file);
  try {
    const isGzip = (await buffer(createReadStream(file, { end: 1 }))).equals(GZIP_MAGIC);
    const input = createReadStream(file);
    await ctr(node, ["images", "import", "-"], isGzip ? input.compose(createGunzip()) : input);
    // containerd leaves the short names of an OCI archive as they are, and the kubelet would not find them.
    for (const name of names.filter((name) => name !== fullName(name))) {
      await ctr(node, ["images", "tag", "--force", name, fullName(name)]);
    }
  } catch (error) {
    throw new SandboxError(`${file}: the node cannot import it: ${(error as Error).message}`);
  }
  return names.map(fullName);
}

/** Makes an image of `busybox` and imports it. */
export async function importBusybox(node: NodeRecord, busybox: string, image: BusyboxImage): Promise<void> {
  const work = mkdtempSync(join(tmpdir(), "slipway-image-"));
  const pack = (file: string, cwd: string, entries: string[]): void =>
    create({ file: join(work, file), cwd, sync: true, noMtime: true }, entries);
  try {
    const root = join(work, "root");
    writeRoot(root, busybox);
    if (image.folder) cpSync(image.folder, root, { recursive: true, verbatimSymlinks: true });
    pack("layer.tar", root, readdirSync(root));
    const layer = createHash("sha256").update(readFileSync(join(work, "layer.tar")));
    const config = {
      os: "linux",
      architecture: ARCHITECTURE,
      config: { Env: ["PATH=/usr/local/bin:/usr/bin:/bin"], ...image.config },
      rootfs: { type: "layers", diff_ids: [`sha256:${layer.digest("hex")}`] },
    };
    const manifest = [{ Config: "config.json", RepoTags: image.names, Layers: ["layer.tar"] }];
    writeFileSync(join(work, "config.json"), JSON.stringify(config));
    writeFileSync(join(work, "manifest.json"), JSON.stringify(manifest));
    pack("image.tar", work, ["manifest.json", "config.json", "layer.tar"]);
    await importArchive(node, join(work, "image.tar"));
  } finally {
    rmSync(work, { recursive: true, force: true });
  }
}

function writeRoot(root: string, busybox: string): void {
  for (const folder of ["bin", "etc", "tmp"]) mkdirSync(join(root, folder), { recursive: true });
  cpSync(busybox, join(root, "bin", "busybox"));
  for (const applet of execFileSync(busybox, ["--list"], { encoding: "utf8" }).trim().split("\n")) {
    if (applet !== "busybox") symlinkSync("busybox", join(root, "bin", applet));
  }
  writeFileSync(join(root, "etc", "passwd"), "root:x:0:0::/:/bin/sh\nnobody:x:65534:65534::/:/bin/false\n");
  writeFileSync(join(root, "etc", "group"), "root:x:0:\nnogroup:x:65534:\n");
  // Whatever the umask is, a pod's user must be able to read these.
  const modes = { bin: 0o755, etc: 0o755, tmp: 0o1777, "etc/passwd": 0o644, "etc/group": 0o644 };
  for (const [path, mode] of Object.entries(modes)) chmodSync(join(root, path), mode);
}

async function ctr(node: NodeRecord, args: string[], input: Readable = Readable.from([])): Promise<void> {
  const [program = "", ...rest] = inNode(node, ["ctr", "--namespace=k8s.io", ...args]);
  const child = spawn(program, rest, { stdio: ["pipe", "ignore", "pipe"] });
  // If the input breaks off, or ctr stops reading, its own exit says so.
  pipeline(input, child.stdin, () => undefined);
  const [errors] = await Promise.all([text(child.stderr), once(child, "close")]);
  if (child.exitCode !== 0) throw new SandboxError(errors.trim());
}
