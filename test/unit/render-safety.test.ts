// What Flux and Argo CD would do with a rendered folder on the second day.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join, posix } from "node:path";
import fc from "fast-check";
import { globSync } from "tinyglobby";
import { parse, stringify } from "yaml";
import { renderFleet } from "../../cli/commands/fleet/render";
import { render } from "../../cli/render";
import { survivesSet } from "../../cli/render/helm-release";
import { stackFiles } from "../../cli/render/layout";
import { Notes } from "../../cli/render/notes";
import { writeFolder } from "../../cli/render/write";
import { ensureTestTools } from "../../cli/sandbox";
import { readFleet } from "../../stacks/fleet/file";
import { errorsOf, folderOf, planOf } from "../support/plan";

const CHART = { type: "helm", chart: "oci://r.example.com/web", version: "1.0.0" };
const RUN = { type: "terraform", namespace: "infra", module: { source: "oci://r.example.com/m:1.0.0" } };
const manifests = (...objects) => ({ type: "manifests", yaml: objects.map((one) => stringify(one)).join("---\n") });
const map = (name, annotations?) => ({ apiVersion: "v1", kind: "ConfigMap", metadata: { name, annotations } });

function renderInto(out, config, tool = "flux") {
  const notes = new Notes();
  writeFolder(out, stackFiles(planOf(config), { tool, out }, "out", notes), { owner: "test.unit" });
  return notes.remarks.notes.join("\n");
}

const read = (out, path) => parse(readFileSync(join(out, path), "utf8"));

/** What Flux applies from a folder, as `Kind/name`. Each Kustomization must find what it depends on. */
function applied(out, top = ".") {
  const objectsIn = (folder) =>
    read(out, `${folder}/kustomization.yaml`).resources.map((file) => read(out, `${folder}/${file}`));
  const kustomizations = objectsIn(top);
  const names = kustomizations.map(({ metadata }) => metadata.name);
  for (const { name } of kustomizations.flatMap(({ spec }) => spec.dependsOn ?? []))
    assert.ok(names.includes(name), name);
  return kustomizations
    .flatMap(({ spec }) => objectsIn(posix.join(top, posix.basename(spec.path))))
    .map(({ kind, metadata }) => `${kind}/${metadata.name}`)
    .sort();
}

function objectsOf(config, options = {}, files?) {
  const { objects, notes } = render(planOf(config, files), options);
  return {
    notes: notes.join("\n"),
    find: (kind, name) => objects.find((one) => one.kind === kind && (!name || one.metadata.name === name)),
  };
}

describe("rendering into a folder that Flux applies already", () => {
  const config = { workloads: { web: manifests(map("web")) } };
  const BOOTSTRAP = {
    "flux-system/kustomization.yaml":
      "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\nresources: [gotk-sync.yaml]\n",
    "flux-system/gotk-sync.yaml": stringify(map("flux-itself")),
  };

  it("keeps Flux itself applied, as the real kustomize shows, and does so again", async function () {
    this.timeout(10 * 60_000);
    const { kustomize } = await ensureTestTools();
    const out = folderOf({ ...BOOTSTRAP, "notes.yaml": "todo: []", ".sops.yaml": "" });
    for (let round = 0; round < 2; round++) {
      renderInto(out, config);
      assert.match(
        execFileSync(kustomize, ["build", out], { encoding: "utf8" }),
        /name: flux-itself[^]*manifests.web.web.0/,
      );
    }
  });

  it("refuses to hide other manifests, and writes nothing", () => {
    const out = folderOf({ ...BOOTSTRAP, "apps/shop.yml": stringify(map("shop")) });
    assert.match(
      errorsOf(() => renderInto(out, config)).join(),
      /^\S+apps\/shop.yml: would no longer be applied.*new folder/,
    );
    assert.equal(globSync("**", { cwd: out }).length, 3);
  });

  it("does not mind a manifest that came after its own kustomization", () => {
    const out = folderOf();
    renderInto(out, config);
    writeFileSync(join(out, "draft.yaml"), stringify(map("draft")));
    renderInto(out, config);
    assert.deepEqual(applied(out), ["ConfigMap/web", "Namespace/web"]);
  });
});

