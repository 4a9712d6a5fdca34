import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { packageRoot } from "../../../cli/sandbox/paths";
import { ensureTestTools, ensureTools } from "../../../cli/sandbox/tools";
import { controlPlaneTool } from "../../../cli/sandbox/tools/kubernetes";
import { pluginFolder } from "../../../cli/sandbox/tools/plugins";
import { pulumiTool } from "../../../cli/sandbox/tools/pulumi";
import { VERSIONS } from "../../../cli/sandbox/tools/versions";
import { choose, obtain } from "../../../cli/sandbox/tools/ways";
import { addRegistryClients, KUBERNETES, publishReleases } from "./sources";
import { type Machine, newMachine, writeFile } from "./support";

const ETCD_ARCHIVE = `/etcd-io/etcd/releases/download/v${VERSIONS.etcdRelease}/etcd-v${VERSIONS.etcdRelease}-linux-amd64.tar.gz`;
const outputOf = (program: string): string => execFileSync(program, { encoding: "utf8" }).trim();
const obtainControlPlane = async (context) => obtain(context, await choose(context, controlPlaneTool(context)));
const obtainPulumi = async (context) => obtain(context, await choose(context, pulumiTool(context)));

describe("sandbox tools", () => {
  let machine: Machine;
  beforeEach(async () => (machine = await newMachine()));
  afterEach(() => machine.remove());

  const calls = (): string[] => readFileSync(join(machine.dir, "calls"), "utf8").trim().split("\n");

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
      publishReleases(machine);
      const { value } = await obtainControlPlane(machine.context());
      assert.equal((await obtainControlPlane(machine.context({ PATH: dirname(value.etcd) }))).way, "download");
    });
  });

  describe("official downloads", () => {
    beforeEach(() => publishReleases(machine));

    it("installs programs that run, and then needs no network", async () => {
      const controlPlane = await obtainControlPlane(machine.context());
      const pulumi = await obtainPulumi(machine.context());
      assert.deepEqual(Object.values(controlPlane.value).map(outputOf), ["etcd", ...KUBERNETES]);
      assert.equal(outputOf(join(pulumi.value, "pulumi")), "pulumi");
      assert.deepEqual([controlPlane.origin, pulumi.origin], ["the official download", "the official download"]);

      machine.mirror.requests.length = 0;
      assert.deepEqual(await obtainControlPlane(machine.context()), controlPlane);
      assert.deepEqual(await obtainPulumi(machine.context()), pulumi);
      assert.deepEqual(machine.mirror.requests, []);
    });

    it("installs nothing of a set that fails part way, and keeps what it fetched", async () => {
      const context = machine.context({ SLIPWAY_TOOLS: "download" });
      machine.mirror.files.delete(ETCD_ARCHIVE);
      await assert.rejects(obtainControlPlane(context), /HTTP 404/);
      assert.deepEqual(readdirSync(join(context.cache, "tools", "linux-x64")), []);

      publishReleases(machine);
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

  describe("the opening line", () => {
    beforeEach(() => addRegistryClients(machine));

    it("says which way is taken and how long that is, and no error, when the download sites refuse", async () => {
      await machine.mirror.close();
      await ensureTools(machine.context());
      assert.equal(
        machine.reported[0],
        "Getting tools without the official downloads takes up to 20 min on two cores, once: " +
          "the control plane from conda-forge; Pulumi and the kubernetes plugin from Go modules.",
      );
      assert.doesNotMatch(machine.reported.join("\n"), /Cannot|ECONNREFUSED|\nGetting/);
    });

    it("counts only what an interrupted run has left to do", async () => {
      machine.addProgram(
        "go",
        `case "$*" in *language*) exit 1; esac; while [ "$1" != -o ]; do shift; done; touch "$2"`,
      );
      await assert.rejects(ensureTools(machine.context()), /`go build` failed/);
      addRegistryClients(machine);
      machine.reported.length = 0;
      await ensureTools(machine.context());
      assert.match(machine.reported[0], /up to 13 min on two cores, once: Pulumi and the kubernetes plugin from Go/);
    });

    it("tells downloads from builds", async () => {
      publishReleases(machine);
      await ensureTools(machine.context());
      assert.match(
        machine.reported[0],
        /up to 11 min on two cores and the time to download .*Pulumi from the official download; the kubernetes plugin from Go/,
      );
    });

    it("is followed by the fault and the new way, when a download that began fails", async () => {
      publishReleases(machine);
      machine.mirror.publish(ETCD_ARCHIVE, "damaged");
      assert.equal((await ensureTools(machine.context())).origins["control plane"], "conda-forge");
      assert.match(
        machine.reported.join("\n"),
        /^Cannot get the control plane.*not the published.*\n.*1 min.*conda-forge/m,
      );
    });

    it("gives way to the reason of every way, before anything is installed, when none works", async () => {
      rmSync(join(machine.bin, "go"));
      await machine.mirror.close();
      const reasons = (tool) =>
        `Cannot get ${tool}:\n- path: .*\n- download: .*ECONNREFUSED.*\n- registries: go is not.*`;
      await assert.rejects(ensureTools(machine.context()), {
        message: new RegExp(`^${reasons("Pulumi")}\n${reasons("the kubernetes plugin")}$`),
      });
      assert.deepEqual(machine.reported, []);
    });
  });

  describe("package registries", () => {
    const registries = { SLIPWAY_TOOLS: "registries" };

    it("are next when the download sites refuse, and are not asked twice", async () => {
      addRegistryClients(machine);
      await machine.mirror.close();

      const tools = await ensureTools(machine.context());

      assert.deepEqual(Object.values(tools.origins).slice(0, 3), ["conda-forge", "Go modules", "Go modules"]);
      assert.match(tools.origins["random plugin"] ?? "", /stand-in/);
      assert.equal(tools.offline, true);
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
      addRegistryClients(machine);
      const { binDirs, plugins } = await ensureTools(machine.context(registries));
      for (const dir of [...binDirs, ...Object.values(plugins)]) {
        for (const file of readdirSync(dir)) {
          assert.ok(!readFileSync(join(dir, file), "utf8").includes(`${packageRoot()}/`), file);
        }
      }
    });

    it("wrap the language host so that it gets the project's runtime options", async () => {
      addRegistryClients(machine);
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
      addRegistryClients(machine);
      const helm = machine.addProgram("helm");
      const mixed = await ensureTestTools(machine.context());
      rmSync(join(machine.bin, "micromamba"));
      const chosen = await ensureTestTools(machine.context(registries));

      assert.deepEqual([mixed.helm, mixed.tofu], [helm, chosen.tofu]);
      assert.equal(chosen.helm, join(dirname(chosen.tofu), "helm"));
    });
  });
});
