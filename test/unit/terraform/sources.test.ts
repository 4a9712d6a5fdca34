import assert from "node:assert/strict";
import { assertRefused, objectOf, warningsOf } from "../../support/plan";
import { configOf, kuptan, planRun, specOf, tofu } from "./support";

const COMMIT = "0123456789".repeat(4);

describe("module sources", () => {
  for (const [ref, expected] of Object.entries({
    main: { branch: "main" },
    "v1.2.0": { tag: "v1.2.0" },
    "1.2.0+b1": { tag: "1.2.0+b1" },
    "net/v1.2.0": { tag: "net/v1.2.0" },
    "refs/tags/stable": { tag: "stable" },
    "refs/heads/1.2": { branch: "1.2" },
    "refs/pull/1/head": { name: "refs/pull/1/head" },
    [COMMIT]: { commit: COMMIT },
  })) {
    it(`tells Flux the kind of the ref ${ref}`, () => {
      const plan = planRun(tofu({ module: { source: `github.com/acme/m/a//b?ref=${ref}` } }));
      const { spec } = objectOf(plan, "GitRepository/infra/run");
      assert.deepEqual(
        [spec.url, spec.ref, objectOf(plan, "Terraform/infra/run").spec.path],
        ["https://github.com/acme/m.git", expected, "./a/b"],
      );
    });
  }

  it("reads OCI by tag and by digest, and a Flux source that exists", () => {
    for (const [end, ref] of [
      [":1.0", { tag: "1.0" }],
      ["?tag=1.0", { tag: "1.0" }],
      ["@sha256:ab", { digest: "sha256:ab" }],
    ]) {
      const { spec } = objectOf(
        planRun(tofu({ module: { source: `oci://r.example.com:5000/m${end}` } })),
        "OCIRepository/infra/run",
      );
      assert.deepEqual([spec.url, spec.ref], ["oci://r.example.com:5000/m", ref]);
    }
    const sourceRef = { kind: "Bucket", name: "modules" };
    const spec = specOf(tofu({ module: { sourceRef, path: "net" } }));
    assert.deepEqual([spec.sourceRef, spec.path], [sourceRef, "./net"]);
  });

  it("hands terraform-operator a registry module, an archive or Git as written", () => {
    for (const module of [
      { source: "acme/vpc/aws//sub", version: "~> 5.8" },
      { source: "https://example.com/m.zip" },
      { source: "s3::https://example.com/b/m.zip" },
      tofu().module,
    ])
      assert.deepEqual(specOf(kuptan({ module })).module, module);
    assert.match(warningsOf(planRun(kuptan({ module: { source: "acme/vpc/aws" } }))), /pin one/);
  });

  it("finds a module of this project in its repository", () => {
    const [module, files, url] = [
      { path: "./tf/net" },
      { "tf/net/main.tf": "", "Pulumi.yaml": "" },
      "https://git.example.com/p.git",
    ];
    assert.equal(
      specOf(kuptan({ module }), {}, { repository: { url, tag: "v1" } }, files).module.source,
      `git::${url}//tf/net?ref=v1`,
    );
    assertRefused(configOf(tofu({ module })), /needs `slipway:repository`/, files);
    assertRefused(
      configOf(tofu({ module }), {}, { repository: { url: `${url}?ref=v1` } }),
      /repository.url: holds a ref/,
      files,
    );
    assertRefused(configOf(tofu({ module: { path: "nowhere" } })), /no Terraform module/, files);
  });

  for (const [source, expected, run = tofu] of [
    ["acme/vpc/aws", /cannot run a registry module; use `engine: terraform-operator`/],
    ["https://example.com/m.zip", /cannot run an archive/],
    ["oci://r.example.com/m:1", /cannot read OCI; use `engine: tofu-controller`/, kuptan],
    ["oci://r.example.com/m", /has no tag/],
    ["oci://r.example.com/m:1?ref=2", /parameter "ref"/],
    ["github.com/acme?ref=main", /names no repository/],
    ["github.com/acme/m?ref=main//net", /folder after the ref/],
    ["github.com/acme/m?ref=abc1234", /short commit id/],
    ["https://github.com/acme/m//net?ref=v1", /put git:: before it/, kuptan],
    ["git@github.com:acme/m.git?ref=main", /needs a key/],
    ["git::https://me:marker@example.com/m.git", /^(?!.*marker).*holds credentials/],
    ["https://example.com/m.zip?private_token=marker", /^(?!.*marker).*holds credentials/, kuptan],
    ['acme/vpc/aws"', /holds a quote/, kuptan],
    ["./net", /is a local path/],
  ]) {
    it(`refuses ${source}`, () => assertRefused(configOf(run({ module: { source } })), expected));
  }
});