describe("removing a workload from a folder for Flux", () => {
  const stays = { web: manifests(map("web")) };
  const before = { workloads: { ...stays, net: RUN } };
  const after = { workloads: stays };
  const git = (cwd, ...args) =>
    execFileSync("git", ["-c", "user.name=a", "-c", "user.email=a@example.com", ...args], { cwd, stdio: "pipe" });

  /** The render at which each object goes. */
  function roundsOf(first, second) {
    const out = folderOf();
    renderInto(out, first);
    const gone = {};
    for (let round = 1, last = applied(out); round < 9; round++) {
      const notes = renderInto(out, second);
      const now = applied(out);
      for (const object of last.filter((one) => !now.includes(one))) gone[object] = round;
      last = now;
      if (!/stay for now/.test(notes)) break;
    }
    const fresh = folderOf();
    renderInto(fresh, second);
    const contents = (cwd) =>
      globSync("**", { cwd })
        .sort()
        .map((path) => [path, read(cwd, path)]);
    assert.deepEqual(contents(out), contents(fresh));
    return gone;
  }

  it("removes a run before its account, its source and its operator, and ends as a fresh render does", () => {
    const gone = roundsOf(before, after);
    assert.equal(gone["Terraform/net"], 1);
    for (const kind of ["ServiceAccount", "OCIRepository", "HelmRelease"]) {
      const rounds = Object.entries(gone).flatMap(([object, round]) => (object.startsWith(`${kind}/`) ? round : []));
      assert.ok(rounds.length > 0 && rounds.every((round) => round > 1), `${kind}: ${JSON.stringify(gone)}`);
    }
  });

  it("keeps what a run needs in a stage that stays", () => {
    const other = { ...RUN, namespace: "other" };
    const gone = roundsOf({ workloads: { net: RUN, other } }, { workloads: { other } });
    assert.deepEqual([gone["Terraform/net"], Math.max(...Object.values(gone)) > 1], [1, true]);
  });

  it("removes at once what has no finalizer to wait for", () => {
    const pod = { apiVersion: "v1", kind: "Service", metadata: { name: "old" } };
    const gone = roundsOf({ workloads: { ...stays, old: manifests(map("old"), pod), chart: CHART } }, after);
    assert.deepEqual([...new Set(Object.values(gone))], [1]);
  });

  it("says when an object would move to another Kustomization, or be left behind", () => {
    const notesAfter = (first, second) => {
      const out = folderOf();
      renderInto(out, { workloads: first });
      return renderInto(out, { workloads: second });
    };
    const one = { ...manifests(map("kept")), namespace: "shop" };
    assert.match(notesAfter({ one }, { two: one }), /^ConfigMap shop\/kept moves to another.*`renamedFrom`.$/);
    assert.equal(notesAfter({ one }, { two: { ...one, renamedFrom: "one" } }), "");
    assert.match(notesAfter({ one: { ...one, protect: true } }, stays), /^ConfigMap shop\/kept is protected.*false`.$/);
  });

  it("goes one step for each commit, however often it is rendered", () => {
    const root = folderOf();
    const out = join(root, "clusters", "staging");
    const commit = () => (git(root, "add", "."), git(root, "commit", "-m", "render"));
    git(root, "init");
    renderInto(out, before);
    commit();
    assert.match(renderInto(out, after), /removal of Terraform infra\/net may need them. Commit this/);
    const first = applied(out);
    renderInto(out, after);
    assert.deepEqual(applied(out), first);
    commit();
    renderInto(out, after);
    assert.ok(applied(out).length < first.length);
  });

  it("holds back the same in a fleet's cluster and in its hub", () => {
    const fleet = {
      name: "data",
      clusters: { eu: { cluster: { type: "existing", context: "eu" } } },
      apps: { app: { file: "app.yaml" } },
    };
    const root = folderOf({ "fleet.yaml": stringify(fleet) });
    const out = join(root, "out");
    for (const { workloads } of [before, after]) {
      writeFileSync(join(root, "app.yaml"), stringify({ config: { "slipway:workloads": workloads } }));
      const { files } = renderFleet(readFleet(join(root, "fleet.yaml")), { tool: "flux", out, repository: {} });
      writeFolder(out, files, { owner: "the fleet data" });
    }
    const objects = applied(out, "clusters/eu");
    assert.deepEqual(
      ["Terraform/net", "HelmRelease/tofu-controller"].map((one) => objects.includes(one)),
      [false, true],
    );
    assert.deepEqual(read(out, "hub/eu/kustomization.yaml"), read(out, "clusters/eu/kustomization.yaml"));
  });
});

describe("a folder for Flux", () => {
  it("has an edited Job, Pod or immutable ConfigMap made again, but nothing that is protected or can be edited", () => {
    const [job, pod] = [
      ["batch/v1", "Job"],
      ["v1", "Pod"],
    ].map(([apiVersion, kind]) => ({ apiVersion, kind, metadata: { name: "a" } }));
    const forced = (protect) => {
      const workloads = {
        web: { ...manifests(job, pod, map("plain"), { ...map("fixed"), immutable: true }), protect },
      };
      const { objects } = render(planOf({ workloads }), { out: "out" });
      return objects.filter(
        ({ metadata }) => metadata.annotations?.["kustomize.toolkit.fluxcd.io/force"] === "enabled",
      );
    };
    assert.deepEqual(
      forced(false)
        .map(({ kind, metadata }) => `${kind}/${metadata.name}`)
        .sort(),
      ["ConfigMap/fixed", "Job/a", "Pod/a"],
    );
    assert.deepEqual(forced(true), []);
  });

  it("retries a failed release, and uninstalls between the tries only if it is atomic", () => {
    const { find } = objectsOf({ workloads: { plain: CHART, atomic: { ...CHART, atomic: true } } });
    for (const action of ["install", "upgrade"]) {
      const [plain, atomic] = ["plain", "atomic"].map((name) => find("HelmRelease", name).spec[action]);
      assert.deepEqual([plain.strategy, plain.remediation], [{ name: "RetryOnFailure" }, undefined]);
      assert.deepEqual([atomic.strategy, atomic.remediation.retries], [undefined, 3]);
    }
  });

  it("passes a secret that `--set` would alter in a values file, and warns of one that it cannot see", () => {
    const secrets = { db: { data: { plain: "abc", comma: "a,b", digits: "0123", made: { generate: {} } } } };
    const valuesFrom = (...keys) => {
      const values = { auth: Object.fromEntries(keys.map((key) => [key, `\${secrets.db.${key}}`])) };
      const { find, notes } = objectsOf({ secrets, workloads: { web: { ...CHART, values } } });
      const from = find("HelmRelease").spec.valuesFrom.map(({ name, targetPath }) => targetPath ?? name);
      return [from, /Flux alters/.test(notes)];
    };
    assert.deepEqual(valuesFrom("plain", "comma", "digits"), [["auth.plain", "web-secret-values"], false]);
    assert.deepEqual(valuesFrom("made"), [["auth.made"], true]);
  });

  it("passes by `targetPath` only what the real Helm's `--set` leaves as it is", async function () {
    this.timeout(10 * 60_000);
    const { helm } = await ensureTestTools();
    const pieces = [..."a1,\\{}[]=.'\" -+\n", "true", "NULL", "é"];
    const text = fc.array(fc.constantFrom(...pieces), { minLength: 1, maxLength: 4 }).map((parts) => parts.join(""));
    const texts = fc.sample(text, { seed: 14, numRuns: 600 }).filter(survivesSet);
    const chart = folderOf({
      "Chart.yaml": "{ apiVersion: v2, name: a, version: 1.0.0 }",
      "templates/a.yaml": "values: {{ toJson .Values }}",
    });
    const sets = texts.flatMap((one, index) => ["--set", `k${index}=${one}`]);
    const { values } = parse(execFileSync(helm, ["template", chart, ...sets], { encoding: "utf8" }));
    assert.ok(texts.length > 200);
    assert.deepEqual(
      texts.map((_, index) => values[`k${index}`]),
      texts,
    );
  });

  it("grows in line with the namespaces that share a secret, and keeps their order", () => {
    const filesFor = (count) => {
      const web = { ...CHART, values: { password: "${secrets.db.a}" } };
      const workloads = Object.fromEntries(Array.from({ length: count }, (_, index) => [`w${100 + index}`, web]));
      return stackFiles(
        planOf({ secrets: { db: { data: { a: "b" } } }, workloads }),
        { tool: "flux", out: folderOf() },
        "out",
        new Notes(),
      );
    };
    const size = (count) => [...filesFor(count).values()].join("").length;
    assert.ok(size(80) <= 4 * size(20));
    const after = (key) =>
      parse([...filesFor(20)].find(([path]) => path.endsWith(`.${key}.yaml`))[1]).spec.dependsOn.map(
        ({ name }) => name,
      );
    assert.ok(after("helm.w100.w100.0").includes("test.unit.secret.db.0"));
    assert.ok(after("secret.db.0").includes("test.unit.namespace.w100.pre1"));
  });
});

describe("objects for Argo CD", () => {
  const [WAVE, OPTIONS] = ["argocd.argoproj.io/sync-wave", "argocd.argoproj.io/sync-options"];
  const forArgo = (config, options = {}, files?) => {
    const { find, notes } = objectsOf(config, { tool: "argocd", ...options }, files);
    return { find, notes, marks: (...id) => find(...id).metadata.annotations };
  };

  it("keep the user's sync options, though not against `protect`", () => {
    const own = map("own", { [OPTIONS]: "Prune=confirm, ServerSideApply=false,Validate=false" });
    const optionsWith = (protect) =>
      forArgo({ workloads: { web: { ...manifests(own), protect } } }).marks("ConfigMap")[OPTIONS];
    assert.equal(optionsWith(false), "ServerSideApply=false,Prune=confirm,Validate=false");
    assert.equal(optionsWith(true), "ServerSideApply=false,Prune=false,Validate=false,Delete=false");
  });

  it("keep the user's waves, with what depends on them later still, and never before what they need", () => {
    const web = manifests(map("late", { [WAVE]: "7" }), map("plain"), map("early", { [WAVE]: "-5" }));
    const { marks, notes } = forArgo({ workloads: { web, next: { ...manifests(map("next")), dependsOn: ["web"] } } });
    const waves = ["early", "plain", "late", "next"].map((name) => marks("ConfigMap", name)[WAVE]);
    assert.deepEqual([marks("Namespace", "web")[WAVE], ...waves], ["0", "1", "2", "7", "8"]);
    assert.match(notes, /^ConfigMap web\/early is in wave 1, not -5/);
  });

  it("put a volume claim in the wave of the pod or chart that mounts it", () => {
    const claim = (name) => ({ apiVersion: "v1", kind: "PersistentVolumeClaim", metadata: { name } });
    const volumes = [{ name: "a", persistentVolumeClaim: { claimName: "for-pod" } }];
    const later = { namespace: "data", dependsOn: ["data"] };
    const { marks } = forArgo({
      workloads: {
        data: manifests(claim("for-pod"), claim("for-chart"), claim("unused")),
        pod: { ...manifests({ apiVersion: "v1", kind: "Pod", metadata: { name: "a" }, spec: { volumes } }), ...later },
        chart: { ...CHART, ...later, values: { persistence: { existingClaim: "for-chart" } } },
      },
    });
    const waves = ["for-pod", "for-chart", "unused"].map((name) => marks("PersistentVolumeClaim", name)[WAVE]);
    assert.deepEqual(waves, [marks("Pod")[WAVE], marks("Application")[WAVE], "1"]);
  });

  it("take a local chart from `slipway:repository`, unless a flag says otherwise", () => {
    const url = "https://git.example.com/platform.git";
    const files = { "app/Chart.yaml": "{ apiVersion: v2, name: app, version: 1.0.0 }" };
    const source = (own, repository?) => {
      const config = { repository: own, workloads: { web: { type: "helm", chart: "./app" } } };
      const { repoURL, targetRevision } = forArgo(config, { repository }, files).find("Application").spec.source;
      return `${repoURL}#${targetRevision}`;
    };
    assert.equal(source({ url, branch: "stable" }), `${url}#stable`);
    assert.equal(source({ url, tag: "v1" }), `${url}#v1`);
    assert.equal(source({ url, tag: "v1" }, { branch: "next" }), `${url}#next`);
    assert.equal(source({ url, tag: "v1" }, { url: `${url}2` }), `${url}2#main`);
    assert.doesNotMatch(source({ url: "https://me:marker@git.example.com/a.git" }), /marker/);
  });
});

describe("a stand-in", () => {
  it("is valid in a field that takes a range, an address, a number or a quantity", () => {
    const value = "${configMaps.facts.a}";
    const spec = {
      cidr: value,
      ipBlock: { cidr: `${value}/32` },
      loadBalancerIP: value,
      replicas: value,
      cpu: value,
      name: value,
    };
    const thing = {
      apiVersion: "example.com/v1",
      kind: "Thing",
      metadata: { name: "a", labels: { port: value } },
      spec,
    };
    const { find, notes } = objectsOf({ workloads: { web: manifests(thing) } });
    assert.deepEqual(find("Thing").spec, {
      cidr: "192.0.2.0/24",
      ipBlock: { cidr: "192.0.2.1/32" },
      loadBalancerIP: "192.0.2.1",
      replicas: 1,
      cpu: "1",
      name: "unknown-facts-a",
    });
    assert.equal(find("Thing").metadata.labels.port, "unknown-facts-a");
    assert.match(notes, /"192.0.2.0\/24" stands in/);
  });
});
