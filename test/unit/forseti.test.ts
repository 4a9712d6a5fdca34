import assert from "node:assert/strict";
import { join } from "node:path";
import fc from "fast-check";
import { parse, stringify } from "yaml";
import { ensureShellCheck } from "../../cli/sandbox";
import { StandIns } from "../../components/core/plan/stand-ins";
import { schedule } from "../../components/workloads/forseti/schedule";
import { planFile } from "../../stacks/load";
import { render } from "../../cli/render";
import { run } from "../support/cluster";
import { assertRefused, CLUSTER, errorsOf, folderOf, objectOf, planOf, stepsOf, warningsOf } from "../support/plan";
import { CLIENT, FOUND, NEW, ON_VM, stackOf } from "./forseti-support";

const planned = (settings?, others?) => planOf(stackOf(settings, others));
const inputsOf = (plan, type) =>
  stepsOf(plan)
    .filter(({ token }) => token?.endsWith(type))
    .map(({ inputs }) => new StandIns().fill(inputs));
const configOf = (plan) =>
  parse(
    Buffer.from(
      objectOf(plan, "Secret/forseti/forseti-server-conf").data["forseti_conf_server.yaml"],
      "base64",
    ).toString(),
  );
const rulesOf = (plan) =>
  Object.fromEntries(inputsOf(plan, ":BucketObject").map(({ name, content }) => [name, parse(content)]));
const scannersOf = (plan) => configOf(plan).scanner.scanners.flatMap(({ name, enabled }) => (enabled ? [name] : []));

describe("forseti: refusals", () => {
  it("gives each at its line", () => {
    const text = `config:
  slipway:workloads:
    forseti:
      type: forseti
      runOn: vm
      organizationId: 123456789012
      domain: Example
      schedule: "60 * * * *"
`;
    const errors = errorsOf(() => planFile(join(folderOf({ "stack.yaml": text }), "stack.yaml")));
    assert.equal(errors.length, 3);
    assert.match(
      errors.join("\n"),
      /stack.yaml:6:\d+: workloads.forseti.organizationId: .*quotes.*\n.*:7:\d+: .*domain: .*\n.*:8:\d+: .*no valid minute/,
    );
  });

  const helm = { method: "helm" };
  const secrets = { slack: { data: { url: "x" } } };
  const cases = [
    ["another kind of cluster", {}, /forseti.type: needs a GKE cluster.*`runOn: vm`/, { cluster: CLUSTER }],
    ["no cluster", {}, /forseti.type: needs a GKE cluster/, { cluster: undefined }],
    ["a faulty cluster, with no second error", {}, /^cluster.location: /, { cluster: { ...FOUND, location: "EU" } }],
    ["nothing to scan", { organizationId: undefined }, /forseti: has nothing to scan/],
    ["two things to scan", { folderId: "7" }, /folderId: excludes `organizationId`/],
    ["an id with its prefix", { organizationId: "organizations/1" }, /organizationId: .*digits alone/],
    ["an exclusion that Forseti would ignore", { exclude: ["my-project"] }, /exclude.*projects\/ID/],
    ["a server VM with no image (trap 9)", { runOn: "vm" }, /vmImage: is required for a VM/],
    ["a client VM with no image (trap 9)", { clientVm: true }, /vmImage: is required for a VM/],
    ["an image with no VM", { vmImage: "ubuntu" }, /vmImage: applies only with `runOn: vm` or `clientVm: true`/],
    ["a method on a VM", { ...ON_VM, ...helm }, /method: applies only with `runOn: gke`/],
    ["a new network with no NAT (trap 9)", { ...ON_VM, nat: false }, /nat: leaves the VMs/],
    ["a second NAT", { ...CLIENT, nat: true }, /nat: is one too many/, { cluster: NEW }],
    ["a chart with no Helm", { chart: "./x" }, /chart: applies only with `method: helm`/],
    ["a chart that is not there", { ...helm, chart: "./x" }, /chart: there is no chart/],
    ["patches for a chart", { ...helm, patches: { Service: {} } }, /patches: applies only with `method: manifests`/],
    [
      "the chart's trial mode (trap 3)",
      { ...helm, values: { production: false } },
      /values.production: is set by Slipway/,
    ],
    [
      "a public load balancer (trap 6)",
      { ...helm, values: { server: { loadBalancer: "external" } } },
      /values.server.loadBalancer: is set/,
    ],
    [
      "a secret in the chart's values",
      { ...helm, values: { x: "${secrets.slack.url}" } },
      /values.x: would put a secret in clear/,
      { secrets },
    ],
    [
      "a webhook in clear (trap 5)",
      { notify: { slackWebhook: "https://x" } },
      /slackWebhook: must be a reference to a secret/,
    ],
    ["group rules with no admin (trap 12)", { rules: { group: [{}] } }, /rules.group: .*set `adminEmail`/],
    ["an unknown scanner", { rules: { bigqery: false } }, /did you mean "bigquery"/],
    ["a tag in the image", { image: "example.com/forseti:v2" }, /image: .*without a tag/],
    ["a zone of another region", { ...CLIENT, zone: "us-east1-b" }, /zone: is not in europe-west1/],
    ["a client VM away from the cluster", { ...CLIENT, region: "us-east1" }, /region: puts the client VM out/],
    ["a name too long for its CronJob", { renamedFrom: "f".repeat(40) }, /at most 39 characters/],
    ["a name that no Service can have", { renamedFrom: "1st" }, /starts with a letter/],
    ["a disk that Cloud SQL has not", { database: { diskSizeGb: 5 } }, /diskSizeGb: is too small/],
  ];
  for (const [title, settings, expected, others] of cases)
    it(`refuses ${title}`, () => assertRefused(stackOf(settings, others), expected));

  it("refuses two in one namespace (trap 8)", () => {
    const { forseti } = stackOf({ namespace: "audit" }).workloads;
    const errors = errorsOf(() => planOf({ cluster: FOUND, workloads: { a: forseti, b: forseti } }));
    assert.match(errors.join("\n"), /workloads.b.namespace: is the namespace of workloads.a too/);
  });

  it("takes a schedule's numbers just where cron does", () => {
    const bounds = [
      [0, 59],
      [0, 23],
      [1, 31],
      [1, 12],
      [0, 6],
    ];
    const property = fc.property(fc.nat(4), fc.nat(70), fc.nat(70), (field, from, to) => {
      const text = bounds.map((_, index) => (index === field ? `${from}-${to}/2` : "*")).join(" ");
      assert.equal(schedule.safeParse(text).success, bounds[field][0] <= from && from <= to && to <= bounds[field][1]);
    });
    fc.assert(property, { seed: 1, numRuns: 500 });
    for (const text of ["@daily", "*/0 * * * *", "* * * * *\n", "* * * * * root"])
      assert.ok(!schedule.safeParse(text).success, text);
  });
});