describe("backends", () => {
  const s3 = { type: "s3", bucket: "b", region: "r" };

  it("gives each run its own key or prefix", () => {
    assert.match(
      specOf(kuptan({ backend: s3 })).backend,
      /key = "infra\/run\/terraform.tfstate"[^]*use_lockfile = true\n {2}encrypt = true/,
    );
    assert.equal(
      specOf(kuptan({ backend: { type: "gcs", bucket: "b" } })).backend,
      'backend "gcs" {\n  bucket = "b"\n  prefix = "infra/run"\n}\n',
    );
  });

  it("writes an S3-compatible store as each Terraform version takes it", () => {
    const of = (terraformVersion) =>
      kuptan({ terraformVersion, backend: { ...s3, endpoint: "https://minio.example.com" } });
    assert.match(specOf(of("1.10.5")).backend, /endpoints = \{ s3 = .*\n {2}use_path_style/);
    assert.match(specOf(of("1.5.7")).backend, /endpoint = .*\n {2}force_path_style/);
    assert.match(warningsOf(planRun(of("1.9.8"))), /is not locked/);
  });

  it("refuses an empty bucket, a secret, broken HCL and a workspace that no Secret can have", () => {
    assertRefused(configOf(tofu({ backend: { ...s3, bucket: "" } })), /bucket: is empty/);
    assertRefused(configOf(tofu({ backend: { ...s3, key: "${secrets.db.password}" } })), /secret in clear/);
    assertRefused(configOf(tofu({ backend: { hcl: 'backend "pg" {' } })), /not valid HCL/);
    assertRefused(configOf(tofu({ workspace: "Prod" })), /state Secret's name/);
  });
});

describe("precedence of variables", () => {
  const settings = { variables: { password: "literal" }, variablesFrom: [{ secret: "db" }] };

  it("puts a Secret over a literal on both engines", () => {
    const { vars, varsFrom } = specOf(tofu(settings));
    assert.deepEqual([vars, varsFrom], [[{ name: "password", value: "literal" }], [{ kind: "Secret", name: "db" }]]);
    assert.deepEqual(
      specOf(kuptan(settings)).variables.filter(({ key }) => key === "password"),
      [{ key: "password", valueFrom: { secretKeyRef: { name: "db", key: "password" } } }],
    );
  });

  it("refuses what terraform-operator would let a file win", () => {
    assertRefused(configOf(kuptan({ ...settings, variableFiles: ["a.tfvars"] })), /cannot let this win/, {
      "a.tfvars": "password = 1",
    });
  });

  it("refuses a variable file that is missing, broken, of another kind or not UTF-8", () => {
    const config = configOf(tofu({ variableFiles: ["a.tfvars"] }));
    assertRefused(config, /there is no file/, {});
    for (const [text, expected] of [
      ['a = 1\nb = "', /a.tfvars:2:1: .*not valid HCL/],
      ['variable "a" {}', /is no variable file/],
      ["a = 1\na = 2", /"a" twice/],
      [Buffer.from('\na = "é"', "latin1"), /a.tfvars:2:1: is not UTF-8/],
    ])
      assertRefused(config, expected, { "a.tfvars": text });
  });
});
