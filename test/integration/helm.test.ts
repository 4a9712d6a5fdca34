import assert from "node:assert/strict";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { basename, join } from "node:path";
import { stringify } from "yaml";
import { ensureTestTools } from "../../cli/sandbox";
import { testChart, valuesSeen } from "../support/chart";
import { run, useCluster } from "../support/cluster";
import { folderOf } from "../support/plan";
import { TestStack } from "../support/stack";

const MARKER = "marker-helm-d41d";
const CRD = ["apiextensions.k8s.io/v1", "CustomResourceDefinition", "widgets.example.com"];

const widgets = (properties) =>
  stringify({
    apiVersion: CRD[0],
    kind: CRD[1],
    metadata: { name: CRD[2] },
    spec: {
      group: "example.com",
      scope: "Namespaced",
      names: { kind: "Widget", plural: "widgets" },
      versions: [
        { name: "v1", served: true, storage: true, schema: { openAPIV3Schema: { type: "object", properties } } },
      ],
    },
  });

describe("helm workloads, through the real engine", function () {
  const cluster = useCluster(this);
  const repository = folderOf();
  const server = createServer((request, response) => {
    const file = join(repository, basename(request.url));
    response.writeHead(existsSync(file) ? 200 : 404).end(existsSync(file) ? readFileSync(file) : "");
  });
  let url, stack, helm, local;

  const config = (app = {}, others = {}) => ({
    secrets: { admin: { data: { password: MARKER } } },
    workloads: {
      app: {
        type: "helm",
        namespace: "shop",
        chart: "my-app",
        repository: url,
        version: "1.0.0",
        atomic: true,
        wait: true,
        timeout: "60s",
        values: {
          password: "${secrets.admin.password}",
          url: "db://${secrets.admin.password}",
          dropped: null,
          list: [],
          big: 1073741824,
        },
        ...app,
      },
      ...others,
    },
  });

  before(async function () {
    const tools = await ensureTestTools();
    const home = folderOf();
    cluster.env = { ...cluster.env, HELM_CACHE_HOME: home, HELM_CONFIG_HOME: home, HELM_DATA_HOME: home };
    helm = async (...args) => {
      const { code, output } = await run(tools.helm, args, { env: cluster.env });
      assert.equal(code, 0, output);
    };
    await once(server.listen(0, "127.0.0.1"), "listening");
    url = `http://127.0.0.1:${server.address().port}`;
    for (const [version, field] of [
      ["1.0.0", "size"],
      ["2.0.0", "colour"],
    ]) {
      const files = {
        "crds/widgets.yaml": widgets({ [field]: { type: "string" } }),
        "values.yaml": "dropped: by-default\n",
      };
      await helm("package", await testChart({ name: "my-app", version, files }), "--destination", repository);
    }
    await helm("repo", "index", repository, "--url", url);
    local = await testChart({ name: "local" });
    stack = new TestStack(cluster, "helm");
  });
  after(() => server.close());

  it("refuses a version that the repository lacks, at the workload's line", async () => {
    await stack
      .configure(config({ version: "9.9.9" }))
      .refused(/Pulumi\.helm\.yaml:\d+:\d+: workloads\.app: Helm cannot render it: .*9\.9\.9/);
  });

  it("installs from a repository and from an archive's URL, with secret values", async () => {
    const { output } = await stack
      .configure(config({}, { archived: { type: "helm", chart: `${url}/my-app-1.0.0.tgz` } }))
      .up();
    assert.match(output, /workloads\.app\.values\.dropped: is null, which Pulumi drops/);
    assert.deepEqual(await valuesSeen(cluster, "shop/app"), {
      password: MARKER,
      url: `db://${MARKER}`,
      dropped: "by-default",
      list: [],
      big: 1073741824,
    });
    assert.ok(await valuesSeen(cluster, "archived/archived"));
    assert.deepEqual(await stack.up(), {});
  });

  it("upgrades the CRDs in crds/, which Helm alone does not", async () => {
    await stack.configure(config({ version: "2.0.0" })).up();
    assert.deepEqual(Object.keys((await cluster.get(...CRD)).spec.versions[0].schema.openAPIV3Schema.properties), [
      "colour",
    ]);
  });

  it("takes over a release only with `adopt: true`, and keeps its objects", async () => {
    const uids = () =>
      Promise.all(
        ["plain", "sealed"].map(
          async (name) => (await cluster.get("v1", "Secret", `shop/${name}-values-seen`)).metadata.uid,
        ),
      );
    const install = ["--namespace", "shop", "--server-side=false"];
    await helm("install", "plain", local, ...install);
    await helm("install", "sealed", local, ...install, "--set", `password=${MARKER}`);
    const before = await uids();
    const theirs = (plain, sealed) => {
      const common = { type: "helm", namespace: "shop", chart: local };
      const workloads = {
        plain: { ...common, values: { ours: true }, ...plain },
        sealed: { ...common, values: { password: "${secrets.admin.password}" }, ...sealed },
      };
      return stack.configure(config({ version: "2.0.0" }, workloads));
    };

    const output = await theirs({}, { adopt: true }).refused(
      /workloads\.plain: Helm Release shop\/plain is already there.*`adopt: true`/,
    );
    await cluster.kubectl(/workloads\.sealed: cannot adopt .*`kubectl (.*?)`/.exec(output)[1].split(" "));
    await theirs({ adopt: true }, { adopt: true }).up();

    assert.deepEqual(await uids(), before);
    assert.deepEqual(await valuesSeen(cluster, "shop/plain"), { ours: true });
    assert.deepEqual(await theirs().up(), {});
  });

  it("keeps secret values out of state and output", () => stack.assertHidden(MARKER));

  it("says how to free a release that a killed run left pending (Pulumi trap 12)", async () => {
    const record = ["secret", "sh.helm.release.v1.app.v2", "--namespace", "shop", "--overwrite"];
    await cluster.kubectl(["label", ...record, "status=pending-upgrade"]);
    await stack.refused(/stuck in pending-upgrade.*`helm rollback app --namespace shop`/);
    await cluster.kubectl(["label", ...record, "status=deployed"]);
  });

  it("removes the releases, and leaves their CRDs", async () => {
    await stack.destroy();
    assert.deepEqual(await cluster.list("v1", "Secret", "shop"), []);
    assert.deepEqual(await cluster.leftovers(), []);
    assert.ok(await cluster.get(...CRD));
  });
});