describe("forseti: the plan", () => {
  it("warns once that Forseti is archived", () => {
    const { forseti } = stackOf().workloads;
    assert.equal(
      warningsOf(planOf({ cluster: FOUND, workloads: { a: forseti, b: forseti } })).match(/archived/g).length,
      1,
    );
  });

  it("warns of a VM in a network that may have no NAT (trap 9)", () => {
    assert.match(warningsOf(planned(CLIENT)), /without NAT/);
    for (const plan of [planned({ ...CLIENT, nat: false }), planned(CLIENT, { cluster: NEW }), planned(ON_VM)])
      assert.doesNotMatch(warningsOf(plan), /NAT/);
  });

  it("has no Kubernetes step on a VM", () => {
    assert.deepEqual([...new Set(stepsOf(planned({ ...ON_VM, ...CLIENT })).map(({ type }) => type))], ["cloud"]);
  });

  it("turns on just the scanners that have a rules file (trap 11)", () => {
    const lien = { rules: [{ name: "no", restrictions: ["0123"] }] };
    const plan = planned({ rules: { lien, bigquery: false, role: { rules: [] } } });
    assert.deepEqual(scannersOf(plan), [
      "bucket_acl",
      "cloudsql_acl",
      "firewall_rule",
      "iam_policy",
      "ke_version_scanner",
      "kms_scanner",
      "lien",
      "role",
      "service_account_key",
    ]);
    const files = ["bucket", "cloudsql", "firewall", "iam", "ke", "kms", "lien", "role", "service_account_key"];
    assert.deepEqual(
      Object.keys(rulesOf(plan)),
      files.map((name) => `rules/${name}_rules.yaml`),
    );
    const { content } = inputsOf(plan, ":BucketObject").find(({ name }) => name.includes("lien"));
    assert.deepEqual(parse(content, { version: "1.1" }), lien);
    assert.ok(configOf(plan).notifier.resources.some(({ resource }) => resource === "custom_role_violations"));
  });

  it("names a folder in its rules, and never a blank organization (trap 11)", () => {
    const plan = planned({ organizationId: undefined, folderId: "7" });
    assert.equal(configOf(plan).inventory.root_resource_id, "folders/7");
    assert.deepEqual(rulesOf(plan)["rules/bigquery_rules.yaml"].rules[0].resource, [
      { type: "folder", resource_ids: ["7"] },
    ]);
    assert.ok(!scannersOf(plan).includes("kms_scanner"));
  });

  it("gives several roots as a list alone, which is all that Forseti takes", () => {
    const { inventory } = configOf(planned({ organizationId: undefined, roots: ["folders/8", "folders/7"] }));
    assert.deepEqual(
      [inventory.root_resource_id, inventory.composite_root_resources],
      [undefined, ["folders/7", "folders/8"]],
    );
  });

  it("reads groups only with an admin to act as (trap 12)", () => {
    const groups = (plan) => [
      scannersOf(plan).includes("group"),
      configOf(plan).inventory.api_quota.admin.disable_polling,
    ];
    assert.deepEqual(
      [groups(planned()), groups(planned({ adminEmail: "a@example.com" }))],
      [
        [false, true],
        [true, false],
      ],
    );
  });

  it("goes round the entry script that logs the password, and names no node pool (traps 4, 8)", () => {
    const pod = objectOf(planned(), "Deployment/forseti/forseti-server").spec.template.spec;
    assert.deepEqual([pod.containers[0].command, pod.nodeSelector], [["forseti_server"], undefined]);
    assert.match(pod.containers[0].args.join(" "), /:\$\(SQL_DB_PASSWORD\)@forseti-database:3306/);
  });

  it("renders no secret, and says that a mended chart is left out", () => {
    const secrets = { slack: { data: { url: "marker-hook" } } };
    const { objects, notes } = render(
      planned({ method: "helm", notify: { slackWebhook: "${secrets.slack.url}" } }, { secrets }),
    );
    assert.deepEqual(
      objects.map(({ kind }) => kind),
      ["Namespace", "NetworkPolicy", "NetworkPolicy"],
    );
    assert.match(notes.join("\n"), /chart forseti\/forseti are left out, as Helm renders them/);
  });

  it("takes the images and upstream's chart from a mirror", () => {
    const mirror = { images: "mirror.example.com", charts: "https://charts.example.com" };
    const images = stringify(render(planned({}, { mirror })).objects).match(/image: [^/]+/g);
    assert.deepEqual(images, Array(3).fill("image: mirror.example.com"));
    const { chart } = stepsOf(planned({ method: "helm" }, { mirror })).find(({ type }) => type === "chart");
    assert.deepEqual(chart, { repository: mirror.charts, name: "forseti-security", version: "2.2.0" });
  });
});

