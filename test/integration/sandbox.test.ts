import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { ensureTools, findSandbox, type Sandbox, startSandbox } from "../../cli/sandbox";
import { startControlPlane } from "../../cli/sandbox/cluster";
import { readRecord } from "../../cli/sandbox/control-plane/record";
import { layoutOf, packageRoot } from "../../cli/sandbox/paths";
import { isRunning, type ProcessId } from "../../cli/sandbox/processes";
import { goArch } from "../../cli/sandbox/tools/context";
import { pluginTool } from "../../cli/sandbox/tools/plugins";
import { choose, obtain } from "../../cli/sandbox/tools/ways";
import { pluginVersion } from "../../cli/sandbox/tools/versions";
import { newMachine, writeFile } from "../unit/sandbox/support";

const exec = promisify(execFile);

const PROGRAM = `
const k8s = require("@pulumi/kubernetes");
const random = require("@pulumi/random");
const namespace = new k8s.core.v1.Namespace("demo", { metadata: { name: "demo" } });
const password = new random.RandomPassword("password", { length: 24, special: false });
new k8s.core.v1.Secret("login", {
  metadata: { name: "login", namespace: namespace.metadata.name },
  stringData: { password: password.result },
});
exports.typescript = process.env.PULUMI_NODEJS_TYPESCRIPT === "true";
`;

const TOKEN_REQUEST = {
  apiVersion: "v1",
  kind: "Secret",
  type: "kubernetes.io/service-account-token",
  metadata: { name: "token", annotations: { "kubernetes.io/service-account.name": "robot" } },
};

