// The real source-controller fetches from a real Git server, and a stand-in for tofu-controller follows its artifacts.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { toolContext } from "../../cli/sandbox/tools/context";
import { goEntry } from "../../cli/sandbox/tools/go";
import { testChart } from "../support/chart";
import { run } from "../support/cluster";
import { useController } from "../support/controller";
import { BUSYBOX, eventually, NODE, useNode } from "../support/node";
import { folderOf } from "../support/plan";
import { ROOT, TestStack } from "../support/stack";
import { Cloud } from "../support/stand-ins/cloud";
import { terraformOperator } from "../support/stand-ins/terraform-operator";
import { tofuController } from "../support/stand-ins/tofu-controller";
import { CRDS } from "../support/upstream";

const MAIN = join(ROOT, "dist/cli/main.js");
const [GIT_PORT, STORAGE_PORT] = [18470, 18471];
const PASSWORD = "marker-live-terraform";

const SOURCE_CONTROLLER = {
  name: "source-controller",
  folder: join(ROOT, "test/live/go/source-controller"),
  mainPackage: "github.com/fluxcd/source-controller",
  minutes: 8,
};

/** Git's own HTTP backend, which is a CGI program. */
const GIT_SERVER = `require("http").createServer((request, response) => {
  const { pathname, search } = new URL(request.url, "http://git");
  const env = { ...process.env, GIT_HTTP_EXPORT_ALL: "1", PATH_INFO: pathname, QUERY_STRING: search.slice(1),
    REQUEST_METHOD: request.method, CONTENT_TYPE: request.headers["content-type"] ?? "" };
  const git = require("child_process").execFile("git", ["http-backend"], { env, encoding: "latin1" }, (_, answer) => {
    const end = answer.indexOf("\\r\\n\\r\\n");
    const headers = Object.fromEntries(answer.slice(0, end).split("\\r\\n").map((line) => line.split(": ")));
    response.writeHead(parseInt(headers.Status ?? "200"), headers).end(answer.slice(end + 4), "latin1");
  });
  request.pipe(git.stdin.on("error", () => {}));
}).listen(${GIT_PORT}, "127.0.0.1", () => console.log("listening"));`;

const TALKER = `apiVersion: apps/v1
kind: Deployment
metadata: { name: talker }
spec:
  selector: { matchLabels: { app: talker } }
  template:
    metadata: { labels: { app: talker } }
    spec:
      terminationGracePeriodSeconds: 0
      initContainers: [{ name: first, image: "${BUSYBOX}", command: [echo, prepared, "{{ .Values.address }}"] }]
      containers:
        - name: main
          image: ${BUSYBOX}
          envFrom: [{ secretRef: { name: db } }]
          command: [sh, -c, 'echo "login $password"; i=0; while :; do i=$((i+1)); echo "tick $i"; sleep 1; done']
`;

