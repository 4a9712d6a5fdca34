import assert from "node:assert/strict";
import { parse } from "yaml";
import { Cluster, Forseti } from "../../components";
import { isSecretValue, revealed } from "../support/mocks";
import { CLIENT, deployed, FOUND, mocked, NEW, ON_VM, own } from "./forseti-support";

const namesOf = (resources, type) =>
  own(resources, type)
    .map(({ inputs }) => (inputs.name ?? inputs.accountId ?? inputs.metadata.name).replace(/^forseti-|-1a2b3c4d$/g, ""))
    .sort();
const pick = (inputs, keys) => Object.fromEntries(keys.map((key) => [key, revealed(inputs)[key]]));
const SERVER = "forseti-server-gcp-1a2b3c4d@acme.iam.gserviceaccount.com";

describe("Forseti, under mocks", function () {
  // The first test loads Google's SDK.
  this.timeout(120_000);

  const modes = [
    { title: "an existing cluster", settings: {}, others: {}, clusters: 0, vm: false },
    { title: "a new cluster", settings: {}, others: { cluster: NEW }, clusters: 1, vm: false },
    { title: "a VM", settings: ON_VM, others: {}, clusters: 0, vm: true },
  ];
  for (const { title, settings, others, clusters, vm } of modes) {
    for (const client of [false, true]) {
      describe(`on ${title}, ${client ? "with" : "without"} a client VM`, () => {
        let all;
        before(async () => (all = await deployed({ ...settings, ...(client && CLIENT) }, others)));
        const when = (condition, ...names) => (condition ? names : []);

        it("makes what the mode needs, and nothing else (trap 7)", () => {
          assert.deepEqual(
            {
              clusters: all.ofType("gcp:container/cluster:Cluster").length,
              vms: namesOf(all, ":Instance"),
              accounts: namesOf(all, ":Account"),
              buckets: namesOf(all, ":Bucket"),
              databases: namesOf(all, ":DatabaseInstance"),
              firewalls: namesOf(all, ":Firewall"),
              networks: [...namesOf(all, ":Network"), ...namesOf(all, ":RouterNat")],
              pods: [...namesOf(all, ":Deployment"), ...namesOf(all, ":CronJob")],
              kubernetes: all.some(({ type }) => type.includes("kubernetes")),
              balancers: own(all, "v1:Service").filter(({ inputs }) => inputs.spec.type === "LoadBalancer").length,
            },
            {
              clusters,
              vms: [...when(client, "client-vm"), ...when(vm, "server-vm")],
              accounts: ["client-gcp", "server-gcp"],
              buckets: ["cai-export", ...when(client, "client"), "server"],
              databases: ["server-db"],
              firewalls: [
                ...when(client, "client-deny", "client-ssh"),
                ...when(vm, "server-deny", ...when(client, "server-grpc"), "server-ssh"),
              ],
              networks: when(vm, "network", "nat"),
              pods: when(!vm, "database", "server", "orchestrator"),
              kubernetes: !vm,
              balancers: Number(client && !vm),
            },
          );
        });

        const server = () =>
          vm ? all.named("forseti/server", ":Instance") : all.named("forseti-server", ":Deployment");

        it("starts the server after its APIs, roles, rules, database and NAT, and its callers after it (traps 9, 11)", () => {
          const apis = all
            .ofType("gcp:projects/service:Service")
            .filter(({ name }) => /cloudasset|sqladmin/.test(name));
          const types = [
            "IAMMember",
            "IamMember",
            ":SecretVersion",
            ":BucketObject",
            ":Database",
            ":User",
            ":RouterNat",
            ":Firewall",
          ];
          assert.equal(apis.length, 2);
          for (const earlier of [...apis, ...types.flatMap((type) => own(all, type))])
            assert.ok(all.follows(server(), earlier), earlier.name);
          const callers = [...own(all, ":CronJob"), ...own(all, ":Instance")].filter((one) => one !== server());
          assert.equal(callers.length, Number(!vm) + Number(client));
          for (const caller of callers) assert.ok(all.follows(caller, server()), caller.name);
        });

        it("keeps the password secret, and out of VMs and buckets (trap 10)", () => {
          const password = all.named("database-password", ":RandomPassword");
          assert.equal(password.inputs.special, false);
          const open = JSON.stringify(
            [...all].map(({ inputs }) => inputs),
            (_, item) => (isSecretValue(item) ? "" : item),
          );
          const value = `generated-${password.name}`;
          assert.equal(revealed(all.named("database", ":User").inputs).password, value);
          for (const form of [value, Buffer.from(value).toString("base64")]) assert.ok(!open.includes(form));
          for (const one of [...own(all, ":Instance"), ...own(all, ":BucketObject")])
            assert.ok(!JSON.stringify(one.inputs).includes(value), one.name);
        });

        it("pins each argument that would replace a bucket or the database", () => {
          const region = vm ? "europe-west4" : "europe-west1";
          const instance = "forseti-server-db-1a2b3c4d";
          const bucketKeys = [
            "name",
            "location",
            "project",
            "customPlacementConfig",
            "enableObjectRetention",
            "hierarchicalNamespace",
          ];
          const given = (name, type, keys) => JSON.parse(JSON.stringify(pick(all.named(name, type).inputs, keys)));
          assert.deepEqual(all.named("p/RandomId/forseti/forseti/suffix").inputs, { byteLength: 4 });
          for (const key of ["server", "cai-export", ...when(client, "client")]) {
            assert.deepEqual(given(`p/Bucket/forseti/forseti/${key}`, "", bucketKeys), {
              name: `forseti-${key}-1a2b3c4d`,
              location: region,
            });
          }
          const database = all.named("p/DatabaseInstance/forseti/forseti/database");
          const { settings, ...top } = database.inputs;
          assert.deepEqual(top, { name: instance, region, databaseVersion: "MYSQL_5_7", deletionProtection: true });
          assert.deepEqual(
            [
              settings.diskType,
              settings.diskSize,
              settings.collation,
              settings.timeZone,
              settings.ipConfiguration.privateNetwork,
            ],
            ["PD_SSD", 25, undefined, undefined, undefined],
          );
          assert.deepEqual(database.ignoreChanges, ["settings.diskSize"]);
          assert.deepEqual(all.named("p/Database/forseti/forseti/database").inputs, {
            instance,
            name: "forseti_security",
          });
          assert.deepEqual(
            given("p/User/forseti/forseti/database", "", ["instance", "name", "host", "type", "project"]),
            {
              instance,
              name: "forseti_security_user",
              host: "%",
            },
          );
        });

        if (!vm) {
          it("binds both Kubernetes accounts, once the identity pool exists (trap 7, GKE trap 10)", () => {
            const bindings = own(all, "serviceaccount/iAMMember:IAMMember");
            assert.deepEqual(
              bindings.map(({ inputs }) => `${/server|client/.exec(inputs.serviceAccountId)} ${inputs.member}`).sort(),
              [
                "client serviceAccount:acme.svc.id.goog[forseti/forseti-orchestrator]",
                "server serviceAccount:acme.svc.id.goog[forseti/forseti-server]",
              ],
            );
            for (const cluster of all.ofType("gcp:container/cluster:Cluster"))
              for (const binding of bindings) assert.ok(all.follows(binding, cluster));
            const account = all.named("forseti-server", ":ServiceAccount");
            assert.equal(account.inputs.metadata.annotations["iam.gke.io/gcp-service-account"], SERVER);
          });
        }
        if (client) {
          it("tells the client where the server is, and gives no VM a public address (traps 6, 10)", () => {
            const config = revealed(all.named("forseti_conf_client.yaml").inputs);
            assert.deepEqual(parse(config.content), { server_ip: "10.0.0.2" });
            const listens = vm
              ? server().inputs.networkInterfaces[0].networkIp
              : all.named("forseti-server", "v1:Service").inputs.spec.loadBalancerIP;
            assert.equal(listens, "10.0.0.2");
            for (const { inputs } of own(all, ":Instance"))
              assert.deepEqual(Object.keys(inputs.networkInterfaces[0]).sort(), ["networkIp", "subnetwork"]);
            for (const { inputs } of own(all, ":Firewall").filter(({ inputs }) => inputs.allows))
              assert.match(
                String(inputs.sourceRanges ?? inputs.sourceServiceAccounts),
                /^(35\.235\.240\.0\/20$|forseti-client-gcp)/,
              );
          });
        }
      });
    }
  }

  it("protects the database with its instance, until `protect: false` (trap 13)", async () => {
    const guards = (all) => {
      const { deletionProtection, settings } = all.named("database", ":DatabaseInstance").inputs;
      const kept = own(all, "").filter(({ protect }) => protect);
      const { forceDestroy } = all.named("server", ":Bucket").inputs;
      return [
        kept.map(({ name }) => name.split("/")[1]).sort(),
        deletionProtection,
        settings.deletionProtectionEnabled,
        forceDestroy,
      ];
    };
    assert.deepEqual(guards(await deployed(ON_VM)), [
      ["Bucket", "Database", "DatabaseInstance", "RandomId"],
      true,
      true,
      false,
    ]);
    assert.deepEqual(guards(await deployed({ ...ON_VM, protect: false })), [[], false, false, true]);
  });

  it("grants reading on every root, and storage and signing on nothing wider than needed (traps 10, 11)", async () => {
    const roots = ["folders/7", "organizations/8", "projects/other-project"];
    const all = await deployed({ ...ON_VM, organizationId: undefined, roots, adminEmail: "admin@example.com" });
    const grants = own(all, "IAMMember").map(({ inputs }) => inputs);
    const rolesOn = (key, value) =>
      grants
        .filter((grant) => grant[key] === value)
        .map(({ role }) => role)
        .sort();
    assert.deepEqual(rolesOn("project", "acme"), [
      "roles/cloudsql.client",
      "roles/logging.logWriter",
      "roles/monitoring.metricWriter",
    ]);
    const readers = rolesOn("orgId", "8");
    assert.equal(readers.length, 10);
    assert.deepEqual(
      readers.filter((role) => !/[vV]iewer$|browser$|Consumer$/.test(role)),
      [],
    );
    assert.deepEqual([rolesOn("folder", "folders/7"), rolesOn("project", "other-project")], [readers, readers]);
    assert.deepEqual(rolesOn("serviceAccountId", `projects/acme/serviceAccounts/${SERVER}`), [
      "roles/iam.serviceAccountTokenCreator",
    ]);
    assert.deepEqual([...new Set(grants.map(({ member }) => member))], [`serviceAccount:${SERVER}`]);
  });

  it("grants the roles that write only when asked", async () => {
    const all = await deployed({
      ...ON_VM,
      enforcer: true,
      notify: { securityCenterSource: "organizations/9/sources/1" },
    });
    assert.equal(all.named("compute.securityAdmin").inputs.orgId, "123456789012");
    assert.equal(all.named("securitycenter.findingsEditor").inputs.orgId, "9");
    assert.equal(all.named("securitycenter.googleapis.com").inputs.disableOnDestroy, false);
  });

  it("hands a VM its notifiers' keys through Secret Manager alone (traps 5, 10)", async () => {
    const secrets = { slack: { data: { url: "marker-hook" } } };
    const all = await deployed({ ...ON_VM, notify: { slackWebhook: "${secrets.slack.url}" } }, { secrets });
    const holders = [...all].filter(({ inputs }) => JSON.stringify(inputs).includes("marker-hook"));
    assert.deepEqual(
      holders.map(({ name }) => name),
      ["p/SecretVersion/forseti/forseti/server-config"],
    );
    assert.ok(isSecretValue(holders[0].inputs.secretData));
  });

  it("joins a subnetwork of the user's, with NAT only if asked (trap 9)", async () => {
    const all = await deployed({ ...ON_VM, subnetwork: "theirs", nat: true });
    assert.deepEqual(own(all, ":Network"), []);
    assert.equal(all.named("nat", ":Router").inputs.network, "their-network");
    assert.equal(all.named("server", ":Instance").inputs.networkInterfaces[0].subnetwork, "their-subnetwork");
    assert.deepEqual(own(await deployed({ ...ON_VM, subnetwork: "theirs" }), ":Router"), []);
  });

  it("works as a component of its own", async () => {
    let forseti;
    const all = await mocked(() => {
      const cluster = new Cluster("main", FOUND);
      forseti = new Forseti("audit", { cluster, folderId: "7", domain: "example.com" });
    });
    assert.equal(forseti.address, "audit-server.audit.svc:50051");
    assert.deepEqual(namesOf(all, ":Deployment"), ["audit-database", "audit-server"]);
    assert.deepEqual(namesOf(all, ":DatabaseInstance"), ["server-db"]);
  });
});
