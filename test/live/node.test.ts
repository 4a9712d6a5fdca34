import assert from "node:assert/strict";
import { BUSYBOX, eventually, useNode } from "../support/node";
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

  it("has no route out, keeps pods from its kubelet, and is not the machine's root", async () => {
    const routes = (await node.run("cat", ["/proc/net/route"])).stdout.trim().split("\n").slice(1);
    // 10.96.0.0 and 10.244.0.0, as the kernel writes them.
    assert.deepEqual(routes.map((line) => line.split("\t")[1]).sort(), ["0000600A", "0000F40A"]);
    await assert.rejects(shell("store-0", `nc -w 1 ${node.address} 10250 -e true`), /timed out/);
    assert.match(await shell("deployment/web", "cat /proc/self/uid_map"), /^ +0 +200000 +65536\n$/);
  });
});
