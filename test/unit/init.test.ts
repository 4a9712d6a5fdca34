import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import { init } from "../../cli/commands/init";
import { planFile } from "../../stacks/load";
import { errorsOf, folderOf, stepsOf } from "../support/plan";
import { ROOT } from "../support/stack";

const SDK = "@pulumi/pulumi";
const INSTALLED = { "node_modules/slipway/package.json": "{}", [`node_modules/${SDK}/package.json`]: "{}" };

const read = (...path) => readFileSync(join(...path), "utf8");
const contents = (folder) => Object.fromEntries(readdirSync(folder).map((name) => [name, read(folder, name)]));
const dependenciesOf = (folder) => JSON.parse(read(folder, "package.json")).dependencies;

function initialised(files = {}, home = undefined, cloud = true) {
  const folder = folderOf(files);
  return { folder, printed: init(folder, { home, cloud }) };
}

/** A Slipway that npm installed from `resolved`. */
function homeFrom(resolved, more = {}) {
  const host = folderOf({
    ...INSTALLED,
    "node_modules/slipway/package.json": read(ROOT, "package.json"),
    "node_modules/.package-lock.json": JSON.stringify({ packages: { "node_modules/slipway": { resolved } } }),
    ...more,
  });
  return { host, home: join(host, "node_modules/slipway") };
}

