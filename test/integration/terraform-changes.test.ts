import assert from "node:assert/strict";
import { join } from "node:path";
import { run, useCluster } from "../support/cluster";
import { useController } from "../support/controller";
import { eventually } from "../support/node";
import { ROOT, SANDBOX, TestStack } from "../support/stack";
import { Cloud } from "../support/stand-ins/cloud";
import { fluxSources, SOURCES } from "../support/stand-ins/flux-sources";
import { KUPTAN, terraformOperator } from "../support/stand-ins/terraform-operator";
import { TOFU, tofuController } from "../support/stand-ins/tofu-controller";
import { CRDS } from "../support/upstream";

const MAIN = join(ROOT, "dist/cli/main.js");
const PASSWORD = "marker-password-5e1d";
/** As a module might compute from a secret. No Secret holds it, so only leaving the plan out hides it. */
const DERIVED = "marker-derived-77ab";
const LOCK = { ID: "7c1e0a52", Operation: "OperationTypeApply", Created: "2020-01-02 03:04:05.678 +0000 UTC" };

const moduleAt = (ref) => ({ source: `git::https://example.com/modules.git//net?ref=${ref}` });
const common = { type: "terraform", namespace: "infra", backend: { type: "kubernetes" }, timeout: "60s" };

describe("changes and failures of Terraform runs", function () {
  const cluster = useCluster(this);
  const cloud = new Cloud();
  const refs = { v1: "a", v2: "b", main: "c" };
  const tofu = tofuController(cloud);
  const sources = fluxSources(({ spec }) => refs[Object.values(spec.ref)[0]]);
  const controller = useController(cluster, [...sources, tofu, terraformOperator(cloud)]);
  let stack, config;

  const options = () => ({ cwd: stack.folder, env: cluster.env });
  const slipway = async (...args) => {
    const result = await run(process.execPath, [MAIN, ...args, stack.file], options());
    stack.transcript += result.output;
    return result;
  };
  const ends = async (code, pattern, ...args) => {
    const result = await slipway(...args);
    assert.match(result.output, pattern);
    assert.equal(result.code, code, result.output);
    return result;
  };
  const live = (name) => cluster.get(TOFU, "Terraform", `infra/${name}`);
  const readyOf = async (name) => (await live(name)).status.conditions.find(({ type }) => type === "Ready");
  const appliesOf = (name) =>
    cloud.applied
      .filter((one) => one.name === name)
      .map(({ revision, variables }) => [revision.split("@")[0], variables.size]);
  const edit = (name, changes) => {
    Object.assign(config.workloads[name], changes);
    return stack.configure(config);
  };
  const withSize = (size) => ({ variables: { size, password: "${secrets.db.password}" } });
  const pod = (name, startedAt) => {
    const path = "/api/v1/namespaces/infra/pods";
    return {
      async start() {
        await cluster.api("POST", "/api/v1/namespaces/infra/serviceaccounts", { metadata: { name: "default" } });
        await cluster.api("POST", path, { metadata: { name }, spec: { containers: [{ name: "runner", image: "x" }] } });
        const containerStatuses = [{ name: "runner", state: { running: { startedAt } } }];
        await cluster.api("PATCH", `${path}/${name}/status`, { status: { phase: "Running", containerStatuses } });
      },
      kill: () => cluster.api("DELETE", `${path}/${name}`),
    };
  };

  before(async () => {
    await cluster.installCrds(CRDS.tofu, CRDS.kuptan, ...CRDS.sources);
    const spec = { url: "https://example.com/theirs.git", ref: { branch: "main" }, interval: "1m" };
    await cluster.apply({
      apiVersion: SOURCES,
      kind: "GitRepository",
      metadata: { name: "theirs", namespace: "infra" },
      spec,
    });
    cloud.outputs = ({ revision }) => ({ id: `id-of-${/v\d/.exec(revision)}` });
    const theirs = { sourceRef: { kind: "GitRepository", name: "theirs" } };
    config = {
      cluster: { ...SANDBOX, wait: true },
      operators: { "tofu-controller": { install: false }, "terraform-operator": { install: false } },
      secrets: { db: { data: { password: PASSWORD } } },
      outputs: { old: "${outputs.old.id}" },
      workloads: {
        net: { ...common, module: moduleAt("v1"), ...withSize(1), outputs: ["id"] },
        app: {
          type: "manifests",
          yaml: '{ apiVersion: v1, kind: Secret, metadata: { name: net }, stringData: { id: "${outputs.net.id}" } }',
        },
        borrowed: { ...common, module: theirs, retries: 1 },
        manual: { ...common, module: moduleAt("v1"), ...withSize(1), approval: "manual" },
        watched: { ...common, module: theirs, drift: "report" },
        old: {
          ...common,
          module: moduleAt("v1"),
          engine: "terraform-operator",
          terraformVersion: "1.10.5",
          outputs: ["id"],
        },
      },
    };
    cloud.resources.set("watched", { token: DERIVED });
    stack = new TestStack(cluster, "changes").configure(config);
    await stack.up();
  });

  it("waits for a raised ref and copies its outputs, and applies it only with the new variables", async () => {
    assert.equal((await stack.outputs()).old, "id-of-v1");
    await edit("net", { module: moduleAt("v2"), ...withSize(2) }).up();
    assert.deepEqual(appliesOf("net"), [
      ["v1", 1],
      ["v2", 2],
    ]);
    assert.deepEqual(await cluster.secret("app/net"), { id: "id-of-v2" });
  });

  it("waits for the present revision of someone else's source, and through the retries that it is given", async () => {
    let attempts = 0;
    cloud.fault = ({ name, step }) =>
      name === "borrowed" && step === "apply" && attempts++ === 0 ? "Error: throttled" : undefined;
    refs.main = "d";
    await eventually(async () => assert.notEqual((await readyOf("borrowed")).status, "True"));
    assert.deepEqual(await stack.up(), {});
    assert.deepEqual([attempts, appliesOf("borrowed").length], [2, 2]);
  });

  it("fails with Flux's words for a ref that does not exist, and leaves the run as it was", async () => {
    const { generation } = (await live("net")).metadata;
    await edit("net", { module: moduleAt("v9"), ...withSize(9) }).refused(
      /workloads\.net.*couldn't find remote ref "v9"/s,
    );
    assert.equal((await live("net")).metadata.generation, generation);
    assert.equal(appliesOf("net").length, 2);
  });

  it("does not take the old Ready for a change that fails, and gives Terraform's error without the secret", async () => {
    cloud.fault = ({ variables: { size, password }, step }) =>
      size === 3 && step === "apply" ? `Error: quota exceeded for ${password}` : undefined;
    await edit("net", { module: moduleAt("v2"), ...withSize(3) }).refused(/Error: quota exceeded for \[secret\]/);
  });

  it("says steadily that the run has failed, while its controller tries again", async () => {
    // Each attempt now starts by putting a whole plan into the status.
    cloud.resources.get("net").token = DERIVED;
    for (const reason of ["Progressing", "DriftDetected", "TFExecApplyFailed"]) {
      await eventually(async () => assert.equal((await readyOf("net")).reason, reason));
      await tofu.paused(async () => {
        const { state, cause } = (await stack.status()).net;
        assert.match(`${state}: ${cause}`, /^failed: .*keeps retrying.*quota exceeded for \[secret\]/s);
        if (reason === "DriftDetected") await stack.refused(/quota exceeded/);
      });
    }
    await ends(0, /^net: .*quota exceeded for \[secret\]/s, "logs", "net");
  });

  it("does not take the old failure for the change that mends it", async () => {
    await edit("net", withSize(4)).up();
    assert.deepEqual(appliesOf("net").at(-1), ["v2", 4]);
    assert.equal(
      (await cluster.list(SOURCES, "GitRepository", "infra")).filter(({ metadata }) => /^net-/.test(metadata.name))
        .length,
      1,
    );
  });

  it("retries a run that has no retries left", async () => {
    cloud.fault = ({ name }) => (name === "borrowed" ? "Error: access denied" : undefined);
    await ends(1, /no retries left.*access denied/s, "retry", "borrowed");
    await eventually(async () =>
      assert.ok((await live("borrowed")).status.conditions.some(({ type }) => type === "Stalled")),
    );
    assert.match((await stack.status()).borrowed.cause, /no retries left.*access denied/s);
    cloud.fault = () => undefined;
    assert.deepEqual(JSON.parse((await ends(0, /ready/, "retry", "borrowed", "--json")).stdout), {
      name: "borrowed",
      state: "ready",
    });
    await ends(2, /"app" has no run to retry/, "retry", "app");
  });

  it("breaks the lock of a runner that is gone, and no other", async () => {
    cloud.locks.set("net", { ...LOCK, Who: "ann@laptop" });
    await ends(1, /held by ann@laptop.*force-unlock 7c1e0a52/, "retry", "net", "--unlock");
    assert.match((await stack.status()).net.next, /slipway retry net .*--unlock/);

    cloud.locks.set("net", { ...LOCK, Who: "runner@net-tf-runner" });
    const [holder, successor] = ["2020-01-02T03:00:00Z", "2020-01-02T04:00:00Z"].map((time) =>
      pod("net-tf-runner", time),
    );
    await holder.start();
    await ends(1, /net-tf-runner, is still running/, "retry", "net", "--unlock");
    assert.ok(cloud.locks.has("net"));

    await holder.kill();
    await successor.start();
    await ends(0, /it is ready.*Breaking the lock 7c1e0a52/s, "retry", "net", "--unlock");
    assert.ok(!cloud.locks.has("net"));
    assert.notEqual((await live("net")).spec.tfstate.forceUnlock, "yes");
    await successor.kill();
  });

  it("shows a plan without its secrets, and on a terminal applies it only if told to", async () => {
    const command = [process.execPath, MAIN, "approve", "manual", stack.file].map((word) => `'${word}'`).join(" ");
    const terminal =
      process.platform === "darwin" ? ["-q", "/dev/null", "sh", "-c", command] : ["-qec", command, "/dev/null"];
    const answering = (input) => run("script", terminal, { ...options(), input });
    const declined = await answering("n\n");
    assert.match(
      declined.output,
      /cloud_thing.main will be created.*password = "\[secret\]".*Apply plan-v1-\w+\?.*not approved/s,
    );
    assert.deepEqual([declined.code, appliesOf("manual")], [1, []]);
    assert.deepEqual([(await answering("yes\n")).code, appliesOf("manual")], [0, [["v1", 1]]]);
  });

  it("has a plan to approve when the infrastructure of a manual run drifts, and asks no script", async () => {
    await eventually(async () => assert.equal((await stack.status()).manual.state, "ready"), 30);
    cloud.resources.get("manual").size = 7;
    tofu.wake("manual");
    await eventually(async () => assert.ok((await live("manual")).status.plan.pending), 30);
    await ends(0, /~ size = 7 -> 1.*is applied/s, "approve", "manual");
    assert.equal(cloud.resources.get("manual").size, 1);
  });

  it("retries a Job of terraform-operator, and frees the Lease that its dead runner held", async () => {
    const lock = { ...LOCK, Who: "root@old-abc123-x7k2p", Created: "2020-01-02T03:04:05.678Z" };
    await cluster.apply({
      apiVersion: "coordination.k8s.io/v1",
      kind: "Lease",
      metadata: {
        name: "lock-tfstate-default-old",
        namespace: "infra",
        annotations: { "app.terraform.io/lock-info": JSON.stringify(lock) },
      },
      spec: { holderIdentity: lock.ID },
    });
    await ends(1, /^old: its Job failed/m, "retry", "old");
    const holder = pod("old-abc123-x7k2p", "2020-01-02T03:00:00Z");
    await holder.start();
    await ends(1, /is still running/, "retry", "old", "--unlock");
    await holder.kill();
    assert.equal(JSON.parse((await ends(0, /ready/, "retry", "old", "--unlock", "--json")).stdout).unlocked, lock.ID);
    assert.equal((await cluster.get(KUPTAN, "Terraform", "infra/old")).status.runStatus, "Completed");
  });

  it("leaves `up` nothing to change after all that", async () => {
    assert.deepEqual(await stack.up("--refresh"), {});
  });

  it("gives no outputs of a run that is destroyed", async () => {
    await edit("old", { destroy: true }).up();
    assert.equal((await stack.outputs()).old ?? null, null);
  });

  it("has kept the plans in the status out of the state and of all that was printed", async () => {
    await eventually(async () => assert.match((await readyOf("watched")).message, new RegExp(DERIVED)));
    await tofu.paused(async () => {
      await stack.pulumi("refresh", "--yes", "--skip-preview", "--diff");
      assert.match((await stack.status()).watched.cause, /has drifted/);
    });
    await stack.assertHidden(PASSWORD, DERIVED);
    assert.deepEqual([...controller.faults], []);
  });
});
