// Reads the names of the images in a user's archive, so that a bad one is refused before the node sees it.
import { statSync } from "node:fs";
import { posix } from "node:path";
import { list } from "tar";
import { z } from "zod";
import { SandboxError } from "../error";

export const ARCHITECTURE = process.arch === "x64" ? "amd64" : process.arch;
const PLATFORM = `linux/${ARCHITECTURE}`;
const LARGEST_DOCUMENT = 1024 * 1024;
const HOW = "Make one with `docker save --output IMAGE.tar NAME:TAG`.";

const dockerManifest = z.array(z.object({ Config: z.string(), RepoTags: z.array(z.string()).nullish() }));
const platformOf = z
  .object({ os: z.string(), architecture: z.string() })
  .transform(({ os, architecture }) => `${os}/${architecture}`);
const ociIndex = z.object({
  manifests: z.array(z.object({ annotations: z.record(z.string(), z.string()).optional() })),
});

/** The names of the archive's images, as it writes them. */
export async function imageNames(file: string): Promise<string[]> {
  const stat = statSync(file, { throwIfNoEntry: false });
  if (!stat) throw new SandboxError(`${file}: there is no such file. ${HOW}`);
  if (!stat.isFile()) throw new SandboxError(`${file}: is not a file, and an image's archive is needed. ${HOW}`);
  let documents: Map<string, unknown>;
  try {
    documents = await readDocuments(file);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).syscall) throw error;
    throw new SandboxError(`${file}: is damaged, or is not a tar archive (${(error as Error).message}). ${HOW}`);
  }
  const names = namesIn(documents);
  if (!names) throw new SandboxError(`${file}: is neither a docker-archive nor an OCI archive. ${HOW}`);
  if (names.length === 0) throw new SandboxError(`${file}: gives its image no name for a pod to use. ${HOW}`);
  // containerd would take some of these, and their pods would fail with "exec format error".
  const platforms = [...documents.values()].flatMap((document) => platformOf.safeParse(document).data ?? []);
  if (platforms.length > 0 && !platforms.includes(PLATFORM)) {
    throw new SandboxError(`${file}: is for ${platforms[0]}. Pull or build it with \`--platform ${PLATFORM}\`.`);
  }
  return names;
}

/** The name under which the kubelet looks for an image: `app` is `docker.io/library/app:latest`. */
export function fullName(name: string): string {
  const tagged = /[:@][^/]*$/.test(name) ? name : `${name}:latest`;
  const hosted = /^(localhost|[^/]*[.:][^/]*)\//.test(tagged) ? tagged : `docker.io/${tagged}`;
  return hosted.replace(/^(?:index\.)?docker\.io\//, "docker.io/").replace(/^docker\.io\/(?=[^/]*$)/, "$&library/");
}

/** containerd prefers the OCI index where an archive has both. */
function namesIn(documents: Map<string, unknown>): string[] | undefined {
  if (!documents.has("oci-layout")) {
    return dockerManifest
      .safeParse(documents.get("manifest.json"))
      .data?.flatMap(({ RepoTags }) => RepoTags?.map(fullName) ?? []);
  }
  return ociIndex.safeParse(documents.get("index.json")).data?.manifests.flatMap(({ annotations = {} }) => {
    const name = annotations["io.containerd.image.name"] ?? annotations["org.opencontainers.image.ref.name"] ?? "";
    // Anything else is only a tag.
    return /[/:@]/.test(name) ? [name] : [];
  });
}

/** The archive's JSON files by path: its indexes, and each image's manifest and config. */
async function readDocuments(file: string): Promise<Map<string, unknown>> {
  const documents = new Map<string, unknown>();
  await list({
    file,
    strict: true,
    filter: (_, { size }) => size <= LARGEST_DOCUMENT,
    onReadEntry: (entry) => {
      const chunks: Buffer[] = [];
      entry.on("data", (chunk) => chunks.push(chunk));
      entry.on("end", () => {
        try {
          documents.set(posix.normalize(entry.path), JSON.parse(Buffer.concat(chunks).toString()));
        } catch {
          // A small layer.
        }
      });
    },
  });
  return documents;
}
