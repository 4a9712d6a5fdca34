// Real OpenTofu keeps and locks state through the backend that Slipway writes, in a real S3 server on loopback.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { ensureS3Server, ensureTestTools } from "../../cli/sandbox";
import { folderOf, objectOf, planOf } from "../support/plan";
import { kuptan, tofu as onTofu } from "../unit/terraform/support";

const KEYS = { AWS_ACCESS_KEY_ID: "dummy-id", AWS_SECRET_ACCESS_KEY: "dummy-key" };
const LISTENERS = ["master", "volume", "filer", "s3"].flatMap((part) => [`${part}.port`, `${part}.port.grpc`]);
const MODULE = `variable "note" {}
resource "terraform_data" "note" { input = var.note }
output "note" { value = terraform_data.note.output }
`;

async function freePorts(names: string[]) {
  const servers = names.map(() => createServer().listen(0, "127.0.0.1"));
  await Promise.all(servers.map((server) => once(server, "listening")));
  const ports = Object.fromEntries(names.map((name, index) => [name, servers[index].address().port]));
  await Promise.all(servers.map((server) => once(server.close(), "close")));
  return ports;
}

describe("The S3-compatible backend, on SeaweedFS", function () {
  this.timeout(180_000);
  const children = [];
  let tools, endpoint, filer;

  function start(program, args, options) {
    const child = spawn(program, args, options);
    const started = { child, output: "", ended: once(child, "close").then(([code]) => code) };
    for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (started.output += text));
    children.push(started);
    return started;
  }

  /** Polls for as long as the process that should bring it about is alive. */
  async function until(started, condition) {
    while (!(await condition().catch(() => false))) {
      assert.ok(started.child.exitCode === null && started.child.signalCode === null, started.output.slice(-3000));
      await sleep(200);
    }
  }

  before(async function () {
    this.timeout(1_800_000);
    tools = { ...(await ensureTestTools()), weed: await ensureS3Server() };
  });

  before(async () => {
    const credentials = [{ accessKey: KEYS.AWS_ACCESS_KEY_ID, secretKey: KEYS.AWS_SECRET_ACCESS_KEY }];
    const identities = [{ name: "runner", credentials, actions: ["Read:state", "Write:state", "List:state"] }];
    const cwd = folderOf({ "s3.json": JSON.stringify({ identities }) });
    const ports = await freePorts(LISTENERS);
    [endpoint, filer] = [`http://127.0.0.1:${ports["s3.port"]}`, `http://127.0.0.1:${ports["filer.port"]}`];
    const flags = {
      ...ports,
      dir: cwd,
      ip: "127.0.0.1",
      "ip.bind": "127.0.0.1",
      "master.peers": "none",
      "master.telemetry": false,
      "master.volumeSizeLimitMB": 8,
      "volume.max": 32,
      "volume.minFreeSpace": "10MiB",
      "filer.localSocket": "filer.sock",
      s3: true,
      "s3.config": "s3.json",
      "s3.localSocket": "s3.sock",
      "s3.port.iceberg": 0,
    };
    const args = Object.entries(flags).map(([flag, value]) => `-${flag}=${value}`);
    const server = start(tools.weed, ["server", ...args], { cwd, env: { HOME: cwd, TMPDIR: cwd } });
    await until(server, async () => (await fetch(`${endpoint}/status`)).ok);
    // A bucket is a folder of the filer.
    assert.ok((await fetch(`${filer}/buckets/state/`, { method: "POST" })).ok);
  });

  after(async () => {
    for (const { child } of children) child.kill("SIGKILL");
    await Promise.all(children.map(({ ended }) => ended));
  });

  const stored = (key) => fetch(`${filer}/buckets/state/${key}`);

  /** A new pod's worth of files and environment, as the engine would give its runner. */
  async function runner(workload, name) {
    const backend = { type: "s3", bucket: "state", region: "main", endpoint };
    const plan = planOf({ workloads: { [name]: workload({ backend, env: KEYS }) } });
    const { spec } = objectOf(plan, `Terraform/infra/${name}`);
    const hcl = spec.backend ?? spec.backendConfig.customConfiguration;
    const given = spec.runnerPodTemplate?.spec.env ?? spec.variables;
    const cwd = folderOf({ "main.tf": `terraform {\n${hcl}}\n${MODULE}` });
    const env = {
      ...Object.fromEntries(given.map(({ name, key = name, value }) => [key, value])),
      HOME: cwd,
      CHECKPOINT_DISABLE: "1",
      AWS_EC2_METADATA_DISABLED: "true",
    };
    const begin = (command, ...args) => start(tools.tofu, [command, "-no-color", ...args], { cwd, env });
    const run = async (...args) => {
      const started = begin(...args);
      assert.equal(await started.ended, 0, started.output);
      return started.output;
    };
    await run("init", "-input=false");
    return { begin, run };
  }

  for (const [name, workload] of Object.entries({ "tofu-controller": onTofu, "terraform-operator": kuptan })) {
    const key = `infra/${name}/terraform.tfstate`;

    it(`keeps the state of a run on ${name} for its next pod`, async () => {
      await (await runner(workload, name)).run("apply", "-auto-approve", "-var=note=first");
      assert.equal((await (await stored(key)).json()).outputs.note.value, "first");
      assert.match(await (await runner(workload, name)).run("plan", "-var=note=first"), /No changes/);
    });

    it(`refuses a second run on ${name} while the first holds the lock, and not another workload`, async () => {
      const [first, second] = [await runner(workload, name), await runner(workload, name)];
      // It holds the lock while it waits for an answer.
      const holder = first.begin("apply", "-var=note=held");
      await until(holder, async () => holder.output.includes("Enter a value"));
      const lock = await (await stored(`${key}.tflock`)).json();

      const refused = second.begin("apply", "-auto-approve", "-var=note=intruder");
      assert.equal(await refused.ended, 1, refused.output);
      assert.match(refused.output, /Error acquiring the state lock/);
      assert.ok(refused.output.includes(lock.ID), refused.output);
      await (await runner(workload, `${name}-other`)).run("plan", "-var=note=other");

      holder.child.stdin.end("yes\n");
      assert.equal(await holder.ended, 0, holder.output);
      assert.equal((await stored(`${key}.tflock`)).status, 404);
      assert.match(await second.run("apply", "-auto-approve", "-var=note=second"), /"held" -> "second"/);
    });
  }
});
