import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { packageRoot } from "../../../cli/sandbox/paths";
import { ensureTestTools, ensureTools } from "../../../cli/sandbox/tools";
import { obtainControlPlane } from "../../../cli/sandbox/tools/kubernetes";
import { pluginFolder } from "../../../cli/sandbox/tools/plugins";
import { obtainPulumi } from "../../../cli/sandbox/tools/pulumi";
import { VERSIONS } from "../../../cli/sandbox/tools/versions";
import { type Machine, newMachine, sha256, writeFile } from "./support";

const KUBERNETES = ["kube-apiserver", "kube-controller-manager", "kubectl"];
const outputOf = (program: string): string => execFileSync(program, { encoding: "utf8" }).trim();

describe("sandbox tools", () => {
  let machine: Machine;
  beforeEach(async () => (machine = await newMachine()));
  afterEach(() => machine.remove());

  const calls = (): string[] => readFileSync(join(machine.dir, "calls"), "utf8").trim().split("\n");

  function addRegistryClients(): void {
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

  function publishReleases(): void {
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

  it("refuses an unknown SLIPWAY_TOOLS", () => {
    assert.throws(() => machine.context({ SLIPWAY_TOOLS: "conda" }), /"conda".*path, download, registries/);
  });

  it("pins the same Pulumi for downloads and builds", () => {
    const goMod = readFileSync(join(packageRoot(), "cli/sandbox/go/pulumi/go.mod"), "utf8");
    assert.ok(goMod.includes(`github.com/pulumi/pulumi/pkg/v3 v${VERSIONS.pulumi}`));
  });

  describe("already there", () => {
    it("takes programs from PATH and plugins from the user's folder, and asks Pulumi its version once", async () => {
      for (const name of ["etcd", "pulumi-language-nodejs", ...KUBERNETES]) machine.addProgram(name);
      machine.addProgram("pulumi", `echo "$1" >> "$HOME/calls"; echo v3.208.0`);
      for (const name of ["kubernetes", "random"] as const) {
        writeFile(join(machine.dir, ".pulumi/plugins", pluginFolder(name), `pulumi-resource-${name}`), "");
      }

      await ensureTools(machine.context());
      const tools = await ensureTools(machine.context());

      assert.equal(tools.programs.etcd, join(machine.bin, "etcd"));
      assert.equal(tools.origins["random plugin"], "your Pulumi plugin folder");
      assert.deepEqual([tools.binDirs, tools.offline, machine.mirror.requests], [[], false, []]);
      assert.deepEqual(calls(), ["version"]);
    });

    it("takes the control plane only as a set", async () => {
      machine.addProgram("kubectl");
      await assert.rejects(
        obtainControlPlane(machine.context({ SLIPWAY_TOOLS: "path" })),
        /PATH lacks etcd, kube-apiserver, kube-controller-manager\./,
      );
    });

    it("passes over a Pulumi that is too old", async () => {
      machine.addProgram("pulumi", "echo v3.125.0");
      await assert.rejects(obtainPulumi(machine.context({ SLIPWAY_TOOLS: "path" })), /is 3.125.0; 3.208.0 or later/);
    });

    it("does not take its own cached tools for the user's", async () => {
      publishReleases();
      const { value } = await obtainControlPlane(machine.context());
      assert.equal((await obtainControlPlane(machine.context({ PATH: dirname(value.etcd) }))).way, "download");
    });
  });

  describe("official downloads", () => {
    beforeEach(publishReleases);

    it("installs programs that run, says where from, and then needs no network", async () => {
      const controlPlane = await obtainControlPlane(machine.context());
      const pulumi = await obtainPulumi(machine.context());
      assert.deepEqual(Object.values(controlPlane.value).map(outputOf), ["etcd", ...KUBERNETES]);
      assert.equal(outputOf(join(pulumi.value, "pulumi")), "pulumi");
      assert.ok(machine.reported.includes("Got Pulumi from the official download."));

      machine.mirror.requests.length = 0;
      assert.deepEqual(await obtainControlPlane(machine.context()), controlPlane);
      assert.deepEqual(await obtainPulumi(machine.context()), pulumi);
      assert.deepEqual(machine.mirror.requests, []);
    });

    it("installs nothing of a set that fails part way, and keeps what it fetched", async () => {
      const context = machine.context({ SLIPWAY_TOOLS: "download" });
      machine.mirror.files.delete(`/etcd-io/etcd/releases/download/v${VERSIONS.etcdRelease}/SHA256SUMS`);
      await assert.rejects(obtainControlPlane(context), /HTTP 404/);
      assert.deepEqual(readdirSync(join(context.cache, "tools", "linux-x64")), []);

      publishReleases();
      await obtainControlPlane(context);
      assert.equal(machine.mirror.requests.filter(({ url }) => url?.endsWith("/kubectl")).length, 1);
    });

    it("downloads once for two callers at once", async () => {
      const [first, second] = await Promise.all([obtainPulumi(machine.context()), obtainPulumi(machine.context())]);
      assert.equal(first.value, second.value);
      assert.equal(machine.mirror.requests.filter(({ url }) => url?.endsWith(".tar.gz")).length, 1);
    });

    it("tells a macOS user what to do about the API server", async () => {
      await assert.rejects(
        obtainControlPlane({ ...machine.context(), platform: "darwin" }),
        /for Linux only.*brew install micromamba.*kind/,
      );
    });
  });

  describe("package registries", () => {
    const registries = { SLIPWAY_TOOLS: "registries" };

    it("are next when the download sites refuse, and are not asked twice", async () => {
      addRegistryClients();
      await machine.mirror.close();

      const tools = await ensureTools(machine.context());

      assert.deepEqual(Object.values(tools.origins).slice(0, 3), ["conda-forge", "Go modules", "Go modules"]);
      assert.match(tools.origins["random plugin"] ?? "", /stand-in/);
      assert.equal(tools.offline, true);
      assert.match(machine.reported[0] ?? "", /official downloads: .*ECONNREFUSED/);
      assert.match(calls()[0] ?? "", /--override-channels -c conda-forge etcd=/);

      machine.reported.length = 0;
      assert.deepEqual(await ensureTools(machine.context()), tools);
      assert.deepEqual([calls().length, machine.reported], [4, []]);
    });

    it("name the client that is missing", async () => {
      await assert.rejects(obtainControlPlane(machine.context(registries)), /micromamba is not on PATH/);
      await assert.rejects(obtainPulumi(machine.context(registries)), /go is not on PATH.*Install Go/);
    });

    it("quote a build that fails", async () => {
      machine.addProgram("go", "echo 'no space left on device' >&2; exit 1");
      await assert.rejects(obtainPulumi(machine.context(registries)), /`go build` failed \(exit 1\):\n.*no space left/);
    });

    it("leave no path of this clone in the cache", async () => {
      addRegistryClients();
      const { binDirs, plugins } = await ensureTools(machine.context(registries));
      for (const dir of [...binDirs, ...Object.values(plugins)]) {
        for (const file of readdirSync(dir)) {
          assert.ok(!readFileSync(join(dir, file), "utf8").includes(`${packageRoot()}/`), file);
        }
      }
    });

    it("wrap the language host so that it gets the project's runtime options", async () => {
      addRegistryClients();
      const host = join((await obtainPulumi(machine.context(registries))).value, "pulumi-language-nodejs");
      const cwd = dirname(writeFile(join(machine.dir, "project/dist/index.js"), ""));
      const argumentsFor = (runtime: string): string[] => {
        writeFile(join(machine.dir, "project/Pulumi.yaml"), `name: a\nruntime: ${runtime}\n`);
        const env = { ...process.env, SLIPWAY_PACKAGE: packageRoot() };
        return execFileSync(host, ["engine"], { cwd, env, encoding: "utf8" }).trim().split("\n");
      };

      assert.deepEqual(argumentsFor("nodejs"), ["engine"]);
      assert.deepEqual(
        argumentsFor(`{ name: nodejs, options: { typescript: false, packagemanager: npm, nodeargs: "-r 'a $b'" } }`),
        ["-typescript=false", "-nodeargs=-r 'a $b'", "engine"],
      );
    });

    it("supply the test tools that PATH lacks, or all of them when chosen", async () => {
      addRegistryClients();
      const helm = machine.addProgram("helm");
      const mixed = await ensureTestTools(machine.context());
      rmSync(join(machine.bin, "micromamba"));
      const chosen = await ensureTestTools(machine.context(registries));

      assert.deepEqual([mixed.helm, mixed.tofu], [helm, chosen.tofu]);
      assert.equal(chosen.helm, join(dirname(chosen.tofu), "helm"));
    });
  });
});
