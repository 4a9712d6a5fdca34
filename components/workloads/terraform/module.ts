// Parses a run's `module` setting into a Git, OCI, registry, archive or Flux source.
import { isAbsolute, posix, relative, sep } from "node:path";
import type { Path } from "../../core/config/problems";
import type { Deferred } from "../../core/config/values";
import type { WorkloadContext } from "../../core/plugins/workload";
import type { Run } from "./run";
import type { RunSpec } from "./schema";

export interface GitSource {
  type: "git";
  /** Never `git@host:path`, which Flux refuses. */
  url: string;
  /** The URL as it was written. Git treats `git@host:path` as relative to the user's home, and `ssh://` as absolute. */
  written: string;
  folder: string;
  ref?: { kind: "branch" | "tag" | "commit" | "short commit" | "name"; value: string };
}

export type Source =
  | GitSource
  | { type: "oci"; url: string; folder: string; ref: { tag: string } | { digest: string } }
  | { type: "registry" | "archive"; address: string }
  | { type: "flux"; ref: NonNullable<RunSpec["module"]["sourceRef"]>; folder: string };

export interface Module {
  source: Source;
  /** Where the config gives the source. */
  path: Path;
  sshKey?: Deferred;
  knownHosts?: string;
  credentials?: { secret: string; path: Path };
}

const SCP = /^([\w.-]+@[\w.-]+):\/?(.*)$/;
const REGISTRY = /^([\w.-]+\.[\w.-]+(:\d+)?\/)?[\w-]+\/[\w-]+\/[a-z0-9]+(\/\/.+)?$/;

export function moduleOf({ spec }: Run, context: WorkloadContext): Module | undefined {
  const { source, sourceRef, path: folder, version, credentials } = spec.module;
  const at = (key: string): Path => context.at("module", key);
  const access = {
    sshKey: spec.sshKey,
    knownHosts: spec.knownHosts,
    credentials: credentials ? { secret: credentials, path: at("credentials") } : undefined,
  };

  let module: Module | undefined;
  if (source !== undefined && sourceRef) context.error(at("sourceRef"), "excludes `source`; remove one of them");
  else if (source !== undefined && folder !== undefined)
    context.error(at("path"), "excludes `source`; put the folder in the source, after //");
  else if (source !== undefined) {
    const read = readSource(source, at("source"), context);
    module = read && { source: read, path: at("source"), ...access };
  } else if (sourceRef)
    module = { source: { type: "flux", ref: sourceRef, folder: folder ?? "" }, path: at("sourceRef"), ...access };
  else if (folder !== undefined) module = ownModule(folder, at("path"), access, context);
  else context.error(context.at("module"), "names no module; give it `source`, `sourceRef` or `path`");

  if (module && version !== undefined && module.source.type !== "registry") {
    context.error(
      at("version"),
      "is for a registry module only; put the version in the source, as ?ref=v1.2.3 or :1.2.3",
    );
  } else if (module?.source.type === "registry" && version === undefined) {
    context.warn(at("source"), "has no `version`, so each run takes the newest; pin one");
  }
  return module;
}

