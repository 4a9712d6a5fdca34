import { chmodSync, mkdirSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { SandboxError } from "../error";
import { type CacheEntry, cacheEntry, linkOrCopy } from "./cache";
import { condaEntry } from "./conda";
import { goArch, type ToolContext } from "./context";
import { download, unpack } from "./download";
import { findOnPath } from "./programs";
import { VERSIONS } from "./versions";
import { obtain, type Obtained, type Way } from "./ways";

const KUBERNETES_PROGRAMS = ["kube-apiserver", "kube-controller-manager", "kubectl"] as const;
const PROGRAMS = ["etcd", ...KUBERNETES_PROGRAMS] as const;

/** Absolute paths, by program name. */
export type ControlPlanePrograms = Record<(typeof PROGRAMS)[number], string>;

export function obtainControlPlane(context: ToolContext): Promise<Obtained<ControlPlanePrograms>> {
  const { kubernetes, etcdConda, etcdRelease } = VERSIONS;
  const packages = [`etcd=${etcdConda}`, `kubernetes-server=${kubernetes}`, `kubernetes-client=${kubernetes}`];
  const releases = cacheEntry(context, `kubernetes-${kubernetes}-etcd-${etcdRelease}`, (staging) =>
    downloadReleases(context, join(staging, "bin")),
  );
  return obtain(context, "the control plane", {
    path: fromPath(context),
    download: fromCache("the official downloads", releases),
    registries: fromCache("conda-forge", condaEntry(context, packages, PROGRAMS)),
  });
}

/** All or nothing: a lone kubectl may be any version, or a cloud SDK's dispatcher. */
function fromPath(context: ToolContext): Way<ControlPlanePrograms> {
  const missing = (): string[] => PROGRAMS.filter((name) => !findOnPath(context, name));
  return {
    origin: "PATH",
    find: () => (missing().length > 0 ? undefined : locate((name) => findOnPath(context, name) ?? name)),
    install: () => Promise.reject(new SandboxError(`PATH lacks ${missing().join(", ")}.`)),
  };
}

function fromCache(origin: string, entry: CacheEntry): Way<ControlPlanePrograms> {
  const inside = (dir: string): ControlPlanePrograms => locate((name) => join(dir, "bin", name));
  return {
    origin,
    find: () => {
      const dir = entry.find();
      return dir === undefined ? undefined : inside(dir);
    },
    install: async () => inside(await entry.install()),
  };
}

function locate(pathOf: (name: string) => string): ControlPlanePrograms {
  return Object.fromEntries(PROGRAMS.map((name) => [name, pathOf(name)])) as ControlPlanePrograms;
}

/** The folder to put on PATH, unless the programs were found there. */
export function controlPlaneBinDirs({ way, value }: Obtained<ControlPlanePrograms>): string[] {
  return way === "path" ? [] : [dirname(value.kubectl)];
}

async function downloadReleases(context: ToolContext, bin: string): Promise<void> {
  if (context.platform !== "linux") {
    throw new SandboxError(
      "Kubernetes publishes kube-apiserver for Linux only. Install micromamba (on macOS, `brew install micromamba`) " +
        `to try conda-forge's builds, put your own ${PROGRAMS.join(", ")} on PATH, ` +
        "or deploy to a kind cluster instead (docs/sandbox.md).",
    );
  }
  mkdirSync(bin);
  const files: string[] = [];
  for (const name of KUBERNETES_PROGRAMS) {
    const url = `${context.kubernetesUrl}/release/v${VERSIONS.kubernetes}/bin/linux/${goArch(context)}/${name}`;
    const file = await download(context, url, `${url}.sha256`);
    linkOrCopy(file, join(bin, name));
    chmodSync(join(bin, name), 0o755);
    files.push(file);
  }
  const release = `${context.githubUrl}/etcd-io/etcd/releases/download/v${VERSIONS.etcdRelease}`;
  const etcd = `etcd-v${VERSIONS.etcdRelease}-linux-${goArch(context)}`;
  const archive = await download(context, `${release}/${etcd}.tar.gz`, `${release}/SHA256SUMS`);
  await unpack(archive, bin, [`${etcd}/etcd`]);
  // Kept until now, so that a run that is interrupted does not fetch them again.
  for (const file of [...files, archive]) rmSync(file);
}