describe("slipway init", () => {
  it("writes a project whose stack is valid, without a warning, and needs no chart", () => {
    const { folder } = initialised();
    assert.deepEqual(readdirSync(folder), [".gitignore", "Pulumi.dev.yaml", "Pulumi.yaml", "index.js", "package.json"]);
    const plan = planFile(join(folder, "Pulumi.dev.yaml"));
    assert.deepEqual(plan.warnings, []);
    assert.deepEqual(
      stepsOf(plan).map(({ id }) => id),
      ["Namespace/hello", "Secret/hello/session", "Deployment.apps/hello/hello"],
    );
  });

  it("depends on the clone that it runs from, and on that clone's SDK, so that only one is loaded", () => {
    const { folder, printed } = initialised();
    assert.deepEqual(dependenciesOf(folder), { slipway: `file:${ROOT}`, [SDK]: `file:${ROOT}/node_modules/${SDK}` });
    assert.match(printed, /^ {2}npm install$/m);
  });

  it("depends on the Git URL or archive behind a copy in npx's cache, or on the copy if that is gone", () => {
    const from = ({ home }) => dependenciesOf(initialised({}, home).folder);
    const url = "git+https://git.example.com/slipway.git#0123abc";
    assert.deepEqual(from(homeFrom(url)), { slipway: url, [SDK]: "^3.246.0" });
    const packed = homeFrom("file:vendor/slipway.tgz", { "vendor/slipway.tgz": "" });
    assert.equal(from(packed).slipway, `file:${packed.host}/vendor/slipway.tgz`);
    const gone = homeFrom("file:gone.tgz");
    assert.equal(from(gone).slipway, `file:${gone.home}`);
  });

  it("lets npm 12 install from a Git URL or an archive's URL, and keeps what .npmrc says already", () => {
    const npmrcFor = (source, files = {}) => contents(initialised(files, homeFrom(source).home).folder)[".npmrc"];
    assert.equal(npmrcFor("git+ssh://git@git.example.com/slipway.git#0123abc"), "allow-git=root\n");
    assert.equal(npmrcFor("github:you/slipway", { ".npmrc": "fund=false" }), "fund=false\nallow-git=root\n");
    assert.equal(npmrcFor("github:you/slipway", { ".npmrc": "allow-git = all" }), "allow-git = all");
    assert.equal(npmrcFor("https://files.example.com/slipway-0.1.0.tgz"), "allow-remote=root\n");
    assert.equal(npmrcFor("file:gone.tgz"), undefined);
  });

  describe("--no-cloud", () => {
    const manifestWith = (more = {}) => JSON.stringify({ dependencies: { slipway: "file:slipway.tgz", ...more } });

    it("is offered, and replaces both SDKs of a project that is installed already", () => {
      const { folder, printed } = initialised({ ...INSTALLED, "package.json": manifestWith() });
      assert.match(printed, /--no-cloud/);
      assert.equal(read(folder, "package.json"), manifestWith());

      assert.match(init(folder, { cloud: false }), /^ {2}npm install$/m);
      const { dependencies, overrides } = JSON.parse(read(folder, "package.json"));
      assert.deepEqual(overrides, { "@pulumi/aws": "$@pulumi/aws", "@pulumi/gcp": "$@pulumi/gcp" });
      for (const sdk of Object.keys(overrides))
        assert.match(read(folder, dependencies[sdk].replace("file:", ""), "package.json"), /"Empty\./);
      for (const cloud of [true, false])
        assert.doesNotMatch(init(folder, { cloud }), /added|created|--no-cloud|npm in/);
    });

    it("keeps an SDK that the project asks for itself", () => {
      const { folder } = initialised({ "package.json": manifestWith({ "@pulumi/aws": "^7" }) }, undefined, false);
      assert.equal(dependenciesOf(folder)["@pulumi/aws"], "^7");
      assert.deepEqual(readdirSync(join(folder, ".no-cloud")), ["gcp"]);
    });

    it("is neither offered nor accepted where Slipway is in another folder", () => {
      for (const folder of [folderOf(), join(folderOf(INSTALLED), "below")]) {
        assert.match(errorsOf(() => init(folder, { cloud: false }))[0], /keeps its cloud SDKs; install Slipway in/);
        assert.equal(existsSync(join(folder, "index.js")), false);
        assert.doesNotMatch(init(folder), /--no-cloud/);
      }
    });
  });

  it("uses a Slipway that is installed above it, also for the editor's schema", () => {
    const folder = join(folderOf(INSTALLED), "deploy", "platform");
    assert.doesNotMatch(init(folder), /npm install/);
    assert.equal(dependenciesOf(folder), undefined);
    const [modeline] = read(folder, "Pulumi.dev.yaml").split("\n");
    assert.equal(modeline, "# yaml-language-server: $schema=../../node_modules/slipway/dist/schema.json");
  });

  it("adds to a package.json and a .gitignore as they were saved, and keeps a declared Slipway", () => {
    const manifest = '\uFEFF{\r\n\t"name": "app",\r\n\t"devDependencies": {\r\n\t\t"slipway": "file:x.tgz"\r\n\t}\r\n}';
    const { folder } = initialised({ "package.json": manifest, ".gitignore": "a\r\n.env" });
    const added = `,\r\n\t"dependencies": {\r\n\t\t"${SDK}": "^3.246.0"\r\n\t}\r\n}\r\n`;
    assert.equal(read(folder, "package.json"), manifest.slice(1, -3) + added);
    assert.equal(read(folder, ".gitignore"), "a\r\n.env\r\nnode_modules\r\n");
  });

  it("changes nothing on a second run, edits included", () => {
    const first = contents(initialised().folder);
    const edited = { ...first, "Pulumi.dev.yaml": "config: {}\n", "Pulumi.yaml": "name: mine\n" };
    const { folder, printed } = initialised(edited);
    assert.deepEqual(contents(folder), edited);
    assert.equal(printed.match(/^ {2}kept /gm).length, 5);
  });

  for (const [name, text, message] of [
    ["index.js", "serve();", "belongs to another program"],
    ["Pulumi.yaml", "name: other", "belongs to another program"],
    ["Pulumi.yml", "name: other", "belongs to another program"],
    ["package.json", "{,}", "is not a JSON object"],
    ["package.json", "[]", "is not a JSON object"],
  ]) {
    it(`writes nothing beside the ${name} \`${text}\``, () => {
      const folder = folderOf({ [name]: text });
      assert.match(errorsOf(() => init(folder))[0], new RegExp(`${name}: ${message}; `));
      assert.deepEqual(contents(folder), { [name]: text });
    });
  }

  it("makes any folder's name a project name that Pulumi takes as text", () => {
    const names = { "My platform (new)": "My-platform-new", 2024: "2024", no: "no", 平台: "platform", ".x": "x" };
    for (const [name, expected] of Object.entries(names)) {
      const folder = join(folderOf(), name);
      init(folder);
      assert.equal(parse(read(folder, "Pulumi.yaml"), { version: "1.1" }).name, expected);
    }
  });

  it("prints a `cd` that the shell takes, and exits with 1 where it cannot write", () => {
    const cwd = folderOf({ file: "" });
    const slipway = (dir) => spawnSync(join(ROOT, "dist/cli/main.js"), ["init", dir], { cwd, encoding: "utf8" });
    const [cd] = /cd .*/.exec(slipway("it's $HOME").stdout);
    assert.equal(spawnSync("sh", ["-c", `${cd} && ls index.js`], { cwd }).status, 0);
    const { status, stderr } = slipway("file");
    assert.equal(status, 1);
    assert.match(stderr, /^\S+file: cannot be written \(EEXIST\); check the path and its permissions\n$/);
  });
});