function readSource(address: string, path: Path, context: WorkloadContext): Source | undefined {
  const fail = (message: string): undefined => void context.error(path, message);
  // terraform-operator pastes the address into HCL between quotes, without escaping it.
  if (/["\\\s\p{Cc}]|[$%]\{/u.test(address))
    return fail("holds a quote, backslash, space or ${, which no address has; remove it");
  if (
    /(https?|oci):\/\/[^/]*@|:\/\/[^/@]*:[^/@]*@|[?&](sshkey|aws_access_key_secret|\w*token|X-(Amz|Goog)-Signature)=/.test(
      address,
    )
  ) {
    return fail("holds credentials, which would be stored in clear; use `sshKey` or `module.credentials`");
  }
  if (/^\.{0,2}\//.test(address))
    return fail("is a local path, which the cluster cannot read; use `module.path` with `repository`");

  const [location = "", query = ""] = address.replace(/^git::/, "").split("?");
  const [, base = "", folder = ""] = /^((?:[\w:]+:\/\/)?.*?)(?:\/\/(.*))?$/.exec(location) ?? [];
  const parameters = new URLSearchParams(query.replaceAll("+", "%2B"));

  const unknownAmong = (...known: string[]): string | undefined =>
    [...parameters.keys()].find((key) => !known.includes(key));
  if (query.includes("//") && parameters.has("ref"))
    return fail("has its folder after the ref; write //FOLDER?ref=REF");

  if (address.startsWith("oci://")) {
    const unknown = unknownAmong("tag", "digest");
    if (unknown) return fail(`has the parameter "${unknown}", which is not known; use ?tag= or ?digest=`);
    const [, url = base, tag, digest] = /^(oci:\/\/[^/]+\/[^:@]+)(?::([^@]+))?(?:@(.+))?$/.exec(base) ?? [];
    const pinned = digest ?? parameters.get("digest");
    const named = tag ?? parameters.get("tag");
    if (pinned) return { type: "oci", url, folder, ref: { digest: pinned } };
    return named ? { type: "oci", url, folder, ref: { tag: named } } : fail("has no tag; add one, as in :1.0.0");
  }
  const isHosted = /^(github\.com|bitbucket\.org)\//.test(base);
  if (address.startsWith("git::") || address.startsWith("ssh://") || SCP.test(base) || isHosted) {
    const unknown = unknownAmong("ref", "depth");
    if (unknown) return fail(`has the parameter "${unknown}", which is not known; use ?ref=`);
    // Terraform also takes the folder of a hosted repository after a single slash.
    const [host, owner, name, ...inner] = base.split("/");
    if (isHosted && !name) return fail(`names no repository; write ${host}/OWNER/NAME`);
    const url = isHosted ? `https://${host}/${owner}/${name?.replace(/(\.git)?$/, ".git")}` : base;
    const ref = parameters.get("ref");
    return gitSource(
      url,
      isHosted ? posix.join(...inner, folder) : folder,
      ref ? readRef(ref) : undefined,
      path,
      context,
    );
  }
  if (/^https?:\/\/(.*\.git|(github\.com|gitlab\.com|bitbucket\.org)(\/[^/]+){2})\/?$/.test(base))
    return fail("looks like a Git repository; put git:: before it");
  if (/^(https?:\/\/|s3::|gcs::)/.test(address)) return { type: "archive", address };
  if (REGISTRY.test(address)) return { type: "registry", address };
  return fail(
    "is no module address; write git::https://…, git@…, oci://…, an archive's URL or NAMESPACE/NAME/PROVIDER",
  );
}

function gitSource(
  written: string,
  folder: string,
  ref: GitSource["ref"],
  path: Path,
  context: WorkloadContext,
): GitSource | undefined {
  const url = written.replace(SCP, "ssh://$1/$2");
  if (/^(https?|ssh):\/\//.test(url) && URL.canParse(url))
    return { type: "git", url, written, folder: folder === "." ? "" : folder, ref };
  context.error(path, "is no Git address that a cluster can reach; start it with https://, ssh:// or git@");
  return undefined;
}

/** Guesses whether a ref is a branch, a tag or a commit. Git accepts any ref, but Flux must be told its kind. */
function readRef(ref: string): GitSource["ref"] {
  const [, space, value = ref] = /^refs\/(heads|tags)\/(.+)$/.exec(ref) ?? [];
  if (space) return { kind: space === "heads" ? "branch" : "tag", value };
  if (ref.startsWith("refs/")) return { kind: "name", value };
  if (/^(?=.*\d)[0-9a-f]{7,40}$/.test(ref)) return { kind: ref.length === 40 ? "commit" : "short commit", value };
  return { kind: /^v\d+$|^v?\d+(\.\d+)+([-+].*)?$|[-/@]v\d+\.\d+\.\d+$/.test(ref) ? "tag" : "branch", value };
}

function ownModule(
  folder: string,
  path: Path,
  access: Omit<Module, "source" | "path">,
  context: WorkloadContext,
): Module | undefined {
  const { repository } = context.stack;
  const fail = (message: string, at = path): undefined => void context.error(at, message);
  const location = context.files.resolve(path, folder);
  const inRepository = relative(context.files.root, location);
  if (context.files.glob("*.{tf,tf.json,tofu}", location).length === 0) {
    return fail(`there is no Terraform module in ${folder}; paths start at the file that holds them`);
  }
  if (inRepository.split(sep)[0] === ".." || isAbsolute(inRepository))
    return fail("is outside this project's Git checkout; move it in");
  if (repository === undefined)
    return fail("needs `slipway:repository`, where the cluster can fetch this project; add its `url`");
  if (repository === "invalid") return undefined;

  const refs = (["branch", "tag", "commit"] as const).flatMap((kind) =>
    repository[kind] ? [{ kind, value: repository[kind] }] : [],
  );
  if (refs.length > 1) return fail("has more than one of `branch`, `tag` and `commit`; keep one", ["repository"]);
  const [ref = { kind: "branch", value: "main" }] = refs;
  const inner = inRepository.split(sep).join("/");
  if (/["\\\s?]|[$%]\{/.test(inner + ref.value))
    return fail("has a quote, space or ? in its folder or Git ref; rename it");
  const read = readSource(`git::${repository.url}`, ["repository", "url"], context);
  if (read?.type !== "git") return undefined;
  if (read.ref || read.folder)
    return fail("holds a ref or a folder; give the repository alone, and set `branch` or `tag`", ["repository", "url"]);
  const { sshKey, knownHosts, credentials } = repository;
  return {
    source: { ...read, folder: inner, ref },
    path,
    sshKey: access.sshKey ?? sshKey,
    knownHosts: access.knownHosts ?? knownHosts,
    credentials:
      access.credentials ?? (credentials ? { secret: credentials, path: ["repository", "credentials"] } : undefined),
  };
}