describe("Terraform runs with the real source-controller, and logs of real pods", function () {
  const node = useNode(this);
  const cloud = new Cloud();
  useController(node, [tofuController(cloud), terraformOperator(cloud, { image: BUSYBOX })]);
  const repository = folderOf({ "net/main.tf": "" });
  const commits = {};
  let stack, chart;

  const options = () => ({ cwd: stack.folder, env: node.env });
  const slipway = (...args) => run(process.execPath, [MAIN, ...args, stack.file], options());
  const git = async (...args) => {
    const identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"];
    const env = { ...process.env, GIT_CONFIG_GLOBAL: "/dev/null" };
    const { code, stdout, output } = await run("git", [...identity, ...args], { cwd: repository, env });
    assert.equal(code, 0, output);
    return stdout.trim();
  };
  const deploying = (ref, size, more = {}) => {
    const common = { type: "terraform", namespace: "tf-runs", backend: { type: "kubernetes" }, timeout: "90s" };
    const module = { source: `git::http://127.0.0.1:${GIT_PORT}/.git//net?ref=${ref}` };
    const onOperator = { engine: "terraform-operator", terraformVersion: "1.10.5", module: { source: "acme/vpc/aws" } };
    return stack.configure({
      cluster: NODE,
      operators: { "tofu-controller": { install: false }, "terraform-operator": { install: false } },
      secrets: {
        db: { data: { password: PASSWORD }, namespaces: ["tf-talker"] },
        other: { data: { token: "marker-token" } },
      },
      workloads: {
        net: { ...common, module, variables: { size } },
        job: { ...common, ...onOperator, variables: { password: "${secrets.db.password}", ...more } },
        talker: {
          type: "helm",
          namespace: "tf-talker",
          chart,
          values: { address: "db://${secrets.other.token}@host" },
        },
      },
    });
  };
  const applies = () =>
    cloud.applied.filter(({ name }) => name === "net").map(({ revision, variables }) => [revision, variables.size]);

  before(async function () {
    this.timeout(60 * 60_000);
    const built = await goEntry(toolContext(), SOURCE_CONTROLLER).install();
    const module = await run("go", ["mod", "download", "-json", SOURCE_CONTROLLER.mainPackage], {
      cwd: SOURCE_CONTROLLER.folder,
    });
    const crds = join(JSON.parse(module.stdout).Dir, "config/crd/bases");
    await node.kubectl(["apply", "--server-side", "--force-conflicts", "-f", crds]);
    await node.installCrds(CRDS.tofu, CRDS.kuptan);

    await git("init", "--initial-branch", "main");
    for (const tag of ["v1", "v2"]) {
      writeFileSync(join(repository, "net/main.tf"), `# ${tag}\n`);
      await git("add", ".");
      await git("commit", "--message", tag);
      await git("tag", tag);
      commits[tag] = `${tag}@sha1:${await git("rev-parse", "HEAD")}`;
    }
    const server = node.spawn(process.execPath, ["-e", GIT_SERVER], {
      env: { ...node.env, GIT_PROJECT_ROOT: repository },
    });
    const storage = `127.0.0.1:${STORAGE_PORT}`;
    const flags = {
      "storage-path": folderOf(),
      "storage-addr": storage,
      "storage-adv-addr": storage,
      "metrics-addr": 0,
      "health-addr": 0,
    };
    const flux = node.spawn(
      join(built, "source-controller"),
      Object.entries(flags).map(([flag, value]) => `--${flag}=${value}`),
    );
    await eventually(() => assert.match(server.output() + flux.output(), /listening[^]*Starting workers/));
    chart = await testChart({ name: "talker", files: { "templates/talker.yaml": TALKER } });
    stack = new TestStack(node, "terraform");
  });

  it("applies a raised ref before `up` ends, and only with the new variables", async () => {
    await deploying("v1", 1).up();
    await deploying("v2", 2).up();
    assert.deepEqual(applies(), [
      [commits.v1, 1],
      [commits.v2, 2],
    ]);
  });

  it("fails with Flux's words for a ref that does not exist, and applies nothing", async () => {
    await deploying("v3", 3).refused(/workloads\.net.*GitOperationFailed.*couldn't find remote ref "refs\/tags\/v3"/s);
    assert.equal(applies().length, 2);
  });

  it("fails with the last lines of a Job, without the secret", async () => {
    cloud.fault = ({ variables }) => variables.bad && `Error: cannot sign in with ${variables.password}`;
    const error = /Error: cannot sign in with \[secret\]/;
    await deploying("v2", 2, { bad: "yes" }).refused(error);
    assert.match((await slipway("logs", "job")).stdout, error);
    await stack.assertHidden(PASSWORD);
  });

  it("retries both, through the real source and a real Job", async () => {
    cloud.fault = () => undefined;
    for (const name of ["job", "net"]) assert.equal((await slipway("retry", name)).stdout, `${name}: it is ready\n`);
  });

  it("prints and follows the logs of a chart's pods, without the secret", async () => {
    assert.match(
      (await slipway("logs", "talker")).stdout,
      /^\[talker-\S+\/first\] prepared \[secret\]\n\[talker-\S+\/main\] login \[secret\]\n/,
    );
    assert.match((await slipway("logs", "talker", "-c", "main", "--tail", "1")).stdout, /^tick \d+\n$/);
    assert.match((await slipway("logs", "talker", "-c", "mian")).stderr, /did you mean "main"/);
    assert.match((await slipway("logs", "talker", "--previous")).stderr, /no container that has restarted/);

    const follower = spawn(process.execPath, [MAIN, "logs", "talker", stack.file, "-f", "--tail", "0"], options());
    node.beforeDown.push(() => follower.kill("SIGKILL"));
    let output = "";
    follower.stdout.on("data", (text) => (output += text));
    await eventually(() => assert.ok(output.split("\n").length > 4, output));
    follower.kill("SIGINT");
    assert.deepEqual(await once(follower, "close"), [0, null]);
    const ticks = output
      .trim()
      .split("\n")
      .map((line) => Number(/tick (\d+)$/.exec(line)[1]));
    assert.deepEqual(
      ticks,
      ticks.map((_, index) => ticks[0] + index),
    );
  });

  it("is destroyed, with each source that a ref has had", async () => {
    await stack.destroy();
    assert.deepEqual(await node.list("source.toolkit.fluxcd.io/v1", "GitRepository", "tf-runs"), []);
  });
});
