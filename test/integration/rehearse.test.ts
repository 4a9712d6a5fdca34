import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { ensureTools } from "../../cli/sandbox";
import { testChart } from "../support/chart";
import { run } from "../support/cluster";
import { folderOf } from "../support/plan";
import { ROOT } from "../support/stack";
import { CRDS, upstreamFile } from "../support/upstream";

const MAIN = join(ROOT, "dist/cli/main.js");
const HEAD = "config:\n  slipway:cluster: { type: existing, context: never-used }\n";
const RUN = `    net:
      type: terraform
      module: { source: "git::https://example.com/m.git?ref=v1" }
      backend: { type: gcs, bucket: state }
`;
const SERVICE = `apiVersion: v1
kind: Service
metadata: { name: web }
spec: { ports: [{ port: {{ .Values.port }} }] }
`;

describe("slipway rehearse", function () {
  this.timeout(10 * 60_000).slow(10 * 60_000);
  const temporary = folderOf();
  const env = { ...process.env, TMPDIR: temporary };
  const rehearse = (files, ...args) =>
    run(process.execPath, [MAIN, "rehearse", "s.yaml", ...args], { cwd: folderOf(files), env });
  let server, repository, answer;

  before(async function () {
    this.timeout(60 * 60_000);
    await ensureTools();
    server = createServer((request, response) => answer(request, response)).listen(0, "127.0.0.1");
    await once(server, "listening");
    repository = `http://127.0.0.1:${server.address().port}`;
  });
  after(() => server?.close().closeAllConnections());
  afterEach(() => {
    assert.deepEqual(readdirSync(temporary), []);
    assert.ok(
      !execFileSync("ps", ["-ww", "-A", "-o", "args"], { encoding: "utf8" }).includes(temporary),
      "a process is left",
    );
  });

  it("accepts the dev stack, whose CRD is Slipway's own", async () => {
    const { code, stdout, output } = await run(process.execPath, [MAIN, "rehearse"], { cwd: ROOT, env });
    assert.equal(code, 0, output);
    assert.match(stdout, /^Pulumi.dev.yaml: the API server accepted \d\d objects\.\n$/);
  });

  it("reports what a first preview misses, each at its line, with the CRDs of rendered charts", async () => {
    answer = (_, response) => response.writeHead(503).end();
    const stack = `${HEAD}  slipway:operators:
    flux: { chart: ${await testChart({ name: "flux", crds: CRDS.sources, crdSwitch: "installCRDs" })} }
    tofu-controller: { chart: ${await testChart({ name: "tofu", crds: [CRDS.tofu] })} }
  slipway:secrets: { db: { data: { password: marker-secret } } }
  slipway:workloads:
${RUN}      outputs: [port]
      runner:
        resources:
          limitz: { cpu: 1 }
      patches:
        Terraform:
          spec:
            retryIntervall: 1m
            storeReadablePlan: pretty
        GitRepository:
          spec: { timeout: 5 }
    app:
      type: manifests
      files: [more.yaml]
      yaml: |
        apiVersion: v1
        kind: Pod
        metadata: { name: app }
        spec:
          restartPolicy: Sometimes
          containers:
            - name: app
              image: app
              example.com/imagePolicy: Always
        ---
        { apiVersion: v1, kind: Secret, metadata: { name: own }, data: { a: YQ== }, stringData: { b: "\${secrets.db.password}" } }
        ---
        { apiVersion: v1, kind: Service, metadata: { name: late }, spec: { ports: [{ port: 80, nodePort: "\${outputs.net.port}" }] } }
        ---
        { apiVersion: example.com/v1, kind: Widget, metadata: { name: a } }
    web:
      type: helm
      chart: ${await testChart({ name: "web", files: { "templates/web.yaml": SERVICE } })}
      values: { port: 99999, password: "\${secrets.db.password}" }
    far: { type: helm, repository: "${repository}", chart: far, version: 1.0.0 }
`;
    const more = `apiVersion: extensions/v1beta1
kind: Ingress
metadata: { name: old }
---
apiVersion: batch/v1
kind: Job
metadata: { name: once }
spec:
  backoffLimit: many
`;
    const { code, stdout, stderr, output } = await rehearse({ "s.yaml": stack, "more.yaml": more }, "--json");
    assert.equal(code, 1, output);
    const { problems, skipped = [] } = JSON.parse(stdout);
    const expected = [
      ["limitz", "workloads.net.runner.resources.limitz", /has no field spec.runnerPodTemplate.spec.resources.limitz/],
      ["retryIntervall", "workloads.net.patches.Terraform.spec.retryIntervall", /has no field spec.retryIntervall/],
      ["storeReadablePlan", "workloads.net.patches.Terraform.spec.storeReadablePlan", /Unsupported value: "pretty"/],
      ["timeout", "workloads.net.patches.GitRepository.spec.timeout", /must be of type string/],
      ["restartPolicy", "workloads.app.yaml", /Pod app\/app is refused at spec.restartPolicy/],
      [
        "example.com/imagePolicy",
        "workloads.app.yaml",
        /has no field spec.containers\[0\]\["example.com\/imagePolicy"\]/,
      ],
      ["apiVersion: extensions", "workloads.app.files[0]", /extensions\/v1beta1 has no kind Ingress/],
      ["backoffLimit", "workloads.app.files[0]", /takes int32, not string/],
      ["values: { port", "workloads.web.values", /the chart's Service web\/web is refused at spec.ports\[0\].port/],
    ];
    const textAt = ({ file, line, column }) =>
      (file === "s.yaml" ? stack : more).split("\n")[line - 1].slice(column - 1);
    const isAbout = (problem, [text, path]) => problem.path === path && textAt(problem).startsWith(text);
    for (const one of expected)
      assert.ok(
        problems.some((problem) => isAbout(problem, one) && one[2].test(problem.message)),
        `${one}\n${stderr}`,
      );
    assert.deepEqual(
      problems.filter((problem) => !expected.some((one) => isAbout(problem, one))),
      [],
    );
    assert.equal(skipped.length, 3, skipped.join("\n"));
    for (const pattern of [
      /chart of workload far.*503/,
      /Service app\/late.*known only at deployment/,
      /no CRD defines Widget.example.com/,
    ])
      assert.match(skipped.join("\n"), pattern);
    assert.doesNotMatch(output, /marker-secret/);
  });

  it("takes CRDs from --crds, and then fetches no chart", async () => {
    const asked = [];
    answer = (request, response) => response.writeHead(404).end(asked.push(request.url) && "");
    const crds = await Promise.all(
      [CRDS.tofu, ...CRDS.sources].map(async (path) => [`crds/${path}`, readFileSync(await upstreamFile(path))]),
    );
    const stack = `${HEAD}  slipway:mirror: { charts: "${repository}" }\n  slipway:workloads:\n${RUN}`;
    const { code, stdout, stderr } = await rehearse({ "s.yaml": stack, ...Object.fromEntries(crds) }, "--crds", "crds");
    assert.equal(code, 0, stderr);
    assert.match(stdout, /accepted \d+ objects; 2 could not be rehearsed/);
    assert.match(stderr, /not rehearsed: the chart of operator flux, as --crds fetches none/);
    assert.deepEqual(asked, []);
  });

  it("refuses a --crds that is missing or holds none", async () => {
    assert.equal((await rehearse({ "s.yaml": HEAD }, "--crds", "nowhere")).code, 2);
    assert.match(
      (await rehearse({ "s.yaml": HEAD }, "--crds", ".")).stderr,
      /^--crds: \. holds no CustomResourceDefinition/,
    );
  });

  it("removes its API server when it is interrupted", async () => {
    const stack = `${HEAD}  slipway:workloads:\n    far: { type: helm, repository: "${repository}", chart: far, version: 1.0.0 }\n`;
    const child = spawn(process.execPath, [MAIN, "rehearse", "s.yaml"], { cwd: folderOf({ "s.yaml": stack }), env });
    let stderr = "";
    child.stderr.on("data", (text) => (stderr += text));
    answer = () => child.kill("SIGINT");
    assert.deepEqual(await once(child, "close"), [1, null]);
    assert.match(stderr, /The rehearsal was interrupted/);
  });
});