describe("forseti: start-up scripts", () => {
  let shellcheck;
  before(async function () {
    this.timeout(10 * 60_000);
    shellcheck = await ensureShellCheck();
  });

  it("pass ShellCheck, with the scripts that they write, whatever an address holds", async () => {
    const odd = "https://example.com/it's/a;b&(c)";
    const plans = [planned({ ...ON_VM, ...CLIENT }), planned({ ...ON_VM, ...CLIENT, sourceUrl: odd, proxyUrl: odd })];
    const outer = plans.flatMap((plan) => inputsOf(plan, ":Instance").map((vm) => vm.metadataStartupScript));
    const inner = outer.flatMap((script) => script.split("<<'END_OF_FILE'\n").slice(1));
    const scripts = [
      ...outer,
      ...inner.map((text) => text.split("END_OF_FILE")[0]).filter((text) => /^(#!|export)/.test(text)),
    ];
    assert.equal(scripts.length, 2 * (2 + 5));
    const files = Object.fromEntries(scripts.map((text, index) => [`${index}.sh`, text]));
    const { code, output } = await run(shellcheck, ["--norc", "--shell=bash", ...Object.keys(files)], {
      cwd: folderOf(files),
    });
    assert.equal(code, 0, output);
  }).timeout(60_000);
});
