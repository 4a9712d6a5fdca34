import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { copyFileSync, existsSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import fc from "fast-check";
import { globSync } from "tinyglobby";
import { parse, stringify } from "yaml";
import { ensureSops } from "../../cli/sandbox";
import { render } from "../../cli/render";
import { fileOf } from "../../cli/render/files";
import { safeName } from "../../cli/render/layers";
import { stackFiles } from "../../cli/render/layout";
import { Notes } from "../../cli/render/notes";
import { toCel } from "../../cli/render/readiness";
import { writeFolder } from "../../cli/render/write";
import { assertRefused, CLUSTER, errorsOf, folderOf, objectOf, planOf, precedes } from "../support/plan";

const RUN = { type: "terraform", namespace: "infra", module: { source: "oci://r.example.com/m:1.0.0" } };
const CHART = { type: "helm", chart: "oci://r.example.com/web", version: "1.0.0" };
const PRUNE = "kustomize.toolkit.fluxcd.io/prune";

function folder(config, tool = "flux") {
  const notes = new Notes();
  const files = stackFiles(planOf(config), { tool, out: "out" }, "out", notes);
  const objects = [...files.values()].map((text) => parse(text)).filter((object) => object.metadata);
  const find = (kind, name) => objects.find((one) => one.kind === kind && one.metadata.name === name);
  return { files, find, layer: (key) => find("Kustomization", `test.unit.${key}`).spec, ...notes.remarks };
}

const contentOf = (dir) =>
  Object.fromEntries(globSync("**", { cwd: dir }).map((path) => [path, readFileSync(join(dir, path), "utf8")]));
const stackFile = (config) =>
  stringify({
    config: Object.fromEntries(
      Object.entries({ cluster: CLUSTER, ...config }).map(([key, one]) => [`slipway:${key}`, one]),
    ),
  });
const slipway = (cwd, args, env = {}) =>
  spawnSync(process.execPath, [join(__dirname, "../../dist/cli/main.js"), ...args], { cwd, env, encoding: "utf8" });

describe("render for Flux", () => {
  const workloads = { first: RUN, second: { ...RUN, dependsOn: ["first"], wait: false, protect: true } };
  const layerOf = ({ files }, name) =>
    dirname([...files.keys()].find((path) => path.endsWith(`/terraform.infra.contrib.fluxcd.io_infra_${name}.yaml`)));

  it("orders by dependsOn, waits as `up` does, and not at all with `wait: false`", () => {
    const out = folder({ workloads });
    const follows = (key, other) =>
      (out.layer(key).dependsOn ?? [])
        .map(({ name }) => name.slice(10))
        .some((one) => one === other || follows(one, other));
    const [first, second] = [layerOf(out, "first"), layerOf(out, "second")];
    assert.deepEqual([follows(second, first), follows(first, second)], [true, false]);
    assert.ok(follows(first, "operator.tofu-controller.1"));
    assert.deepEqual(
      out.layer(first).healthChecks.map(({ name }) => name),
      ["first"],
    );
    assert.equal(out.layer(first).healthCheckExprs[0].current, toCel("condition=Ready"));
    assert.equal(out.layer("operator.tofu-controller.1").healthChecks[0].kind, "HelmRelease");
    assert.deepEqual([out.layer(second).healthChecks, out.layer(second).wait], [undefined, undefined]);
  });

  it("turns each form of readiness into CEL", () => {
    assert.match(toCel("condition=Ready"), /exists\(c, c.type == "Ready" && c.status == "True"\)$/);
    assert.equal(toCel("jsonpath={.status.a}=Done"), 'has(status.a) && string(status.a) == "Done"');
    assert.equal(toCel("jsonpath={.status.id}"), 'has(status.id) && string(status.id) != ""');
    assert.equal(toCel("jsonpath={.status.a[0]}"), undefined);
  });

  it("keeps an object in its folder when others come, as Flux would delete one that moved", () => {
    const secrets = { a: { data: { b: "c" } } };
    const more = { first: { ...RUN, dependsOn: ["web"], variables: { a: "x${secrets.a.b}" } }, web: CHART };
    assert.equal(layerOf(folder({ secrets, workloads: more }), "first"), layerOf(folder({ workloads }), "first"));
  });

  it("never prunes namespaces, CRDs or what is protected", () => {
    const operators = { "terraform-operator": { install: true, method: "manifests" } };
    const { find } = folder({ workloads, operators });
    const crd = find("CustomResourceDefinition", "terraforms.run.terraform-operator.io");
    const all = [find("Namespace", "infra"), crd, find("Terraform", "second"), find("Terraform", "first")];
    assert.deepEqual(
      all.map(({ metadata }) => metadata.annotations?.[PRUNE]),
      ["disabled", "disabled", "disabled", undefined],
    );
    assert.equal(crd.metadata.annotations["kustomize.toolkit.fluxcd.io/ssa"], "IfNotPresent");
    assert.match(
      find("HelmRelease", "tofu-controller").spec.postRenderers[0].kustomize.patches[0].patch,
      /policy: keep/,
    );
  });

  it("leaves out its own release of Flux, which would remove the controllers that apply it", () => {
    const { find, notes } = folder({ workloads });
    assert.equal(find("HelmRelease", "flux"), undefined);
    assert.match(notes.join(), /Flux itself is left out/);
  });

  it("turns a chart's CRDs on without losing the values beside the switch", () => {
    const { find } = folder({ operators: { "cert-manager": { install: true, values: { crds: { keep: true } } } } });
    assert.deepEqual(find("HelmRelease", "cert-manager").spec.values.crds, { enabled: true, keep: true });
  });

  it("passes secrets as valuesFrom, and a list that holds one as a whole", () => {
    const values = { a: { "b.c": "${secrets.db.a}", d: 1 }, list: ["x", "${secrets.db.a}"], "e f": "${secrets.db.a}" };
    const { find, notes } = folder({ secrets: { db: { data: { a: "b" } } }, workloads: { web: { ...CHART, values } } });
    const { spec } = find("HelmRelease", "web");
    assert.deepEqual(spec.values, { a: { d: 1 } });
    assert.deepEqual(spec.valuesFrom, [
      { kind: "Secret", name: "db", valuesKey: "a", targetPath: "a.b\\.c" },
      { kind: "Secret", name: "web-values", valuesKey: "values.yaml" },
    ]);
    assert.match(notes.join(), /web\/web-values is left out.*values.yaml/);
  });

  it("gives different things valid names and files of their own", () => {
    const text = fc.stringMatching(/^[aA1._:-]{1,3}(x{260})?$/);
    const file = (name) => fileOf({ apiVersion: "v1", kind: "Role", metadata: { name } }).toLowerCase();
    const property = fc.property(text, text, (a, b) => {
      assert.match(safeName("p", a), /^(?=.{1,63}$)[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$/);
      assert.match(file(a), /^[-\w.]{1,200}$/);
      assert.deepEqual([safeName("p", a) === safeName("p", b), file(a) === file(b)], [a === b, a === b]);
    });
    fc.assert(property, { seed: 1, numRuns: 500 });
  });
});

describe("render for Argo CD", () => {
  it("orders by sync waves, and keeps namespaces and what is protected", () => {
    const { find } = folder({ workloads: { a: RUN, b: { ...RUN, dependsOn: ["a"], protect: true } } }, "argocd");
    const chart = find("Application", "test.unit.chart.flux-system.tofu-controller");
    const marks = [find("Namespace", "flux-system"), chart, find("Terraform", "a"), find("Terraform", "b")].map(
      ({ metadata }) => metadata.annotations,
    );
    const waves = marks.map((one) => Number(one["argocd.argoproj.io/sync-wave"]));
    assert.deepEqual(
      waves,
      [...new Set(waves)].sort((a, b) => a - b),
    );
    const options = marks.map((one) => one["argocd.argoproj.io/sync-options"]);
    assert.deepEqual(
      options.map((one) => one.includes("Prune=false,Delete=false")),
      [true, false, false, true],
    );
    assert.match(options[2], /SkipDryRunOnMissingResource=true/);
  });

  it("refuses a secret in Helm values at its line, and writes nothing", () => {
    const workloads = { web: { ...CHART, values: { a: "x${secrets.db.a}" } } };
    const dir = folderOf({ "s.yaml": stackFile({ secrets: { db: { data: { a: "b" } } }, workloads }) });
    const { status, stderr } = slipway(dir, ["render", "s.yaml", "--for", "argocd", "--out", "out"]);
    assert.match(stderr, /^s.yaml:15:\d+: workloads.web.values.a: would put a secret in clear.*--for flux\n$/);
    assert.deepEqual([status, existsSync(join(dir, "out"))], [1, false]);
  });
});

describe("render --out", () => {
  const write = (dir, paths, owner = "a") =>
    writeFolder(dir, new Map(paths.map((path) => [path, "a: 1\n"])), { owner });

  it("removes only what it wrote, and not a copy or another stack's file", () => {
    const dir = folderOf({ "mine.yaml": "" });
    write(dir, ["x/1.yaml", "y/z/2.yaml", "3.yaml"]);
    write(dir, ["4.yaml"], "b");
    copyFileSync(join(dir, "x/1.yaml"), join(dir, "x/copy.yaml"));
    assert.deepEqual(write(dir, ["3.yaml"]).removed, ["x/1.yaml", "y/z/2.yaml"]);
    assert.deepEqual(Object.keys(contentOf(dir)).sort(), ["3.yaml", "4.yaml", "mine.yaml", "x/copy.yaml"]);
    assert.equal(existsSync(join(dir, "y")), false);
  });

  it("changes nothing when another's file or a link is in the way", () => {
    const dir = folderOf({ "kustomization.yaml": "mine" });
    write(dir, ["old.yaml"]);
    symlinkSync(folderOf(), join(dir, "link"));
    const before = contentOf(dir);
    const errors = errorsOf(() => write(dir, ["new.yaml", "kustomization.yaml", "link/a.yaml"]));
    assert.match(errors.join("\n"), /^\S+kustomization.yaml: was not rendered for a;.*\n\S+link: was not.*$/);
    assert.deepEqual(contentOf(dir), before);
  });

  it("exits with 2 on options that would do nothing or show credentials", () => {
    const dir = folderOf({ "s.yaml": "" });
    for (const args of [
      ["render", "s.yaml", "--for", "argocd", "--sops"],
      ["render", "s.yaml", "--for", "argocd", "--repository", "https://me:marker@git.example.com/a.git"],
      ["fleet", "render", "s.yaml", "--out", "out", "--only", "a"],
    ]) {
      const { status, stderr } = slipway(dir, args);
      assert.deepEqual([status, stderr.includes("marker")], [2, false], stderr);
    }
  });

  it("lists stand-ins apart, and marks their files", () => {
    const yaml = "{ apiVersion: v1, kind: ConfigMap, metadata: { name: a }, data: { a: '${configMaps.b.c}' } }";
    const dir = folderOf({ "s.yaml": stackFile({ workloads: { own: { type: "manifests", yaml } } }) });
    assert.match(
      slipway(dir, ["render", "s.yaml", "--out", "out"]).stderr,
      /STAND-INS.*\n {2}workloads.own.*"unknown-b-c"/,
    );
    assert.match(Object.values(contentOf(join(dir, "out"))).join(), /# STAND-IN: .*workloads.own/);
  });
});

describe("render --sops", () => {
  const config = (password) => ({
    secrets: {
      db: { namespaces: ["web"], data: { password } },
      made: { namespaces: ["web"], data: { a: "b", key: { generate: {} } } },
      locked: { namespaces: ["web"], data: { key: { secure: "v1:abc" } } },
    },
    workloads: { web: { ...CHART, values: { url: "db://${secrets.db.password}", whole: "${secrets.db.password}" } } },
  });
  const args = ["render", "s.yaml", "--out", "out", "--sops"];
  let tools, env, dir;
  before(async function () {
    this.timeout(10 * 60_000);
    tools = await ensureSops();
    const key = execFileSync(tools.ageKeygen, { encoding: "utf8", stdio: "pipe" });
    env = { PATH: dirname(tools.sops), SOPS_AGE_KEY: key };
    const rules = [{ path_regex: "^out/", age: /age1\w+/.exec(key)[0] }];
    dir = folderOf({ ".sops.yaml": stringify({ creation_rules: rules }), "s.yaml": stackFile(config("marker-one")) });
  });
  const opened = (path) =>
    parse(execFileSync(tools.sops, ["decrypt", join(dir, "out", path)], { env, encoding: "utf8" }));

  it("encrypts what it knows, and makes up neither a generated nor a `secure:` value", () => {
    const { status, stderr } = slipway(dir, args, env);
    assert.equal(status, 0, stderr);
    assert.match(stderr, /web\/locked is left out.*`secure:`[^]*web\/made is left out.*generated/);
    const files = contentOf(join(dir, "out"));
    assert.doesNotMatch(
      JSON.stringify(files) + stderr,
      new RegExp(`marker-one|${btoa("marker-on")}|name: (made|locked)`),
    );
    assert.equal(atob(opened("secret.db.0/secret_web_db.yaml").data.password), "marker-one");
    const { data } = opened(Object.keys(files).find((path) => path.endsWith("/secret_web_web-values.yaml")));
    assert.deepEqual(parse(atob(data["values.yaml"])), { url: "db://marker-one" });
    const copy = opened(Object.keys(files).find((path) => path.endsWith("/secret_web_web-secret-values.yaml")));
    assert.deepEqual(parse(atob(copy.data["values.yaml"])), { whole: "marker-one" });
    assert.match(Object.entries(files).find(([path]) => /^kustomization\..*secret.db/.test(path))[1], /provider: sops/);
  });

  it("keeps the same text until a value changes", () => {
    const before = contentOf(dir);
    assert.equal(slipway(dir, args, env).status, 0);
    assert.deepEqual(contentOf(dir), before);
    writeFileSync(join(dir, "s.yaml"), stackFile(config("marker-two")));
    assert.match(slipway(dir, args, env).stderr, /Secret web\/db has changed/);
    assert.equal(atob(opened("secret.db.0/secret_web_db.yaml").data.password), "marker-two");
  });

  it("does not remove an encrypted Secret whose value it can no longer read", () => {
    writeFileSync(join(dir, "s.yaml"), stackFile(config({ secure: "v1:abc" })));
    const before = contentOf(dir);
    assert.match(slipway(dir, args, env).stderr, /secret_web_db.yaml: is an encrypted Secret.*where Pulumi can give/);
    assert.deepEqual(contentOf(dir), before);
    writeFileSync(join(dir, "s.yaml"), stackFile(config("marker-two")));
  });

  it("names a folder that cannot be written, without a stack trace", () => {
    const { status, stderr } = slipway(dir, ["render", "s.yaml", "--out", "s.yaml/x"], env);
    assert.deepEqual([status, stderr], [1, "s.yaml/x: cannot be used (ENOTDIR); check the path and its permissions\n"]);
  });

  it("changes nothing when --sops, sops or its key is missing", () => {
    const before = contentOf(dir);
    assert.match(slipway(dir, args.slice(0, -1), env).stderr, /is an encrypted Secret.*add --sops/);
    assert.match(slipway(dir, args, { PATH: dir }).stderr, /^--sops: sops is not on PATH/);
    assert.match(
      slipway(dir, ["render", "s.yaml", "--out", "other", "--sops"], env).stderr,
      /^--sops: sops cannot encrypt/,
    );
    assert.deepEqual(contentOf(dir), before);
  });
});

describe("operators.flux.sync", () => {
  const secrets = { keys: { data: { age: "a", username: "b", password: "c" } } };
  const synced = (sync, flux = {}) => ({
    secrets,
    operators: { flux: { ...flux, sync: { repository: "https://git.example.com/a.git", path: "out", ...sync } } },
  });

  it("installs the controllers that apply, on the mirror and free to act, before the folder", () => {
    const plan = planOf({
      ...synced({ ageKey: "${secrets.keys.age}", credentials: "keys" }),
      mirror: { images: "m.io" },
    });
    const { kustomizeController, helmController, multitenancy } = objectOf(plan, "Release/flux-system/flux");
    assert.deepEqual(
      [kustomizeController, helmController, multitenancy],
      [{ image: "m.io/fluxcd/kustomize-controller" }, { image: "m.io/fluxcd/helm-controller" }, undefined],
    );
    for (const first of ["Release/flux-system/flux", "Secret/flux-system/flux-system-age", "Secret/flux-system/keys"])
      assert.ok(precedes(plan, first, "Kustomization/flux-system/flux-system"), first);
    assert.equal(objectOf(plan, "Kustomization/flux-system/flux-system").spec.deletionPolicy, "Orphan");
  });

  it("uses a Flux that is there already", () => {
    const { objects } = render(planOf(synced({}, { install: false })));
    assert.deepEqual(
      objects.map(({ kind }) => kind),
      ["Namespace", "GitRepository", "Kustomization"],
    );
  });

  it("refuses what Flux could not fetch or would show", () => {
    assertRefused(
      synced({ repository: "https://me:token@git.example.com/a.git" }),
      /^(?!.*token).*without credentials/,
    );
    assertRefused(synced({ repository: "git@git.example.com:a.git" }), [/needs a key/, /host key/]);
    assertRefused(synced({ path: "../out" }), /sync.path/);
    assertRefused(synced({ ageKey: "AGE-SECRET-KEY-1" }), /must be a reference to a secret/);
  });
});
