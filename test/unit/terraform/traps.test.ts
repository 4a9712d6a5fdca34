import assert from "node:assert/strict";
import { assertRefused, objectOf, planOf, precedes, stepOf, stepsOf, warningsOf } from "../../support/plan";
import { configOf, decoded, kuptan, planRun, specOf, tofu } from "./support";

const RUN = "Terraform/infra/run";
const refused = (run, expected, others?, rest?) => assertRefused(configOf(run, others, rest), expected);
const settings = (data) => ({
  type: "manifests",
  namespace: "infra",
  yaml: JSON.stringify({ apiVersion: "v1", kind: "ConfigMap", metadata: { name: "settings" }, data }),
});
const ssh = { module: { source: "git@github.com:acme/m.git//net?ref=main" }, sshKey: "${secrets.theirs.key}" };
const tofuValues = (values) => ({ operators: { "tofu-controller": { values } } });

describe("traps of both engines", () => {
  for (const [engine, run] of Object.entries({ "tofu-controller": tofu, "terraform-operator": kuptan })) {
    describe(engine, () => {
      it("B1: the object has the key's name, and keeps it through renamedFrom", () => {
        const renamed = planOf({ workloads: { other: run({ renamedFrom: "run" }) } });
        assert.deepEqual(objectOf(renamed, RUN), objectOf(planRun(run()), RUN));
      });

      it("B2: a run of the same name on the other engine must not be there", () => {
        const plan = planRun(run());
        const [absent] = plan.units.at(-1).expectations.filter(({ type }) => type === "absent");
        assert.equal(absent.object.name, "run");
        assert.notEqual(absent.object.apiVersion, objectOf(plan, RUN).apiVersion);
      });

      it("B3: default state warns, and a local backend must be asked for", () => {
        assert.match(warningsOf(planRun(run({ backend: undefined }))), /lost with the namespace/);
        assert.doesNotMatch(warningsOf(planRun(run())), /lost/);
        assert.match(warningsOf(planRun(run({ backend: { type: "local" } }))), /only for a trial/);
        refused(run({ backend: { hcl: 'backend "local" {}' } }), /would lose its state/);
      });

      it("B3: `providers` cannot bring in a backend of its own", () => {
        refused(run({ providers: 'terraform {\n  backend "local" {}\n}' }), /move it to `backend.hcl`/);
      });

      it("B4: a run is an owned object, the kind that is deleted in the background", () => {
        assert.equal(stepOf(planRun(run()), RUN).ownership, "owned");
      });

      it("B5: a changed ConfigMap changes the spec", () => {
        const of = (region) =>
          specOf(run({ variables: { region: "${configMaps.settings.region}" } }), { settings: settings({ region }) });
        assert.deepEqual(of("eu"), of("eu"));
        assert.notDeepEqual(of("eu"), of("us"));
      });
    });
  }

  it("B2: two runs may not share a name or a state", () => {
    refused(tofu(), [/has the name "run"/, /shares its state/], { second: kuptan({ renamedFrom: "run" }) });
    for (const backend of [
      { type: "gcs", bucket: "b", prefix: "p" },
      { hcl: 'backend "kubernetes" { secret_suffix = "s" }' },
    ]) {
      refused(tofu({ backend }), /shares its state with workloads.run/, { second: kuptan({ backend }) });
      planRun(tofu({ backend }), { second: kuptan({ backend, workspace: "other" }) });
    }
  });

  it("B6: a name that ends in digits needs a backend on terraform-operator", () => {
    assertRefused({ workloads: { "net-1": kuptan() } }, /ends in a hyphen and digits/);
    planOf({ workloads: { "net-1": kuptan({ backend: { type: "gcs", bucket: "b" } }), "net-2": tofu() } });
  });
});