describe("the sandbox", function () {
  this.timeout(300_000);
  let root: string;
  let dir: string;
  let sandbox: Sandbox;

  const run = async (program: string, args: string[]): Promise<string> =>
    (await exec(program, args, { cwd: root, env: { ...process.env, ...sandbox.env } })).stdout.trim();
  const kubectl = (line: string): Promise<string> => run("kubectl", line.split(" "));
  const pulumi = (line: string): Promise<string> => run("pulumi", [...line.split(" "), "--non-interactive"]);
  const processes = (): ProcessId[] => readRecord(layoutOf(dir))?.processes ?? [];
  const slipway = async (...args: string[]): Promise<string> => {
    const env = { ...process.env, SLIPWAY_SANDBOX: dir };
    return (await exec(process.execPath, [join(root, "slipway.js"), ...args], { env })).stdout;
  };

  before(async function () {
    // A cold build of the toolchain.
    this.timeout(3_600_000);
    root = mkdtempSync(join(tmpdir(), "slipway-sandbox-"));
    dir = join(root, "it's a box");
    writeFile(join(root, "Pulumi.yaml"), "name: demo\nruntime: { name: nodejs, options: { typescript: false } }\n");
    writeFile(join(root, "package.json"), "{}");
    writeFile(join(root, "index.js"), PROGRAM);
    const command = JSON.stringify(join(packageRoot(), "dist/cli/commands/sandbox/index.js"));
    writeFile(join(root, "slipway.js"), `require(${command}).sandboxCommand().parseAsync();`);
    symlinkSync(join(packageRoot(), "node_modules"), join(root, "node_modules"));
    sandbox = await startSandbox({ dir });
  });

  after(async () => {
    await sandbox?.down();
    rmSync(root, { recursive: true, force: true });
  });

  it("has a private kubeconfig that verifies the server, and enforces RBAC", async () => {
    assert.equal(statSync(sandbox.kubeconfig).mode & 0o777, 0o600);
    assert.doesNotMatch(readFileSync(sandbox.kubeconfig, "utf8"), /insecure/);
    assert.match(sandbox.server, /^https:\/\/127\.0\.0\.1:\d+$/);
    assert.equal(await kubectl("config current-context"), "slipway-sandbox");
    await assert.rejects(kubectl("get secrets --token wrong"), /logged in|Unauthorized/);
    await assert.rejects(kubectl("get secrets --as nobody"), /Forbidden/);
  });

  it("issues service account tokens, collects garbage and removes namespaces", async () => {
    await kubectl("create namespace robots");
    await kubectl("-n robots create serviceaccount robot");
    writeFile(join(root, "token.json"), JSON.stringify(TOKEN_REQUEST));
    await kubectl("-n robots create -f token.json");
    await kubectl("-n robots wait secret/token --for jsonpath={.data.token} --timeout 120s");
    const token = atob(await kubectl("-n robots get secret token -o jsonpath={.data.token}"));
    assert.match(await kubectl(`auth whoami --token ${token}`), /system:serviceaccount:robots:robot/);

    await kubectl("-n robots delete serviceaccount robot --cascade=foreground --timeout 120s");
    await kubectl("delete namespace robots --timeout 120s");
    await assert.rejects(kubectl("get namespace robots"), /NotFound/);
  });

  it("runs a Pulumi program, keeps its password out of state, and changes nothing the second time", async () => {
    await pulumi("stack init dev");
    assert.match(await pulumi("up --yes"), /4 created/);

    const password = atob(await kubectl("-n demo get secret login -o jsonpath={.data.password}"));
    assert.match(password, /^[A-Za-z0-9]{24}$/);
    const state = await pulumi("stack export");
    assert.ok(!state.includes(password) && !state.includes(btoa(password)));
    assert.equal(await pulumi("stack output typescript"), "false");
    assert.match(await pulumi("up --yes --skip-preview --refresh --expect-no-changes"), /4 unchanged/);
  });

  it("is left as it is by a second up, which says that pods do not run", async () => {
    const before = processes();
    assert.match(await slipway("up"), /no nodes.*pods do not run/);
    assert.equal(JSON.parse(await slipway("up", "--json")).server, sandbox.server);
    assert.deepEqual([before.length, processes()], [3, before]);
  });

  it("prints variables that a shell can evaluate", async () => {
    const { stdout } = await exec("/bin/sh", ["-c", `${await slipway("env")}\nkubectl config current-context`]);
    assert.equal(stdout.trim(), "slipway-sandbox");
    assert.deepEqual(JSON.parse(await slipway("env", "--json")), sandbox.env);
  });

  it("comes back from a crash with the same data, even when two start it at once", async () => {
    const uid = "get namespace kube-system -o jsonpath={.metadata.uid}";
    const before = { uid: await kubectl(uid), processes: processes() };
    const etcd = before.processes[0] ?? assert.fail("no etcd");
    process.kill(etcd.pid, "SIGKILL");
    while (isRunning(etcd)) await sleep(10);
    assert.equal(findSandbox({ dir }), undefined);

    const [first, second] = await Promise.all([startSandbox({ dir }), startSandbox({ dir })]);

    assert.equal(first.server, second.server);
    assert.deepEqual(before.processes.filter(isRunning), []);
    assert.equal(await kubectl(uid), before.uid);
  });

  it("keeps its data on stop, and drops it and the stacks' state on down", async () => {
    const before = processes();
    await sandbox.stop();
    assert.deepEqual(before.filter(isRunning), []);
    assert.ok(existsSync(join(layoutOf(dir).controlPlane, "etcd")));
    await assert.rejects(slipway("env"), /The sandbox is not up/);

    writeFile(join(dir, "notes.txt"), "not the sandbox's");
    assert.match(await slipway("down"), /is down/);
    assert.deepEqual(readdirSync(dir).sort(), [".lock", "notes.txt", "pulumi-home"]);
    assert.match(await slipway("down"), /no sandbox/);
  });

  it("quotes the log of a server that does not start, and leaves nothing running", async () => {
    const layout = layoutOf(join(root, "broken"));
    const broken = writeFile(join(root, "broken-server"), "#!/bin/sh\necho 'unknown flag' >&2; exit 1");
    const programs = { ...(await ensureTools()).programs, "kube-apiserver": broken };
    await assert.rejects(startControlPlane(layout, programs), /kube-apiserver ended as it started.*\n +unknown flag/);
    assert.deepEqual(readRecord(layout)?.processes, []);
  });

  it("has Pulumi fetch an official plugin into the cache", async () => {
    const machine = await newMachine();
    try {
      const context = {
        ...machine.context({ SLIPWAY_TOOLS: "download" }),
        platform: process.platform,
        arch: process.arch,
      };
      const version = `v${pluginVersion("random")}`;
      const asset = `pulumi-resource-random-${version}-${process.platform}-${goArch(context)}.tar.gz`;
      const archive = machine.tarball({ "pulumi-resource-random": "official" });
      machine.mirror.publish(`/pulumi/pulumi-random/releases/download/${version}/${asset}`, archive);

      const { pulumi } = (await ensureTools()).programs;
      const tool = pluginTool(context, "random", () => pulumi);
      const { value } = await obtain(context, await choose(context, tool));

      assert.equal(readFileSync(join(value, "pulumi-resource-random"), "utf8"), "official");
    } finally {
      await machine.remove();
    }
  });
});
