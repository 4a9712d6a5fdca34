import assert from "node:assert/strict";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { basename, delimiter, dirname, join } from "node:path";
import { create as tar } from "tar";
import { globSync } from "tinyglobby";
import { parse, parseAllDocuments, stringify } from "yaml";
import { ensureSops, ensureTestTools } from "../../cli/sandbox";
import { objectId, refOf } from "../../components/core/plan/names";
import { planFile } from "../../stacks/load";
import { render } from "../../cli/render";
import { testChart, valuesSeen } from "../support/chart";
import { run, useCluster } from "../support/cluster";
import { folderOf, stepsOf } from "../support/plan";
import { ROOT, SANDBOX, TestStack } from "../support/stack";
import { CRDS, examplesFolder } from "../support/upstream";

const NIFI_KINDS = ["clusters", "dataflows", "parametercontexts", "registryclients", "usergroups", "users"];
const ALL_CRDS = [
  ...CRDS.sources,
  CRDS.tofu,
  CRDS.helmRelease,
  "flux/crds/kustomize.toolkit.fluxcd.io_kustomizations.yaml",
  "argo-cd/crds/application-crd.yaml",
  "argo-cd/crds/applicationset-crd.yaml",
  "pulumi-kubernetes-operator/crds/pulumi.com_stacks.yaml",
  "secrets-store-csi-driver/crds/secrets-store.csi.x-k8s.io_secretproviderclasses.yaml",
  ...["certificates", "clusterissuers", "issuers"].map((kind) => `cert-manager/crds/cert-manager.io_${kind}.yaml`),
  ...NIFI_KINDS.map((kind) => `nifikop/crds/nifi.konpyutaika.com_nifi${kind}.yaml`),
  ...["auths", "connections", "staticsecrets"].map(
    (kind) => `vault-secrets-operator/crds/secrets.hashicorp.com_vault${kind}.yaml`,
  ),
];

const more = examplesFolder("stacks", "rendering and deploying");
const EXAMPLES = [
  ...globSync("Pulumi.*.yaml", { cwd: ROOT, absolute: true }).sort(),
  ...(more ? readdirSync(more).map((name) => join(more, name)) : []),
].filter((file) => parse(readFileSync(file, "utf8")).config["slipway:cluster"]?.type === "existing");

const idOf = (object) => objectId(refOf(object));
const listOf = (items) => JSON.stringify({ apiVersion: "v1", kind: "List", items });
const itemsOf = (json) => JSON.parse(json).items ?? [JSON.parse(json)];
const documentsOf = (text) => parseAllDocuments(text, { version: "1.1" }).map((document) => document.toJS());
const isChart = ({ kind }) => kind === "HelmRelease" || kind === "HelmRepository";

/** Without what the server and Pulumi add. `up` keys a revision with the values of secrets, which `render` lacks. */
function comparable({ metadata: { name, namespace, labels, annotations = {} }, ...body }) {
  const own = Object.entries(annotations).filter(
    ([key]) => !/^pulumi\.com\/|^slipway\/(urn|holds|stack-id)$|^deployment\.|account\.uid$/.test(key),
  );
  if (body.type === "kubernetes.io/service-account-token") delete body.data;
  const object = { ...body, status: undefined, metadata: { name, namespace, labels, ...Object.fromEntries(own) } };
  return JSON.parse(JSON.stringify(object).replace(/"[0-9a-f]{16}"/g, '"a revision"'));
}

function assertKept(stored, sent, where) {
  if (typeof sent !== "object" || sent === null) return assert.equal(stored, sent, where);
  assert.notEqual(stored, undefined, `${where} was pruned`);
  for (const [key, value] of Object.entries(sent)) assertKept(stored[key], value, `${where}.${key}`);
}

