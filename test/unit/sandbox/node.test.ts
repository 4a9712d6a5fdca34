import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { ensureShellCheck, SandboxError } from "../../../cli/sandbox";
import { fullName, imageNames } from "../../../cli/sandbox/node/archive";
import { cgroupRoot } from "../../../cli/sandbox/cgroup";
import { packageRoot } from "../../../cli/sandbox/paths";
import { run } from "../../support/cluster";
import { imageArchive, tarOf } from "../../support/image";
import { folderOf } from "../../support/plan";

describe("a machine for a node", () => {
  const unified = folderOf();
  const v1 = "cgroup /sys/fs/cgroup/cpu cgroup rw,cpu 0 0\n";
  const mounts = (root) => () => `${v1}none ${root} cgroup2 rw 0 0\n`;
  const machine = { platform: "linux", release: "6.1.0-18-amd64", uid: 0, mounts: mounts(unified) };

  it("has cgroup v2 wherever it is mounted", () => {
    assert.equal(cgroupRoot(machine), unified);
  });

  const faults = {
    "on macOS": [{ platform: "darwin" }, /needs Linux/],
    "without root": [{ uid: 1000 }, /needs root/],
    "with cgroup v1 alone": [{ mounts: () => v1 }, /cgroup v2, which is not mounted/],
    "with a cgroup that it cannot write": [{ mounts: mounts(join(unified, "absent")) }, /is read-only/],
    "with an old kernel": [{ release: "5.4.0-150-generic" }, /5\.14 or later, and this is 5\.4\.0/],
  };
  for (const [title, [fault, message]] of Object.entries(faults)) {
    it(`is refused ${title}, and pointed at kind`, () => {
      assert.throws(() => cgroupRoot({ ...machine, ...fault }), new RegExp(`${message.source}.*kind cluster`));
    });
  }

  it("runs scripts that pass ShellCheck", async () => {
    const scripts = ["cli/sandbox/node/isolate.sh", "cli/sandbox/node/init.sh"];
    const { code, output } = await run(await ensureShellCheck(), ["--norc", ...scripts], { cwd: packageRoot() });
    assert.equal(code, 0, output);
  });
});

describe("an image's archive", () => {
  const fileOf = (content) => join(folderOf({ "image.tar": content }), "image.tar");

  it("gives its names in both formats, gzipped or not", async () => {
    for (const options of [{}, { gzip: true }, { oci: true }]) {
      assert.deepEqual(await imageNames(imageArchive({ name: "r.test/app:1", ...options })), ["r.test/app:1"]);
    }
  });

  it("has its names completed as the kubelet completes them", () => {
    const names = {
      app: "docker.io/library/app:latest",
      "app:1.2": "docker.io/library/app:1.2",
      "team/app:1": "docker.io/team/app:1",
      "index.docker.io/app:1": "docker.io/library/app:1",
      "localhost/app:1": "localhost/app:1",
      "registry:5000/app": "registry:5000/app:latest",
      "r.test/a/b@sha256:00": "r.test/a/b@sha256:00",
    };
    assert.deepEqual(Object.keys(names).map(fullName), Object.values(names));
  });

  const faults = {
    "is missing": [() => join(folderOf(), "image.tar"), /no such file/],
    "is a folder": [folderOf, /is not a file/],
    "is text": [() => fileOf("FROM busybox\n"), /is not a tar archive/],
    "is empty": [() => fileOf(""), /is not a tar archive/],
    "is cut short": [() => fileOf(readFileSync(imageArchive({ name: "a:1" })).subarray(0, 1000)), /is damaged/],
    "holds other files": [() => tarOf({ "bin/sh": "" }), /neither a docker-archive nor an OCI archive/],
    "holds another kind of manifest": [() => tarOf({ "manifest.json": "{}" }), /neither/],
    "has an image without a name": [() => imageArchive({}), /no name/],
    "has an image with only a tag": [() => imageArchive({ name: "1.0", oci: true }), /no name/],
  };
  for (const [title, [make, message]] of Object.entries(faults)) {
    it(`is refused if it ${title}, with the way to make one`, async () => {
      const file = make();
      await assert.rejects(imageNames(file), new RegExp(`^SandboxError: ${file}: .*${message.source}.*docker save`));
    });
  }

  it("is refused if it is for another processor, in both formats", async () => {
    for (const oci of [false, true]) {
      const file = imageArchive({ name: "app:1", architecture: "s390x", oci });
      await assert.rejects(imageNames(file), /is for linux\/s390x\. Pull or build it with `--platform linux\/a/);
    }
  });

  it("is refused without a crash, whatever its index holds", async () => {
    const index = fc.oneof(fc.string(), fc.json());
    const refused = fc.asyncProperty(index, fc.boolean(), async (text, oci) => {
      const files = oci ? { "oci-layout": "{}", "index.json": text } : { "manifest.json": text };
      await assert.rejects(imageNames(tarOf(files)), SandboxError);
    });
    await fc.assert(refused, { seed: 1, numRuns: 40 });
  });
});
