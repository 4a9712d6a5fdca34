import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { globSync } from "tinyglobby";
import { run } from "../support/cluster";
import { folderOf } from "../support/plan";

const ROOT = join(__dirname, "..", "..");

describe("the layers", () => {
  it("are held by a linter, which sees cycles and upward imports of types too", async () => {
    const uses = (path) => `import type { A } from "${path}";\nexport type B = A;\n`;
    const plain = "export type A = 1;\n";
    const cwd = folderOf({
      "components/catalog.ts": plain,
      "components/core/upward.ts": uses("../catalog"),
      "components/core/disk.ts": 'export { readFileSync } from "node:fs";\n',
      "components/kube/one.ts": uses("./two") + plain,
      "components/kube/two.ts": uses("./one") + plain,
      "components/workloads/a/index.ts": uses("../b/schema"),
      "components/workloads/a/schema.ts": plain,
      "components/workloads/b/index.ts": uses("../a/schema"),
      "components/workloads/b/schema.ts": plain,
      "components/other/index.ts": uses("../catalog"),
      "components/pulumi/engine.ts": 'export * from "@pulumi/pulumi/runtime/state";\n',
      "components/kube/sdk.ts": 'export * from "@pulumi/pulumi";\n',
      "node_modules/@pulumi/pulumi/index.js": "",
      "node_modules/@pulumi/pulumi/runtime/state.js": "",
    });
    const args = ["--config", join(ROOT, ".dependency-cruiser.cjs"), "components"];
    const { code, stdout } = await run(join(ROOT, "node_modules/.bin/depcruise"), args, { cwd });

    assert.notEqual(code, 0);
    assert.deepEqual([...new Set(stdout.match(/(?<=error )[\w-]+/g))].sort(), [
      "no-cycle-between-files",
      "no-cycle-between-folders",
      "no-files-or-network-in-core",
      "no-folder-outside-the-layers",
      "no-import-upward-from-core",
      "no-pulumi-in-core-or-kube",
      "no-pulumi-internals-elsewhere",
    ]);
  });

  it("have a core that names no workload type, operator or cloud, even in a comment", async () => {
    const script = `const { catalog } = require("./dist/components/catalog");
      JSON.stringify(["workloads", "operators", "clusters", "origins", "stores", "buckets"].flatMap((kind) => catalog[kind].keys()))`;
    const types = JSON.parse((await run(process.execPath, ["-p", script], { cwd: ROOT })).stdout);
    // These are also words of Kubernetes and Helm, which the core does know.
    const ordinary = ["helm", "manifests", "existing", "service-account"];
    const names = [...types.filter((name) => !ordinary.includes(name)), "aws", "amazon", "gcp", "google", "azure"];
    const pattern = new RegExp(`\\b(${names.join("|")})s?\\b`, "gi");

    const files = globSync("components/core/**/*.ts", { cwd: ROOT });
    assert.ok(files.length > 30 && names.includes("nifi"));
    const words = (file) => readFileSync(join(ROOT, file), "utf8").replace(/([a-z])([A-Z])|_/g, "$1 $2");
    assert.deepEqual(
      files.flatMap((file) => (words(file).match(pattern) ?? []).map((name) => `${file}: ${name}`)),
      [],
    );
  });

  it("list a type of workload or cluster in catalog.ts alone", () => {
    const entries = globSync("components/{workloads,cluster}/*/index.ts", { cwd: ROOT }).map(dirname);
    const importers = globSync("{components,stacks,cli}/**/*.ts", { cwd: ROOT }).filter((file) =>
      [...readFileSync(join(ROOT, file), "utf8").matchAll(/(?:from |import\()"(\.[^"]*)"/g)]
        .map(([, path]) => join(dirname(file), path))
        .some((target) => entries.includes(target) && target !== dirname(file)),
    );
    assert.deepEqual(importers, ["components/catalog.ts"]);
  });
});