describe("render, against the real engine and API server", function () {
  const cluster = useCluster(this);
  const served = new Map();
  const server = createServer((request, response) => response.end(served.get(request.url)));
  let mirror, tools, sops;

  const slipway = async (cwd, args, env = {}) => {
    const options = { cwd, env: { ...cluster.env, ...env } };
    const result = await run(process.execPath, [join(ROOT, "dist/cli/main.js"), ...args], options);
    assert.equal(result.code, 0, result.output);
    return result;
  };

  /** Stands in for the repository of each chart of a plan. */
  async function serveCharts(plan) {
    const entries = {};
    for (const { name, version } of stepsOf(plan).flatMap(({ chart }) => chart ?? [])) {
      const folder = await testChart({ name, version });
      served.set(`/${name}.tgz`, await tar({ gzip: true, cwd: dirname(folder) }, [basename(folder)]).concat());
      entries[name] = [{ apiVersion: "v2", name, version, urls: [`${mirror.charts}/${name}.tgz`] }];
    }
    served.set("/index.yaml", stringify({ apiVersion: "v1", entries }));
  }

  /** Makes what a plan expects others to keep. */
  async function seed(plan) {
    const objects = new Map();
    for (const { type, object, keys = [] } of plan.units.flatMap((unit) => unit.expectations)) {
      if (type !== "present" || object.kind === "CustomResourceDefinition") continue;
      const { apiVersion, kind, ...metadata } = object;
      const data = {
        ...objects.get(objectId(object))?.data,
        ...Object.fromEntries(keys.map((key) => [key, "c2VlZA=="])),
      };
      const spec = { url: "https://git.example.com/seed.git", interval: "1h" };
      const Terraform = { spec: { terraformVersion: "1.10.5", module: { source: "a/b/c" } } };
      const body = { Secret: { data }, ConfigMap: { data }, GitRepository: { spec }, Terraform }[kind];
      objects.set(objectId(object), { apiVersion, kind, metadata, ...body });
    }
    const hasRun = [...objects.values()].some(({ kind }) => kind === "Terraform");
    if (hasRun) await cluster.installCrds(CRDS.kuptan);
    if (objects.size > 0) await cluster.apply(...objects.values());
    return { hasUpstreamCrd: hasRun };
  }

  /** Builds each kustomization, and has the server take every object with no field lost. Gives their kinds. */
  async function assertAccepted(...folders) {
    const dirs = folders.flatMap((cwd) => globSync("**/kustomization.yaml", { cwd, absolute: true })).map(dirname);
    const texts = new Set();
    for (const dir of dirs) {
      const built = await run(tools.kustomize, ["build", dir]);
      assert.equal(built.code, 0, built.output);
      for (const object of documentsOf(built.stdout)) texts.add(JSON.stringify(object));
    }
    const objects = [...texts].map((text) => JSON.parse(text));
    // Flux decrypts these first.
    for (const object of objects.filter((one) => !one.sops)) {
      const { apiVersion, kind, metadata } = object;
      if (metadata.namespace)
        await cluster.api("POST", "/api/v1/namespaces", { metadata: { name: metadata.namespace } });
      const path = await cluster.pathOf(apiVersion, kind, metadata.namespace);
      const query = "?dryRun=All&fieldValidation=Strict";
      const live = await cluster.api("GET", `${path}/${metadata.name}`);
      const again = { ...object, metadata: { ...metadata, resourceVersion: live?.metadata.resourceVersion } };
      const stored = await (live
        ? cluster.api("PUT", `${path}/${metadata.name}${query}`, again)
        : cluster.api("POST", path + query, object));
      assertKept(stored, object, idOf(object));
    }
    return new Set(objects.map(({ kind }) => kind));
  }

  before(async function () {
    this.timeout(30 * 60_000);
    [tools, sops] = [await ensureTestTools(), await ensureSops()];
    await cluster.installCrds(...ALL_CRDS);
    await once(server.listen(0, "127.0.0.1"), "listening");
    mirror = { charts: `http://127.0.0.1:${server.address().port}` };
  });
  after(() => server.close());

  it("writes stacks and fleets that kustomize builds and the real CRDs keep whole", async () => {
    const workloads = {
      ca: { type: "issuer", ca: {} },
      network: { type: "terraform", module: { source: "oci://r.example.com/network:1.0.0" } },
      web: { type: "helm", chart: "oci://r.example.com/web", version: "1.0.0", values: { text: "{{ .Name }}" } },
      own: { type: "helm", chart: "./chart", dependsOn: ["web"] },
    };
    const secret = { type: "helm", chart: "./chart", values: { "a.b": "${secrets.db.a}", c: ["x${secrets.db.a}"] } };
    const operators = { "terraform-operator": { install: true, method: "kustomize", values: { nameSuffix: "-x" } } };
    const member = (wave, labels) => ({ wave, labels, cluster: { type: "existing", context: "any" } });
    const folder = folderOf({
      ".git/HEAD": "",
      "chart/Chart.yaml": "",
      "app.yaml": stringify({ config: { "slipway:workloads": workloads } }),
      "argocd.yaml": stringify({
        config: { "slipway:include": "app.yaml", "slipway:cluster": SANDBOX, "slipway:operators": operators },
      }),
      "flux.yaml": stringify({
        config: {
          "slipway:include": "argocd.yaml",
          "slipway:cluster": { wait: true },
          "slipway:secrets": { db: { data: { a: "b" } } },
          "slipway:workloads": { secret },
        },
      }),
      "fleet.yaml": stringify({
        name: "data",
        clusters: { a: member(1, { app: "all" }), b: member(2, {}) },
        apps: { all: { file: "app.yaml", selector: { app: "all" } } },
      }),
    });
    const kindsOf = async (out, ...args) => {
      await slipway(folder, [...args, "--out", out]);
      return assertAccepted(join(folder, out));
    };
    const assertHas = (kinds, ...wanted) =>
      assert.deepEqual(
        wanted.filter((kind) => !kinds.has(kind)),
        [],
      );
    assertHas(
      await kindsOf("flux", "render", "flux.yaml"),
      "Kustomization",
      "HelmRelease",
      "HelmRepository",
      "Deployment",
    );
    assertHas(await kindsOf("argocd", "render", "argocd.yaml", "--for", "argocd"), "Application", "Deployment");
    for (const [tool, kind] of Object.entries({
      flux: "Kustomization",
      argocd: "ApplicationSet",
      "pulumi-operator": "Stack",
    }))
      assertHas(await kindsOf(`fleet/${tool}`, "fleet", "render", "fleet.yaml", "--for", tool), kind);

    const built = documentsOf((await run(tools.kustomize, ["build", join(folder, "argocd")])).stdout);
    const unordered = built.filter(({ metadata }) => !metadata.annotations?.["argocd.argoproj.io/sync-wave"]);
    assert.deepEqual(unordered.map(idOf), []);
  });

  it("deploys operators.flux.sync, whose key opens a `secure:` value that --sops encrypted", async () => {
    const ageKey = (await run(sops.ageKeygen, [])).stdout;
    const sync = { repository: "git@github.com:acme/platform.git", path: "./out", ageKey: "${secrets.keys.age}" };
    const stack = new TestStack(cluster, "sync", { ".git/HEAD": "" }).configure({
      mirror,
      operators: { flux: { namespace: "gitops", sync: { ...sync, sshKey: "${secrets.keys.ssh}" } } },
      secrets: {
        keys: { data: { age: ageKey, ssh: "ssh-marker" } },
        db: { namespaces: ["shop"], data: { user: "app" } },
      },
    });
    await stack.pulumi("config", "set", "--secret", "--path", "slipway:secrets.db.data.password", "secure-marker");
    await serveCharts(planFile(stack.file));
    await stack.up();
    await stack.assertNothingPruned();
    assert.equal((await valuesSeen(cluster, "gitops/flux")).kustomizeController.create, undefined);

    const env = {
      PATH: dirname(sops.sops) + delimiter + cluster.env.PATH,
      SOPS_AGE_RECIPIENTS: /age1\w+/.exec(ageKey)[0],
    };
    const { output } = await slipway(stack.folder, ["render", "--stack", "sync", "--out", "out", "--sops"], env);
    const layer = join(stack.folder, "out/secret.db.0");
    const built = await run(tools.kustomize, ["build", layer]);
    assert.doesNotMatch(output + built.stdout, new RegExp(`secure-marker|${btoa("secure-marke")}`));

    // What kustomize-controller does with the folder: its patches first, and then the key that they name.
    const { spec } = await cluster.get("kustomize.toolkit.fluxcd.io/v1", "Kustomization", "gitops/flux-system");
    const top = await run(tools.kustomize, ["build", join(stack.folder, spec.path)]);
    const overlay = {
      "all.yaml": top.stdout,
      "kustomization.yaml": stringify({ resources: ["all.yaml"], patches: spec.patches }),
    };
    const child = documentsOf((await run(tools.kustomize, ["build", folderOf(overlay)])).stdout).at(-1);
    assert.equal(child.spec.path, "./out/secret.db.0");
    const keys = await cluster.secret(`${child.metadata.namespace}/${child.spec.decryption.secretRef.name}`);
    const opened = await run(sops.sops, ["decrypt", join(layer, "secret_shop_db.yaml")], {
      env: { SOPS_AGE_KEY: keys["identity.agekey"] },
    });
    assert.deepEqual(parse(opened.stdout).data, (await cluster.get("v1", "Secret", "shop/db")).data);
    await stack.destroy();
  });

  for (const file of EXAMPLES) {
    it(`gives the objects that \`up\` leaves, for ${basename(file)}`, async () => {
      const name = basename(file, ".yaml").replace("Pulumi.", "");
      const stack = new TestStack(cluster, name).configure({
        include: [file],
        cluster: { ...SANDBOX, kubeconfig: cluster.sandbox.kubeconfig },
        mirror,
      });
      const plan = planFile(stack.file);
      const [{ hasUpstreamCrd }] = await Promise.all([seed(plan), serveCharts(plan)]);
      await stack.up();

      const { objects, notes, standIns } = render(plan);
      assert.deepEqual(standIns, []);
      // As its note says, Slipway's own CRD gives way to upstream's.
      const givesWay = ({ metadata }) => hasUpstreamCrd && notes.join().includes(` ${metadata.name} is Slipway's own`);
      const rendered = objects.filter((object) => !isChart(object) && !givesWay(object));
      // As the server would store them, with its defaults.
      const stored = await cluster.kubectl(["replace", "--dry-run=server", "-o", "json", "-f", "-"], listOf(rendered));
      const live = await cluster.kubectl(["get", "-o", "json", "-f", "-"], listOf(rendered));
      const replaced = stored.split(/^(?=\{)/m).flatMap(itemsOf);
      assert.deepEqual(replaced.map(comparable), itemsOf(live).map(comparable));

      const leftOut = notes.flatMap((note) => /^Secret \S+\/(\S+) is left out/.exec(note)?.[1] ?? []);
      const labelled = rendered.filter(({ metadata }) => metadata.labels?.["slipway/stack"]);
      assert.deepEqual(
        (await cluster.leftovers()).map((one) => one.replace(/^(\w+)[^/]*/, "$1")).sort(),
        [
          ...labelled.map(({ kind, metadata }) => `${kind.toLowerCase()}/${metadata.name}`),
          ...leftOut.map((secret) => `secret/${secret}`),
        ].sort(),
      );

      if (stepsOf(plan).some((step) => step.protect)) await stack.pulumi("state", "unprotect", "--all", "--yes");
      await stack.destroy();
    });
  }
});
