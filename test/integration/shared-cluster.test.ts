// Teams on one cluster: with rights in one namespace only, in one namespace together, and with typos in their files.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parse, stringify } from "yaml";
import { deploy, destroy, drift } from "../../dist/stacks/automation";
import { definitionOf, testChart, valuesSeen } from "../support/chart";
import { run, useCluster } from "../support/cluster";
import { folderOf } from "../support/plan";
import { ROOT, SANDBOX, TestStack } from "../support/stack";

const RBAC = "rbac.authorization.k8s.io";
const LEVEL = "pod-security.kubernetes.io/enforce";
const MARKER = "marker-in-an-exported-secret";

const manifests = (namespace, ...objects) => ({
  type: "manifests",
  namespace,
  yaml: objects.map((one) => stringify(one)).join("---\n"),
});
const settings = (name, data = {}) => ({ apiVersion: "v1", kind: "ConfigMap", metadata: { name }, data });
const changed = ({ resources }) => resources.map(({ operation, name }) => `${operation} ${name}`);

describe("teams on one cluster", function () {
  const cluster = useCluster(this);
  const { PATH } = process.env;
  before(() => void (process.env.PATH = cluster.env.PATH));
  after(() => void (process.env.PATH = PATH));

  const on = (stack, config?) => ({ project: "teams", stack, env: cluster.sandbox.env, config });
  const labelsOf = async (namespace) => (await cluster.get("v1", "Namespace", namespace)).metadata.labels;
  const slipway = (cwd, ...args) =>
    run(process.execPath, [join(ROOT, "dist/cli/main.js"), ...args], { cwd, env: cluster.env });

  /** A `cluster` whose context logs in as whoever was chosen last. */
  function login(namespace) {
    const kubeconfig = join(folderOf(), "config");
    const write = (token) => {
      const config = parse(readFileSync(cluster.sandbox.kubeconfig, "utf8"));
      config.users[0].user = { token };
      writeFileSync(kubeconfig, stringify(config));
    };
    const asTeam = async () => {
      const metadata = { name: "ci", namespace };
      const roleRef = { apiGroup: RBAC, kind: "ClusterRole", name: "admin" };
      const subjects = [{ kind: "ServiceAccount", ...metadata }];
      await cluster.apply(
        { apiVersion: "v1", kind: "ServiceAccount", metadata },
        { apiVersion: `${RBAC}/v1`, kind: "RoleBinding", metadata, roleRef, subjects },
      );
      write((await cluster.kubectl(["create", "token", "ci", "--namespace", namespace])).trim());
    };
    return { cluster: { ...SANDBOX, kubeconfig }, asTeam, asAdministrator: () => write(cluster.access.token) };
  }

  describe("a stack with rights in one namespace", () => {
    const account = login("shop");
    const stack = new TestStack(cluster, "shop");
    let chart;
    const config = ({ key = "login", version = "1", secret = {}, workloads = {}, ...more } = {}) => ({
      cluster: account.cluster,
      secrets: { [key]: { data: { password: { generate: {} } }, ...secret } },
      workloads: {
        settings: manifests("shop", settings("settings", { version })),
        web: { type: "helm", namespace: "shop", chart, values: { version, password: `\${secrets.${key}.password}` } },
        ...workloads,
      },
      ...more,
    });
    const deployed = async () => [
      (await cluster.get("v1", "ConfigMap", "shop/settings"))?.data.version,
      (await valuesSeen(cluster, "shop/web"))?.version,
    ];

    before(async () => {
      chart = await testChart({ name: "web" });
      await account.asTeam();
    });

    it("deploys manifests, a secret and a chart, and says once what it could not check", async () => {
      const { output } = await stack.configure(config()).up();

      assert.deepEqual(await deployed(), ["1", "1"]);
      assert.equal((await cluster.secret("shop/login")).password, (await valuesSeen(cluster, "shop/web")).password);
      assert.equal(output.match(/cluster: .*may not read the namespace kube-system/g)?.length, 1, output);
      const states = Object.values(await stack.status()).map(({ state }) => state);
      assert.deepEqual(new Set(states), new Set(["ready"]));
    });

    it("refuses all that needs more rights, and changes nothing", async () => {
      const role = { apiVersion: `${RBAC}/v1`, kind: "ClusterRole", metadata: { name: "reader" } };
      const quota = { apiVersion: "v1", kind: "ResourceQuota", metadata: { name: "pods" } };
      const workloads = { wide: manifests("shop", role, quota), away: manifests("elsewhere", settings("away")) };
      const more = {
        namespaces: { shop: { podSecurity: "restricted" } },
        operators: { "cert-manager": { install: true, chart } },
      };
      const output = await stack
        .configure(config({ version: "2", workloads, ...more }))
        .refused(
          /yaml:\d+:\d+: operators\.cert-manager: .*`install: false`/,
          /yaml:\d+:\d+: namespaces\.shop: .*`kubectl label namespace shop --overwrite pod-security\S+=restricted`/,
          /yaml:\d+:\d+: workloads\.wide: this account may not write ClusterRole reader/,
          /yaml:\d+:\d+: workloads\.wide: this account may not write ResourceQuota shop\/pods/,
          /yaml:\d+:\d+: workloads\.away: .*namespace elsewhere.*`kubectl create namespace elsewhere`/,
        );
      assert.doesNotMatch(output, /is forbidden/);
      assert.deepEqual(await deployed(), ["1", "1"]);
    });

    it("refuses a chart with a cluster-wide object, and changes nothing", async () => {
      const files = { "crds/gizmo.yaml": stringify(definitionOf("Gizmo", "size")) };
      const wide = { type: "helm", namespace: "shop", chart: await testChart({ name: "wide", files }) };
      await stack
        .configure(config({ version: "2", workloads: { wide } }))
        .refused(/workloads\.wide: .*the chart's CustomResourceDefinition gizmos\.example\.com; .*`skipCrds: true`/);
      assert.deepEqual(await deployed(), ["1", "1"]);
    });

    it("changes nothing when its secret is renamed with `renamedFrom`", async () => {
      const before = await cluster.secret("shop/login");
      const changes = await stack.configure(config({ key: "database", secret: { renamedFrom: "login" } })).up();
      assert.deepEqual([changes, await cluster.secret("shop/login")], [{}, before]);
    });

    it("passes to an administrator and back, and nothing is replaced or deleted", async () => {
      account.asAdministrator();
      assert.deepEqual(await stack.configure(config()).up(), { create: 1 }, "only the Namespace joins the state");

      await account.asTeam();
      assert.deepEqual(await stack.configure(config({ version: "2" })).up(), { update: 2 });
      assert.deepEqual(await deployed(), ["2", "2"]);
    });

    it("is destroyed", async () => {
      assert.deepEqual(await deployed(), ["2", "2"]);
      await stack.destroy();
      assert.deepEqual([await deployed(), await cluster.secret("shop/login")], [[undefined, undefined], undefined]);
    });
  });

  describe("slipway/automation, on a stack that an administrator deployed first", () => {
    const account = login("reports");
    const version = (version) =>
      on("reports", {
        cluster: account.cluster,
        // This is more than Pulumi could pass to a program.
        vars: { unused: "x".repeat(200_000) },
        namespaces: { reports: { podSecurity: "baseline" } },
        workloads: { reports: manifests("reports", settings("settings", { version })) },
      });
    const deployed = async () => (await cluster.get("v1", "ConfigMap", "reports/settings"))?.data.version;

    it("changes it and destroys it with rights in its namespace", async () => {
      account.asAdministrator();
      await deploy(version("1"));
      await account.asTeam();

      const result = await deploy({ ...version("2"), refresh: true });
      assert.deepEqual([changed(result), await deployed()], [["update slipway/ConfigMap/reports/settings"], "2"]);
      await destroy(on("reports"));
      assert.equal(await deployed(), undefined);
    });

    it("stops where the namespace and its objects are others of the same names", async () => {
      account.asAdministrator();
      await deploy(version("1"));
      const { labels } = (await cluster.get("v1", "ConfigMap", "reports/settings")).metadata;
      // To an account that sees one namespace, this is all that another cluster would be.
      await cluster.kubectl(["delete", "namespace", "reports"]);
      await cluster.apply({
        ...settings("", { version: "theirs" }),
        metadata: { name: "settings", namespace: "reports", labels },
      });
      await cluster.kubectl(["label", "namespace", "reports", `${LEVEL}=baseline`]);
      await account.asTeam();

      // A refresh does not run the program, and gives the objects in the state the UIDs of these.
      const project = folderOf({ "Pulumi.yaml": stringify({ name: "teams", runtime: "nodejs" }) });
      const env = { ...cluster.env, PULUMI_FALLBACK_TO_STATE_SECRETS_MANAGER: "true" };
      const refresh = await run("pulumi", ["refresh", "--yes", "--skip-preview", "--stack", "reports"], {
        cwd: project,
        env,
      });
      assert.equal(refresh.code, 0, refresh.output);

      await assert.rejects(deploy(version("2")), /is not the cluster that this stack was deployed to/);
      await assert.rejects(destroy(on("reports")), /is not the cluster that this stack was deployed to/);
      assert.equal(await deployed(), "theirs");
    });
  });

  describe("two stacks in one namespace", () => {
    const team = (name, namespace) => {
      const crd = definitionOf("Widget", "size");
      crd.metadata.labels = { "deployed-by": name };
      const workloads = { [name]: manifests("common", settings(name), crd) };
      return on(name, { cluster: SANDBOX, namespaces: { common: namespace }, workloads });
    };
    let first;

    before(async () => {
      first = team("first", { labels: { owner: "first", tier: "gold" } });
      await deploy(first);
      await deploy(team("second", { podSecurity: "restricted", labels: { tier: "gold" } }));
    });

    it("do not report each other's labels and annotations as drift", async () => {
      assert.deepEqual(changed(await drift(first)), []);
    });

    it("report drift of their own labels, and repair it without removing anyone else's", async () => {
      await cluster.kubectl(["label", "namespace", "common", "--overwrite", "owner=edited", "by=hand"]);
      assert.deepEqual(changed(await drift(first)), ["update slipway/Namespace/common"]);

      await deploy({ ...first, refresh: true });
      const labels = await labelsOf("common");
      assert.deepEqual([labels.owner, labels[LEVEL], labels.by], ["first", "restricted", "hand"]);
    });

    it("may not lower a level or change a label that the other, or an administrator, has set", async () => {
      await cluster.apply({
        apiVersion: "v1",
        kind: "Namespace",
        metadata: { name: "locked", labels: { [LEVEL]: "restricted" } },
      });
      const common = { podSecurity: "baseline", labels: { owner: "first", tier: "tin" } };
      const { config } = team("first", common);
      config.namespaces.locked = { podSecurity: "privileged" };

      await assert.rejects(deploy(on("first", config)), ({ message }) => {
        assert.match(
          message,
          /namespaces\.common\.podSecurity: .*the stack teams\.second .*--overwrite pod-\S+=baseline`/,
        );
        assert.match(message, /namespaces\.common\.labels\.tier: .*the stack teams\.second .*--overwrite tier=tin`/);
        assert.match(message, /namespaces\.locked\.podSecurity: would lower .*--overwrite pod-\S+=privileged`/);
        return true;
      });
      const [{ tier, [LEVEL]: level }, locked] = [await labelsOf("common"), await labelsOf("locked")];
      assert.deepEqual([tier, level, locked[LEVEL]], ["gold", "restricted", "restricted"]);
    });
  });

  describe("a typo in the file of a deployed stack", () => {
    const annotations = { "kubectl.kubernetes.io/last-applied-configuration": `{"stringData":{"key":"${MARKER}"}}` };
    const secret = { apiVersion: "v1", kind: "Secret", metadata: { name: "exported" } };
    const exported = { ...secret, metadata: { name: "exported", annotations }, stringData: { key: MARKER } };
    const line = (key, ...objects) => `${key}: ${JSON.stringify(manifests("typos", ...objects))}`;
    const [web, db] = [line("web", exported), line("db", settings("db"))];
    const included = `config:\n  slipway:workloads:\n    ${line("more", settings("more"))}\n`;
    const stack = new TestStack(cluster, "typos", { "more.yaml": included });
    const INCLUDE = "slipway:include: more.yaml";
    const CLUSTER = `slipway:cluster: ${JSON.stringify(SANDBOX)}`;
    let head, first, deployed;

    /** The first of these lines is line 3 of the file. */
    const write = (...lines) => writeFileSync(stack.file, `${head}${lines.map((one) => `  ${one}\n`).join("")}`);
    const versions = async () =>
      [...(await cluster.list("v1", "ConfigMap", "typos")), ...(await cluster.list("v1", "Secret", "typos"))].map(
        ({ metadata }) => `${metadata.name} ${metadata.resourceVersion}`,
      );

    before(async () => {
      await stack.init();
      head = `encryptionsalt: ${parse(readFileSync(stack.file, "utf8")).encryptionsalt}\nconfig:\n`;
      write(CLUSTER, INCLUDE, "slipway:workloads:", `  ${web}`, `  ${db}`);
      first = await stack.up();
      deployed = await versions();
    });
    beforeEach(() => writeFileSync(join(stack.folder, "more.yaml"), included));

    const refused = async (...patterns) => {
      const output = await stack.refused(...patterns);
      assert.deepEqual(await versions(), deployed);
      return output;
    };

    it("shows an exported Secret's value in neither the differences nor the state", async () => {
      assert.match(first.output, /exported/);
      assert.equal((await cluster.secret("typos/exported")).key, MARKER);
      await stack.assertHidden(MARKER);
    });

    it("is refused if a workload has lost its indent, or a section its colon", async () => {
      write(CLUSTER, INCLUDE, "slipway:workloads:", `  ${web}`, db, "slipway.secrets: {}");
      await refused(/typos\.yaml:7:3: db: .*indent it/, /typos\.yaml:8:3: .*did you mean "slipway:secrets"/);
    });

    it("is refused if it would be deployed as a password, or show one", async () => {
      const misspelt = line("web", { ...secret, stringdata: { key: MARKER } });
      const secrets = "slipway:secrets: { db: { data: { password: generate } } }";
      const literal = line("db", settings("db", { password: "${secret.db.password}" }));
      write(CLUSTER, INCLUDE, secrets, "slipway:workloads:", `  ${misspelt}`, `  ${literal}`);
      const output = await refused(
        /typos\.yaml:5:\d+: secrets\.db\.data\.password: would be that word itself/,
        /typos\.yaml:7:\d+: .*did you mean "stringData"/,
        /typos\.yaml:8:\d+: .*write \$\{secrets\.db\.password\}/,
      );
      assert.ok(!output.includes(MARKER));
    });

    it("is refused if an included file has become empty", async () => {
      write(CLUSTER, INCLUDE, "slipway:workloads:", `  ${web}`, `  ${db}`);
      writeFileSync(join(stack.folder, "more.yaml"), "");
      await refused(/more\.yaml:1:1: is empty/);
    });

    it("is refused if a key has nothing under it, and something would be removed", async () => {
      write(CLUSTER, "slipway:include:", "slipway:workloads:");
      await refused(
        /typos\.yaml:4:3: include: has nothing under it, and `up` would remove .*`slipway:include: \[\]`/,
        /typos\.yaml:5:3: workloads: has nothing under it, and `up` would remove .*`slipway:workloads: \{\}`/,
      );
    });

    it("is refused by `check` if it is too large for Pulumi, which cannot start the program", async () => {
      write(CLUSTER, `slipway:vars: { text: ${"x".repeat(200_000)} }`);
      await refused(/argument list too long/);
      const { code, stderr } = await slipway(stack.folder, "check", stack.file);
      assert.equal(code, 1);
      assert.match(stderr, /typos\.yaml:2:1: config: is 196 KiB .*`slipway:include`/);
    });
  });

  describe("a fleet whose cluster's label is misspelt", () => {
    it("does not remove the app from that cluster", async () => {
      const app = { config: { "slipway:workloads": { till: manifests("till", settings("till")) } } };
      const folder = folderOf({ "app.yaml": stringify(app) });
      const up = (env) => {
        const apps = { till: { file: "app.yaml", selector: { env: "prod" } } };
        const fleet = { name: "tills", clusters: { eu: { labels: { env }, cluster: SANDBOX } }, apps };
        writeFileSync(join(folder, "fleet.yaml"), stringify(fleet));
        return slipway(folder, "fleet", "up", "fleet.yaml");
      };
      assert.equal((await up("prod")).code, 0);

      const { code, output } = await up("Prod");
      assert.match(output, /fleet\.yaml:5:7: .*`env: Prod`, but the app till selects `env: prod`.*would remove/);
      assert.deepEqual([code, (await cluster.get("v1", "ConfigMap", "till/till"))?.metadata.name], [1, "till"]);
    });
  });
});
