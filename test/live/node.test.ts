import assert from "node:assert/strict";
import { BUSYBOX, eventually, useNode } from "../support/node";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { run } from "../support/cluster";
import { imageArchive } from "../support/image";
import { ROOT } from "../support/stack";
import { folderOf } from "../support/plan";

const namespace = "node";

const podSpec = (container, more = {}) => ({
  terminationGracePeriodSeconds: 0,
  containers: [{ name: "main", image: BUSYBOX, ...container }],
  ...more,
});
const workload = (kind: string, name: string, spec, more = {}) => ({
  apiVersion: "apps/v1",
  kind,
  metadata: { name, namespace },
  spec: { selector: { matchLabels: { name } }, template: { metadata: { labels: { name } }, spec }, ...more },
});

describe("a sandbox's node", function () {
  const node = useNode(this);
  const kubectl = (...args: string[]) => node.kubectl(["--namespace", namespace, ...args]);
  const shell = (pod: string, script: string) => kubectl("exec", pod, "--", "sh", "-c", script);
  const load = (file: string) =>
    run(process.execPath, [join(ROOT, "dist/cli/main.js"), "sandbox", "load", file], {
      env: { ...process.env, SLIPWAY_SANDBOX: node.sandbox.dir },
    });

  before(async () => {
    await node.loadImage("local.test/web:1", { "www/index.html": "hello" }, { Cmd: ["httpd", "-f", "-h", "/www"] });
    const volume = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "8Gi" } } };
    const store = podSpec(
      { command: ["sleep", "inf"], volumeMounts: [{ name: "data", mountPath: "/data" }] },
      { securityContext: { runAsUser: 1001, runAsGroup: 1001, fsGroup: 1001 } },
    );
    const job = podSpec({ command: ["echo", "the job ran"] }, { restartPolicy: "Never" });
    await node.apply(
      workload("Deployment", "web", podSpec({ image: "local.test/web:1" })),
      workload("DaemonSet", "absent", podSpec({ image: "registry.test/absent:1" })),
      workload("StatefulSet", "store", store, { volumeClaimTemplates: [{ metadata: { name: "data" }, spec: volume }] }),
      { apiVersion: "batch/v1", kind: "Job", metadata: { name: "once", namespace }, spec: { template: { spec: job } } },
      {
        apiVersion: "v1",
        kind: "Service",
        metadata: { name: "web", namespace },
        spec: { selector: { name: "web" }, ports: [{ port: 8080, targetPort: 80 }] },
      },
    );
  });

  it("runs a Job, and gives its log", async () => {
    await kubectl("wait", "job/once", "--for=condition=Complete", "--timeout=120s");
    assert.equal(await kubectl("logs", "job/once"), "the job ran\n");
  });

  it("lets pods reach a Service by its name, the pod behind it too", async () => {
    for (const pod of ["store-0", "deployment/web"]) {
      assert.equal(await eventually(() => shell(pod, "timeout 3 wget -qO- web:8080")), "hello");
    }
  });

  it("fails an image that is not loaded", async () => {
    const { message } = await eventually(async () => {
      const pod = (await node.list("v1", "Pod", namespace)).find(({ metadata }) => metadata.labels.name === "absent");
      const { waiting } = pod.status.containerStatuses[0].state;
      assert.match(waiting.reason, /ErrImagePull|ImagePullBackOff/);
      return waiting;
    });
    assert.match(message, /registry\.test\/absent:1/);
  });

  it("gives a pod credentials that the API server takes at its Service", async () => {
    const account = "/var/run/secrets/kubernetes.io/serviceaccount";
    await shell("store-0", "nc $KUBERNETES_SERVICE_HOST $KUBERNETES_SERVICE_PORT -e true");
    const token = await shell("store-0", `cat ${account}/token`);
    const input = await shell("store-0", `cat ${account}/ca.crt`);
    const access = ["--server=https://kubernetes.default.svc", `--token=${token}`, "--kubeconfig=/dev/null"];
    const ca = `--certificate-authority=${folderOf({ ca: input })}/ca`;
    const { output } = await node.run("kubectl", ["auth", "whoami", ...access, ca]);
    assert.match(output, /system:serviceaccount:node:default/);
  });

  it("binds a claim that names no class, lets a user other than root write, and keeps the data", async () => {
    await shell("store-0", "echo kept > /data/file");
    await kubectl("delete", "pod", "store-0");
    assert.equal(await eventually(() => shell("store-0", "cat /data/file")), "kept\n");
  });

  it("joins a program of the machine to its network, both ways", async () => {
    const relay = `fetch("http://web.node.svc:8080").then((page) => page.text()).then((text) => response.end(text))`;
    node.spawn(process.execPath, ["-e", `http.createServer((_, response) => ${relay}).listen(18080)`]);
    assert.equal(await eventually(() => shell("store-0", `wget -qO- ${node.address}:18080`)), "hello");
  });

  it("runs what `sandbox load` imports, in either format, and the newer of two images with one name", async () => {
    const program = Buffer.from(await shell("store-0", "base64 /bin/busybox"), "base64");
    const archives = [
      { name: "docker:1", says: "first" },
      { name: "docker:1", says: "second", gzip: true },
      { name: "team/oci:1", says: "third", oci: true },
    ];
    for (const { says, ...archive } of archives) {
      const { output } = await load(imageArchive({ ...archive, program, command: ["/echo", says] }));
      assert.match(output, new RegExp(`^Loaded docker.io/(library/)?${archive.name}.\n$`));
      await kubectl("run", says, `--image=${archive.name}`, "--restart=Never");
      await eventually(async () => assert.equal(await kubectl("logs", says), `${says}\n`));
    }
  });

  it("gives containerd's reason for an archive that it cannot import", async () => {
    const { code, output } = await load(imageArchive({ name: "faulty:1", withoutLayer: true }));
    assert.match(output, /^\S+image\.tar: the node cannot import it: .*"layer\.tar" not found\n$/);
    assert.equal(code, 1);
  });

  it("has no route out, keeps pods from its kubelet, and is not the machine's root", async () => {
    const routes = (await node.run("cat", ["/proc/net/route"])).stdout.trim().split("\n").slice(1);
    // 10.96.0.0 and 10.244.0.0, as the kernel writes them.
    assert.deepEqual(routes.map((line) => line.split("\t")[1]).sort(), ["0000600A", "0000F40A"]);
    await assert.rejects(shell("store-0", `nc -w 1 ${node.address} 10250 -e true`), /timed out/);
    assert.match(await shell("deployment/web", "cat /proc/self/uid_map"), /^ +0 +200000 +65536\n$/);
  });
});

