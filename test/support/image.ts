// Image archives, laid out as `docker save` and `skopeo copy` write them.
import { createHash } from "node:crypto";
import { chmodSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { create } from "tar";
import { folderOf } from "./plan";

const OCI = "application/vnd.oci.image";
const sha256 = (content) => createHash("sha256").update(content).digest("hex");

export function tarOf(files, gzip = false) {
  const cwd = folderOf(files);
  for (const path of Object.keys(files)) chmodSync(join(cwd, path), 0o755);
  const file = join(folderOf(), "image.tar");
  create({ cwd, file, gzip, sync: true }, Object.keys(files));
  return file;
}

/** The image's one file is `program`, as /echo. */
export function imageArchive(options) {
  const { name, oci, gzip, withoutLayer, program = "", command } = options;
  const { architecture = process.arch.replace("x64", "amd64") } = options;
  const layer = readFileSync(tarOf({ echo: program }));
  const rootfs = { type: "layers", diff_ids: [`sha256:${sha256(layer)}`] };
  const config = JSON.stringify({ os: "linux", architecture, config: { Cmd: command }, rootfs });
  if (!oci) {
    const manifest = [{ Config: "config.json", RepoTags: name ? [name] : null, Layers: ["layer.tar"] }];
    const files = { "config.json": config, "manifest.json": JSON.stringify(manifest) };
    return tarOf(withoutLayer ? files : { "layer.tar": layer, ...files }, gzip);
  }
  const files = { "oci-layout": JSON.stringify({ imageLayoutVersion: "1.0.0" }) };
  const blob = (type, content) => {
    files[`blobs/sha256/${sha256(content)}`] = content;
    return { mediaType: `${OCI}.${type}`, digest: `sha256:${sha256(content)}`, size: content.length };
  };
  const manifest = { schemaVersion: 2, config: blob("config.v1+json", config), layers: [blob("layer.v1.tar", layer)] };
  const annotations = { "org.opencontainers.image.ref.name": name };
  const manifests = [{ ...blob("manifest.v1+json", JSON.stringify(manifest)), annotations }];
  return tarOf({ ...files, "index.json": JSON.stringify({ schemaVersion: 2, manifests }) }, gzip);
}
