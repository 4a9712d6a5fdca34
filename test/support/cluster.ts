// A real API server of the suite's own, and the real Pulumi engine to deploy to it.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { request } from "node:https";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { parse } from "yaml";
import { startSandbox } from "../../cli/sandbox";
import { folderOf } from "./plan";
import { upstreamFile } from "./upstream";

const COLD_TOOLCHAIN_MS = 60 * 60_000;
const TEST_MS = 10 * 60_000;
/** The reporter shows the time of a test that takes over half of this. */
const SLOW_MS = 20_000;

export function run(program: string, args: string[], { input = "", ...options } = {}) {
  return new Promise<{ code: number; stdout: string; stderr: string; output: string }>((resolve) => {
    const child = execFile(program, args, { maxBuffer: 2 ** 29, ...options }, (error, stdout, stderr) =>
      resolve({ code: error ? Number(error.code) || 1 : 0, stdout, stderr, output: stdout + stderr }),
    );
    child.stdin.on("error", () => {}).end(input);
  });
}

export class TestCluster {
  sandbox;
  env;
  readonly beforeDown = [];
  access;
  private readonly paths = new Map<string, string>();

  async start(dir = folderOf()) {
    this.sandbox = await startSandbox({ dir });
    this.env = { ...process.env, ...this.sandbox.env, NO_COLOR: "1" };
    this.env.NODE_OPTIONS = `${this.env.NODE_OPTIONS ?? ""} --require ${JSON.stringify(require.resolve("./quick-plugin.cjs"))}`;
    // Node takes 0.1 s to load these, five times in each `up`, and the tests' own servers do not need them.
    delete this.env.NODE_EXTRA_CA_CERTS;
    const { clusters, users } = parse(readFileSync(this.sandbox.kubeconfig, "utf8"));
    this.access = {
      ca: Buffer.from(clusters[0].cluster["certificate-authority-data"], "base64"),
      token: users[0].user.token,
    };
    return this;
  }

  async kubectl(args: string[], input?: string) {
    const { code, stdout, output } = await run("kubectl", args, { env: this.env, input });
    assert.equal(code, 0, `kubectl ${args.join(" ")}: ${output}`);
    return stdout;
  }

  /** One call to the API. A PATCH is a merge patch. Undefined for 404 and 409. */
  api(method: string, path: string, body?: object) {
    const type = method === "PATCH" ? "application/merge-patch+json" : "application/json";
    const headers = { authorization: `Bearer ${this.access.token}`, "content-type": type };
    return new Promise((resolve, reject) => {
      const call = request(this.sandbox.server + path, { method, headers, ca: this.access.ca }, async (response) => {
        const answer = await text(response);
        if ([404, 409].includes(response.statusCode)) resolve(undefined);
        else if (response.statusCode < 300) resolve(JSON.parse(answer));
        else reject(new Error(`${method} ${path}: ${answer}`));
      });
      call.on("error", reject).end(body && JSON.stringify(body));
    });
  }

  /** The path of a kind's collection, in one namespace or in all. Undefined if the kind is not served. */
  async pathOf(apiVersion: string, kind: string, namespace?: string) {
    const base = apiVersion.includes("/") ? `/apis/${apiVersion}` : `/api/${apiVersion}`;
    const served = (await this.api("GET", base))?.resources.find((one) => one.kind === kind && !one.name.includes("/"));
    return served && `${base}${namespace && served.namespaced ? `/namespaces/${namespace}` : ""}/${served.name}`;
  }

  /** Remembered once the kind is served, which halves the calls of a stand-in that polls. */
  private async knownPathOf(apiVersion: string, kind: string, namespace?: string) {
    const key = [apiVersion, kind, namespace].join(" ");
    if (!this.paths.get(key)) this.paths.set(key, await this.pathOf(apiVersion, kind, namespace));
    return this.paths.get(key);
  }

  /** `name` is `namespace/name`, or a bare name. Undefined if there is no such object. */
  async get(apiVersion: string, kind: string, name: string) {
    const [object, namespace] = name.split("/").reverse();
    const path = await this.knownPathOf(apiVersion, kind, namespace);
    return path && this.api("GET", `${path}/${object}`);
  }

  async list(apiVersion: string, kind: string, namespace?: string) {
    const path = await this.knownPathOf(apiVersion, kind, namespace);
    return (path && (await this.api("GET", path))?.items) ?? [];
  }

  /** A Secret's data as text. */
  async secret(name: string) {
    const secret = await this.get("v1", "Secret", name);
    return (
      secret &&
      Object.fromEntries(
        Object.entries(secret.data ?? {}).map(([key, value]) => [key, Buffer.from(value, "base64").toString()]),
      )
    );
  }

  /** Applies objects as someone other than Slipway, making their namespaces first. */
  async apply(...objects) {
    const namespaces = [...new Set(objects.map((object) => object.metadata.namespace).filter(Boolean))];
    const items = [
      ...namespaces.map((name) => ({ apiVersion: "v1", kind: "Namespace", metadata: { name } })),
      ...objects,
    ];
    await this.kubectl(
      ["apply", "--server-side", "--force-conflicts", "-f", "-"],
      JSON.stringify({ apiVersion: "v1", kind: "List", items }),
    );
  }

  async installCrds(...paths: string[]) {
    const files = (await Promise.all(paths.map(upstreamFile))).flatMap((file) => ["-f", file]);
    await this.kubectl(["apply", "--server-side", "--force-conflicts", ...files]);
    // `kubectl wait` fails on a CRD that has no conditions yet.
    const established = ["get", ...files, "-o", "json"];
    const count = async () => (await this.kubectl(established)).match(/"True",\s+"type": "Established"/g)?.length ?? 0;
    while ((await count()) < paths.length) await sleep(200);
  }

  /** What still carries a stack's label. */
  async leftovers() {
    const kinds = (await this.kubectl(["api-resources", "--verbs", "list", "-o", "name"])).split("\n");
    const asked = kinds.filter((kind) => kind && !/^(componentstatuses|endpoints|events)/.test(kind));
    return (await this.kubectl(["get", asked.join(), "--all-namespaces", "-l", "slipway/stack", "-o", "name"]))
      .split("\n")
      .filter(Boolean);
  }
}

/** Call it in a `describe`. Its tests build on one another, so the first failure ends them. */
export function useCluster(suite: Mocha.Suite) {
  const cluster = new TestCluster();
  suite.timeout(TEST_MS).slow(SLOW_MS);
  beforeEach(() => assert.ok(!suite.tests.some((test) => test.isFailed()), "an earlier test of this suite failed"));
  before(async function () {
    this.timeout(COLD_TOOLCHAIN_MS);
    await cluster.start();
  });
  after(async () => {
    for (const stop of cluster.beforeDown) await stop();
    await cluster.sandbox?.down();
  });
  return cluster;
}