describe("npm start -- --node", function () {
  const node = useNode(this);
  const stackFile = () => readFileSync(join(ROOT, "Pulumi.node.yaml"), "utf8");
  const start = async () => {
    const env = { ...process.env, SLIPWAY_SANDBOX: node.sandbox.dir };
    const { code, output } = await run(process.execPath, [join(ROOT, "dist/cli/start.js"), "--node"], { env });
    assert.equal(code, 0, output);
    return output;
  };

  it("serves a generated secret at once, by the command that it prints, and leaves the stack file as it was", async () => {
    const before = stackFile();
    const output = await start();
    const { token } = await node.secret("page/page");
    assert.match(token, /^\w{24}$/);
    assert.ok(!output.includes(token));
    assert.equal(stackFile(), before);

    // From any free port, as the machine's 8080 may be taken.
    const args = /^ +kubectl (port-forward .*)/m.exec(output)[1].replace(/8080$/, ":8080").split(" ");
    const forward = spawn("kubectl", args, { env: node.env });
    node.beforeDown.push(() => forward.kill());
    const [said] = await Promise.race([once(forward.stdout, "data"), once(forward.stderr, "data")]);
    const [address] = /127\.0\.0\.1:\d+/.exec(said) ?? assert.fail(`${said}`);
    const page = await (await fetch(`http://${address}`)).text();
    assert.equal(page, `Hello from Slipway. The generated secret is ${token}\n`);
  });

  it("reports no changes the second time", async () => {
    assert.match(await start(), /Resources:\n +\d+ unchanged\n/);
  });
});