describe("traps of terraform-operator", () => {
  const chain = () =>
    planRun(kuptan({ variables: { vpc: "${outputs.net.id}" } }), { net: kuptan({ outputs: { id: "vpc_id" } }) });

  it("K1: an output travels with dependsOn, never dependencyRef", () => {
    const { spec } = objectOf(chain(), RUN);
    assert.deepEqual(spec.dependsOn, [{ name: "net", namespace: "infra" }]);
    assert.deepEqual(spec.variables[0], { key: "vpc" });
    assert.doesNotMatch(JSON.stringify(spec), /dependencyRef/);
  });

  it("K2: the reader mounts an object-valued output as a JSON file", () => {
    assert.match(
      objectOf(chain(), "Terraform/infra/net").spec.providersConfig,
      /output "vpc__from__id" \{\s+value += \{ "vpc" = module.operator.vpc_id \}/,
    );
    assert.deepEqual(objectOf(chain(), RUN).spec.variableFiles[0].valueFrom.secret, {
      secretName: "net-outputs",
      items: [{ key: "vpc__from__id", path: "vars-000.tfvars.json" }],
    });
  });

  it("K3: outputs are declared sensitive, not listed", () => {
    const spec = specOf(kuptan({ outputs: ["password"] }));
    assert.equal(spec.outputs, undefined);
    assert.match(spec.providersConfig, /output "password" \{[^}]*sensitive = true/);
  });

  it("K4: each variable of a file is listed, and a file's key is a volume name", () => {
    const spec = specOf(
      kuptan({ variableFiles: ["My.Vars.tfvars"] }),
      {},
      {},
      { "My.Vars.tfvars": "a = 1\n# c = 3\nb = <<E\nd = 4\nE\n" },
    );
    assert.deepEqual(
      spec.variables.filter((entry) => !entry.environmentVariable),
      [{ key: "a" }, { key: "b" }],
    );
    assert.equal(spec.variableFiles[0].key, "vars-000");
    refused(kuptan({ variableFiles: [{ configMap: "c" }] }), /needs `variables`/);
  });

  it("K5: empty and typed values go in a file, and each $ of the rest is doubled", () => {
    const plan = planRun(kuptan({ variables: { empty: "", list: [1], text: "$(HOME) $" } }));
    assert.deepEqual(objectOf(plan, "ConfigMap/infra/run-files").data, {
      "vars-000.tfvars.json": '{"empty":"","list":[1]}',
    });
    assert.deepEqual(objectOf(plan, RUN).spec.variables.slice(0, 3), [
      { key: "empty" },
      { key: "list" },
      { key: "text", value: "$$(HOME) $$" },
    ]);
    refused(kuptan({ env: { A: "" } }), /cannot set an empty environment variable/);
  });

  it("K6: host keys are put in the run's namespace, joined over its runs", () => {
    const other = kuptan({
      ...ssh,
      module: { source: "git@git.example.com:m.git" },
      knownHosts: "git.example.com ssh-ed25519 AAAA",
    });
    const plan = planRun(kuptan(ssh), { other });
    const hosts = "ConfigMap/infra/terraform-operator-known-hosts";
    assert.match(objectOf(plan, hosts).data.known_hosts, /^git.example.com [^]*^github.com /m);
    assert.ok(precedes(plan, hosts, RUN));
    assert.deepEqual(objectOf(plan, RUN).spec.gitSSHKey.valueFrom.secret, {
      secretName: "theirs",
      defaultMode: 384,
      items: [{ key: "key", path: "id_rsa" }],
    });
    refused({ ...other, knownHosts: undefined }, /ssh-keyscan git.example.com/);
  });

  it("K6: a corrected host key starts the run again", () => {
    const of = (key) => specOf(kuptan({ ...ssh, knownHosts: `github.com ssh-ed25519 ${key}` }));
    assert.notDeepEqual(of("AAAA"), of("BBBB"));
  });

  it("K6: a key from the config gets its final newline back", () => {
    const plan = planRun(kuptan({ ...ssh, sshKey: "${secrets.db.password}" }));
    assert.equal(decoded(objectOf(plan, "Secret/infra/run-ssh").data.identity), "unknown-db-password\n");
    assert.equal(objectOf(plan, RUN).spec.gitSSHKey.valueFrom.secret.secretName, "run-ssh");
  });

  it("K7: there are no retries by default, and some bring a warning", () => {
    assert.equal(specOf(kuptan()).retryLimit, undefined);
    assert.equal(specOf(kuptan({ retries: 2 })).retryLimit, 2);
    assert.match(warningsOf(planRun(kuptan({ retries: 2 }))), /may report `Failed`/);
  });

  it("K8: references are checked now, or else against the cluster", () => {
    refused(
      kuptan({ env: { A: "${secrets.db.pasword}", B: "${configMaps.settings.regoin}" } }),
      [/did you mean "password"/, /did you mean "region"/],
      { settings: settings({ region: "eu" }) },
    );
    const { expectations } = planRun(kuptan({ env: { A: "${secrets.theirs.id}" } })).units.at(-1);
    assert.deepEqual(
      expectations.filter(({ type }) => type === "present").map(({ object, keys, soft }) => [object.name, keys, soft]),
      [["theirs", ["id"], false]],
    );
  });

  it("K9: destroy-on-delete is refused, and so is building on a destroyed run", () => {
    refused(kuptan({ onDelete: "destroy" }), /use `engine: tofu-controller`, or set `destroy: true`/);
    refused(kuptan({ dependsOn: ["net"] }), /"net" has `destroy: true`/, { net: kuptan({ destroy: true }) });
    assert.equal(specOf(kuptan({ destroy: true })).destroy, true);
  });

  it("K10: it is not the default engine", () => {
    assert.equal(objectOf(planRun(tofu()), RUN).apiVersion, "infra.contrib.fluxcd.io/v1alpha2");
  });

  it("names the other engine for each setting that it cannot honour", () => {
    const run = kuptan({ approval: "manual", interval: "1h", drift: "repair", runner: {}, outputs: "all" });
    refused(
      run,
      ["approval", "interval", "drift", "runner", "outputs"].map(
        (key) => new RegExp(`run.${key}: .*engine: tofu-controller`),
      ),
    );
  });

  it("lets nothing into its unescaped HCL, and no name past its limit", () => {
    refused(kuptan({ variables: { 'a"': 1 }, outputs: ["a b"] }), [/variables.*not valid/, /outputs.*not valid/]);
    refused(kuptan({ variables: { count: 1 } }), /reserved by Terraform/);
    assertRefused({ workloads: { ["a".repeat(57)]: kuptan() } }, /allows 56/);
  });

  it("gives a namespace's runs one identity", () => {
    const identity = { awsRole: "arn:aws:iam::123456789012:role/tf" };
    const account = objectOf(planRun(kuptan({ identity })), "ServiceAccount/infra/terraform-runner");
    assert.deepEqual(account.metadata.annotations, { "eks.amazonaws.com/role-arn": identity.awsRole });
    refused(kuptan({ identity }), /another `identity`/, { other: kuptan() });
  });
});

describe("traps of tofu-controller", () => {
  const values = (plan) => objectOf(plan, "Release/flux-system/tofu-controller");

  it("T1: a reference becomes varsFrom", () => {
    const spec = specOf(tofu({ variables: { pass: "${secrets.db.password}" } }));
    assert.deepEqual(
      [spec.vars, spec.varsFrom],
      [undefined, [{ kind: "Secret", name: "db", varsKeys: ["password:pass"] }]],
    );
  });

  it("T2: a key that a Secret lacks is refused, even if optional, and so is a choice of none", () => {
    for (const optional of [true, false])
      refused(tofu({ variablesFrom: [{ secret: "db", keys: ["size"], optional }] }), /has no key "size"/);
    for (const keys of [[], {}]) refused(tofu({ variablesFrom: [{ secret: "db", keys }] }), /keys: is empty/);
  });

  it("T3: a list output travels in a file, not as a string", () => {
    const spec = specOf(tofu({ variables: { ids: "${outputs.net.ids}" } }), {
      net: tofu({ outputs: { ids: { type: "list" } } }),
    });
    assert.equal(spec.varsFrom, undefined);
    assert.deepEqual(spec.fileMappings[0].secretRef, { name: "run-inputs", key: "variables.json" });
  });

  it("T4: the driver's own environment is refused", () => {
    for (const key of [
      "TF_VAR_a",
      "TF_CLI_ARGS_plan",
      "TF_LOG",
      "TF_LOG_CORE",
      "TF_LOG_PATH",
      "TF_LOG_PROVIDER",
      "TF_WORKSPACE",
      "TF_INPUT",
      "TF_IN_AUTOMATION",
    ])
      refused(tofu({ env: { [key]: "x" } }), new RegExp(`env.${key}: `));
  });

  it("T5, T6: backendConfig is absent or whole, and never disabled", () => {
    assert.equal(specOf(tofu()).backendConfig, undefined);
    assert.deepEqual(specOf(tofu({ backend: { hcl: 'backend "pg" {}' } })).backendConfig, {
      customConfiguration: 'backend "pg" {}',
    });
    refused(tofu({ backend: { hcl: "cloud {}" } }), /write `cloud` as/);
  });

  it("T7: retries become attempts", () => {
    assert.deepEqual(
      [undefined, 0, 3].map((retries) => specOf(tofu({ retries })).remediation),
      [undefined, { retries: 1 }, { retries: 4 }],
    );
  });

  it("T8: a run goes before all that its finalizer needs", () => {
    const plan = planRun(
      tofu({
        dependsOn: ["net"],
        env: { A: "${secrets.db.password}", B: "${configMaps.settings.a}" },
        providers: 'provider "a" {}',
      }),
      { net: tofu(), settings: settings({ a: "1" }) },
    );
    const account = objectOf(plan, RUN).spec.serviceAccountName;
    const inInfra = [
      "GitRepository/run",
      `ServiceAccount/${account}`,
      `RoleBinding/${account}`,
      "Terraform/net",
      "Secret/db",
      "Secret/run-files",
      "ConfigMap/settings",
    ];
    for (const id of [
      ...inInfra.map((id) => id.replace("/", "/infra/")),
      "Release/flux-system/tofu-controller",
      "Release/flux-system/flux",
      "Namespace/infra",
    ])
      assert.ok(precedes(plan, id, RUN), id);
  });

  it("T9: the plan says which runs hold its finalizer", () => {
    const { holds } = stepOf(planRun(tofu({ dependsOn: ["net"] }), { net: tofu() }), RUN);
    assert.deepEqual([holds.finalizer, holds.on.map(({ name }) => name)], ["tf.dependency.of.run", ["net"]]);
    assertRefused({ workloads: { net: tofu(), ["a".repeat(47)]: tofu({ dependsOn: ["net"] }) } }, /may have 46/);
  });

  it("T10: outputs are written only when wanted", () => {
    assert.deepEqual(
      [[], "all", { id: "vpc_id" }].map((outputs) => specOf(tofu({ outputs })).writeOutputsToSecret),
      [undefined, { name: "run-outputs" }, { name: "run-outputs", outputs: ["vpc_id:id"] }],
    );
  });

  it("T11: nothing waits for a run under manual approval", () => {
    const step = stepOf(planRun(tofu({ approval: "manual" })), RUN);
    assert.deepEqual([step.wait, step.manifest.spec.approvePlan], [false, undefined]);
    refused(tofu({ approval: "manual", wait: true }), /may never be ready/);
    refused(tofu({ variables: { a: "x-${outputs.net.id}" } }), /nothing waits for "net"/, {
      net: tofu({ approval: "manual", outputs: ["id"] }),
    });
  });

  it("T12: runners are bound per namespace, and kept out of the controller's", () => {
    const plan = planRun(tofu());
    assert.deepEqual(values(plan).runner.serviceAccount.allowedNamespaces, []);
    assert.deepEqual(
      stepsOf(plan)
        .filter(({ id }) => id.includes("RoleBinding"))
        .map(({ manifest }) => [manifest.kind, manifest.roleRef.name]),
      [["RoleBinding", "tf-runner-role"]],
    );
    refused(tofu({ namespace: "flux-system" }), /controller's own/);
    for (const serviceAccount of [{ create: false }, { allowedNamespaces: ["a"] }])
      refused(tofu(), /every Secret/, {}, tofuValues({ runner: { serviceAccount } }));
    refused(tofu(), /every run unseen/, {}, tofuValues({ watchAllNamespaces: false }));
  });

  it("T13: the controller follows Flux's namespace, or is let in", () => {
    stepOf(planRun(tofu(), {}, { operators: { flux: { namespace: "gitops" } } }), "Release/gitops/tofu-controller");
    const apart = planRun(tofu(), {}, { operators: { "tofu-controller": { namespace: "tofu" } } });
    const [{ from, ports }] = objectOf(apart, "NetworkPolicy/flux-system/allow-tofu-controller").spec.ingress;
    assert.deepEqual(
      [from[0].namespaceSelector.matchLabels, ports[0].port],
      [{ "kubernetes.io/metadata.name": "tofu" }, 9090],
    );
  });

  it("T14: podSubdomains adds the headless Service", () => {
    const plan = planRun(tofu(), {}, { operators: { "tofu-controller": { podSubdomains: true } } });
    assert.equal(values(plan).usePodSubdomainResolution, true);
    assert.equal(objectOf(plan, "Service/infra/tf-runner").spec.clusterIP, "None");
  });

  it("T15: the message limit is raised, archives are kept, and a checkout can be narrowed", () => {
    const plan = planRun(tofu({ module: { ...tofu().module, checkout: ["shared"] } }));
    const { ignore, sparseCheckout } = objectOf(plan, "GitRepository/infra/run").spec;
    assert.deepEqual(
      [values(plan).runner.grpc.maxMessageSize, ignore, sparseCheckout],
      [64, ".terraform/\n", ["net", "shared"]],
    );
    refused(
      tofu({ module: { source: "github.com/a/b?ref=main", checkout: ["shared"] } }),
      /would leave out a module at the top/,
    );
  });

  it("T16: git@ is rewritten, and a ref is required", () => {
    assert.equal(objectOf(planRun(tofu(ssh)), "GitRepository/infra/run").spec.url, "ssh://git@github.com/acme/m.git");
    refused(tofu({ module: { source: "github.com/acme/m" } }), /has no ref/);
  });

  it("T17: an interval has only units that Go reads", () => {
    for (const interval of ["1d", "0s", "5", "1h 5m", "-1h"]) refused(tofu({ interval }), /a day is 24h/);
    assert.equal(specOf(tofu({ interval: "1h30m" })).interval, "1h30m");
  });

  it("T18: a Terraform version is never made an image tag", () => {
    refused(tofu({ terraformVersion: "1.5.7" }), /set `runner.image`/);
  });

  it("allows references across namespaces only when a run has one", () => {
    assert.equal(values(planRun(tofu())).allowCrossNamespaceRefs, false);
    assert.equal(
      values(planRun(tofu({ dependsOn: [{ name: "dns", namespace: "platform" }] }))).allowCrossNamespaceRefs,
      true,
    );
  });

  it("drops no provider text that it could not check", () => {
    const plan = planRun(tofu({ providers: 'provider "a" { region = "${configMaps.c.region}"' }));
    assert.match(decoded(objectOf(plan, "Secret/infra/run-files").data["slipway_providers.tf"]), /^provider "a"/);
  });

  it("protects a run that destroys on delete", () => {
    assert.equal(stepOf(planRun(tofu({ onDelete: "destroy" })), RUN).protect, true);
    refused(tofu({ onDelete: "destroy", destroy: true }), /set `protect: false`/);
  });
});
