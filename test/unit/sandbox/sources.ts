// Stand-ins for where the tools come from.
import { VERSIONS } from "../../../cli/sandbox/tools/versions";
import { type Machine, sha256 } from "./support";

export const KUBERNETES = ["kube-apiserver", "kube-controller-manager", "kubectl"];

export function addRegistryClients(machine: Machine): void {
  machine.addProgram(
    "micromamba",
    `echo "micromamba $*" >> "$HOME/calls"
       while [ "$1" != --prefix ]; do shift; done
       mkdir -p "$2/bin" && cd "$2/bin" && touch etcd ${KUBERNETES.join(" ")} tofu helm kustomize`,
  );
  machine.addProgram(
    "go",
    `echo "go $*" >> "$HOME/calls"
       while [ "$1" != -o ]; do shift; done
       printf '#!/bin/sh\\nprintf "%%s\\\\n" "$@"\\n' > "$2" && chmod +x "$2"`,
  );
}

export function publishReleases(machine: Machine): void {
  const { mirror } = machine;
  const publishArchive = (release: string, name: string, sums: string, files: Record<string, string>): void => {
    const archive = machine.tarball(files);
    mirror.publish(`${release}/${name}`, archive);
    mirror.publish(`${release}/${sums}`, `${sha256(archive)}  ${name}\n`);
  };
  for (const name of KUBERNETES) {
    const path = `/release/v${VERSIONS.kubernetes}/bin/linux/amd64/${name}`;
    const script = `#!/bin/sh\necho ${name}`;
    mirror.publish(path, script);
    mirror.publish(`${path}.sha256`, sha256(script));
  }
  const etcd = `etcd-v${VERSIONS.etcdRelease}-linux-amd64`;
  publishArchive(`/etcd-io/etcd/releases/download/v${VERSIONS.etcdRelease}`, `${etcd}.tar.gz`, "SHA256SUMS", {
    [`${etcd}/etcd`]: "#!/bin/sh\necho etcd",
    [`${etcd}/README.md`]: "",
  });
  publishArchive(
    `/pulumi/pulumi/releases/download/v${VERSIONS.pulumi}`,
    `pulumi-v${VERSIONS.pulumi}-linux-x64.tar.gz`,
    `pulumi-${VERSIONS.pulumi}-checksums.txt`,
    { "pulumi/pulumi": "#!/bin/sh\necho pulumi", "pulumi/pulumi-language-nodejs": "" },
  );
}
