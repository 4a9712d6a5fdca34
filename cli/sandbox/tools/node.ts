import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync, chmodSync } from "node:fs";
import { join } from "node:path";
import { cgroupRoot, USE_KIND } from "../cgroup";
import { SandboxError } from "../error";
import { withProgress } from "../progress";
import { cacheEntry, shortHash, type CacheEntry } from "./cache";
import { condaEntry } from "./conda";
import { toolContext, type ToolContext } from "./context";
import { findOnPath, run } from "./programs";
import { VERSIONS } from "./versions";

const PROGRAMS = ["kubelet", "kube-proxy", "kube-scheduler", "coredns"];

const PACKAGES = ["containerd", "runc", "containernetworking-plugins", "nftables", "busybox-static"];
/** What runc and nft link to, beyond what apt itself needs. */
const LIBRARIES = "libseccomp2 libnftables1 libnftnl11 libmnl0 libjansson4 libxtables12 libedit2 libbsd0".split(" ");

// The hooks of the machine's own `apt-get update` would change the machine's caches.
const APT_CONFIG = `#clear APT::Update::Pre-Invoke;
#clear APT::Update::Post-Invoke;
#clear APT::Update::Post-Invoke-Success;
APT::Sandbox::User "root";
`;

export interface NodeTools {
  /** Where cgroup v2 is mounted. */
  cgroups: string;
  /** The folder into which Debian's packages are unpacked. */
  debian: string;
  busybox: string;
  /** The paths of the other programs. */
  programs: string[];
}

/** Finds or fetches what a node runs. A machine that cannot run one is refused first. */
export async function ensureNodeTools(context: ToolContext = toolContext()): Promise<NodeTools> {
  const cgroups = cgroupRoot();
  const debian = await debianEntry(context).install();
  const packages = [`kubernetes-server=${VERSIONS.kubernetes}`, `coredns=${VERSIONS.coredns}`];
  const conda = await condaEntry(context, packages, PROGRAMS).install();
  // It moved to /usr in Debian 13.
  const busybox = join(debian, existsSync(join(debian, "bin", "busybox")) ? "bin" : "usr/bin", "busybox");
  return { cgroups, debian, busybox, programs: PROGRAMS.map((name) => join(conda, "bin", name)) };
}

/** Downloads and unpacks, with package lists of its own, so that nothing on the machine changes. */
function debianEntry(context: ToolContext): CacheEntry {
  const packages = [...PACKAGES, ...LIBRARIES];
  // The programs link to the C library of the release that they come from.
  const release = existsSync("/etc/os-release") ? readFileSync("/etc/os-release", "utf8") : "";
  return cacheEntry(context, `debian-${shortHash(release, ...packages)}`, async (staging) => {
    const aptGet = findOnPath(context, "apt-get");
    if (!aptGet) {
      throw new SandboxError(
        `apt-get is not on PATH, and a sandbox's node is made from Debian's packages. ${USE_KIND}`,
      );
    }
    const apt = join(staging, "apt");
    mkdirSync(join(apt, "lists", "partial"), { recursive: true });
    writeFileSync(join(apt, "apt.conf"), APT_CONFIG);
    const own = ["-c", join(apt, "apt.conf"), "-o", `Dir::State::Lists=${apt}/lists`, "-o", `Dir::Cache=${apt}`];
    const options = { env: context.env, cwd: apt };
    await withProgress(context.report, `Unpacking ${PACKAGES.join(", ")} from Debian's packages`, async () => {
      await run(aptGet, ["update", ...own], options);
      await run(aptGet, ["download", ...own, ...packages], options);
      for (const file of readdirSync(apt).filter((name) => name.endsWith(".deb"))) {
        await run("dpkg", ["-x", file, staging], options);
      }
    });
    rmSync(apt, { recursive: true });
    chmodSync(staging, 0o755);
  });
}
