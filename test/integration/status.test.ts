import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { testChart } from "../support/chart";
import { run, useCluster } from "../support/cluster";
import { useController } from "../support/controller";
import { ROOT, SANDBOX, TestStack } from "../support/stack";
import { fluxSources, SOURCES } from "../support/stand-ins/flux-sources";
import { CRDS } from "../support/upstream";

const API = "infra.contrib.fluxcd.io/v1alpha2";
const RUN = `/apis/${API}/namespaces/infra/terraforms/net`;
const MAIN = join(ROOT, "dist/cli/main.js");
const PLAN = "plan-v1-0123456789";
const DEPLOYMENT = `apiVersion: apps/v1
kind: Deployment
metadata: { name: web }
spec:
  selector: { matchLabels: { app: web } }
  template:
    metadata: { labels: { app: web } }
    spec: { containers: [{ name: web, image: example.com/web }] }
`;

describe("slipway status and approve, on a real API server", function () {
  const cluster = useCluster(this);
  useController(cluster, fluxSources());
  let stack, config;
  let clock = Date.UTC(2026, 0);

  const options = () => ({ cwd: stack.folder, env: cluster.env });
  const slipway = (...args) => run(process.execPath, [MAIN, ...args, "--stack", "daily"], options());
  const status = async () =>
    Object.fromEntries(JSON.parse((await slipway("status", "--json")).stdout).items.map((item) => [item.name, item]));
  const live = () => cluster.api("GET", RUN);
  const condition = (type, status, reason, message = "") => ({
    type,
    status,
    reason,
    message,
    lastTransitionTime: new Date((clock += 1000)).toISOString(),
  });
  /** Writes the run's status as its controller would. */
  const report = async (plan, conditions, more = {}) => {
    const { generation } = (await live()).metadata;
    const [source] = await cluster.list(SOURCES, "GitRepository", "infra");
    const about = { observedGeneration: generation, lastAttemptedRevision: source.status.artifact.revision };
    await cluster.api("PATCH", `${RUN}/status`, {
      status: { ...about, lastPlannedGeneration: generation, plan, conditions, ...more },
    });
  };
  const plans = (more?) => report({ pending: PLAN }, [condition("Ready", "True", "TerraformOutputsWritten")], more);
  /** Starts `approve`, and returns once it has approved. */
  const approving = async (...args) => {
    const child = spawn(process.execPath, [MAIN, "approve", "net", stack.file, ...args], options());
    cluster.beforeDown.push(() => child.kill("SIGKILL"));
    let output = "";
    for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (output += text));
    const ended = once(child, "close").then(([code]) => ({ code, output }));
    await Promise.race([once(child.stderr, "data"), ended]);
    assert.match(output, /^Approved/m);
    return { child, ended };
  };
  const assertEnds = async (ending, code, pattern) => {
    const result = await ending;
    assert.match(result.output, pattern);
    assert.equal(result.code, code);
    assert.equal((await live()).spec.approvePlan, undefined);
  };

  before(async () => {
    await cluster.installCrds(CRDS.tofu, ...CRDS.sources);
    const chart = await testChart({ name: "web", files: { "templates/web.yaml": DEPLOYMENT } });
    config = {
      operators: { "tofu-controller": { install: false } },
      workloads: {
        net: {
          type: "terraform",
          namespace: "infra",
          approval: "manual",
          module: { source: "git::https://example.com/m.git?ref=v1" },
          variables: { size: 1 },
        },
        web: { type: "helm", chart },
        settings: { type: "manifests", yaml: "{ apiVersion: v1, kind: ConfigMap, metadata: { name: a } }" },
      },
    };
    stack = new TestStack(cluster, "daily").configure(config);
  });

  it("says to run `pulumi up` before anything is deployed", async () => {
    const { code, stdout } = await slipway("status");
    assert.equal(code, 0);
    assert.match(
      stdout,
      /waiting +workload +settings +ConfigMap settings\/a: it is not deployed\n +next: run `pulumi up`/,
    );
    assert.match((await slipway("approve", "net")).stderr, /^net: Terraform infra\/net is not deployed/);
  });

  it("finds the cause in a release's pods and events", async () => {
    await stack.up();
    const before = await status();
    assert.deepEqual(
      [before.settings.state, before.web.state, before.web.object],
      ["ready", "waiting", "Deployment web/web"],
    );

    const { metadata } = await cluster.get("apps/v1", "Deployment", "web/web");
    const owner = { apiVersion: "apps/v1", kind: "Deployment", name: "web", uid: metadata.uid };
    await cluster.api("POST", "/api/v1/namespaces/web/events", {
      metadata: { name: "e" },
      involvedObject: { ...owner, namespace: "web" },
      type: "Warning",
      reason: "FailedCreate",
      message: "exceeded quota",
    });
    assert.match((await status()).web.cause, /0 of 1 pods are ready; last warning: FailedCreate: exceeded quota/);

    await cluster.api("POST", "/api/v1/namespaces/web/serviceaccounts", { metadata: { name: "default" } });
    await cluster.api("POST", "/api/v1/namespaces/web/pods", {
      metadata: { name: "web-1", ownerReferences: [owner] },
      spec: { containers: [{ name: "web", image: "x" }] },
    });
    const state = { waiting: { reason: "ImagePullBackOff", message: "no such image" } };
    await cluster.api("PATCH", "/api/v1/namespaces/web/pods/web-1/status", {
      status: { containerStatuses: [{ name: "web", state }] },
    });
    const { code, stdout } = await slipway("status");
    assert.equal(code, 1);
    assert.match(
      stdout,
      /failed +workload +web +Deployment web\/web: pod web-1: ImagePullBackOff: no such image\n +next: check the image/,
    );
  });

  it("approves nothing but the pending plan of the present settings", async () => {
    await assertEnds(slipway("approve", "net"), 1, /no plan is pending/);
    await assertEnds(slipway("approve", "nett"), 2, /did you mean "net"/);
    await assertEnds(slipway("approve", "web"), 2, /takes no approval/);
    await plans({ lastPlannedGeneration: 99 });
    await assertEnds(slipway("approve", "net"), 1, /older than the run's settings/);
    await plans();
    await assertEnds(
      slipway("approve", "net", "--plan", "plan-v0"),
      1,
      /the pending plan is plan-v1-0123456789, not plan-v0/,
    );
  });

  it("T11: removes the approval once the plan is applied, and leaves `up` nothing to change", async () => {
    assert.equal((await status()).net.next, `run \`slipway approve net Pulumi.daily.yaml --plan ${PLAN}\``);
    const { ended } = await approving("--plan", PLAN);
    assert.equal((await live()).spec.approvePlan, PLAN);
    await report({ pending: null, lastApplied: PLAN }, [condition("Apply", "True", "TerraformAppliedSucceed")]);
    await assertEnds(ended, 0, /is applied, and the approval is removed/);
    assert.deepEqual(await stack.up(), {});
  });

  it("T11: does not take an earlier apply of the same id for this one, and takes the approval back in time", async () => {
    await report({ pending: PLAN }, (await live()).status.conditions);
    const withdrawn = /not applied yet, and the approval is taken back/;
    await assertEnds(slipway("approve", "net", "--timeout", "1s"), 1, withdrawn);

    stack.configure({ ...config, workloads: { net: { ...config.workloads.net, timeout: "1s" } } });
    await report({ pending: PLAN }, (await live()).status.conditions);
    await assertEnds(slipway("approve", "net"), 1, withdrawn);
    stack.configure(config);
  });

  it("T11: takes the approval back after a failure, an edit and Ctrl-C", async () => {
    await plans();
    const failing = await approving();
    await report({ pending: null }, [condition("Ready", "False", "TFExecApplyFailed", "no permission")]);
    await assertEnds(failing.ended, 1, /failed: TFExecApplyFailed: no permission/);

    await plans();
    const edited = await approving();
    await cluster.api("PATCH", RUN, { spec: { retryInterval: "1m" } });
    await assertEnds(edited.ended, 1, /was changed meanwhile/);

    await plans();
    const interrupted = await approving();
    interrupted.child.kill("SIGINT");
    await assertEnds(interrupted.ended, 1, /taken back/);
  });

  it("T11: after a kill, the `up` that changes a variable drops the approval with it", async () => {
    await plans();
    const { child, ended } = await approving();
    child.kill("SIGKILL");
    await ended;
    await report({ pending: null }, [condition("Ready", "True", "NoDrift")]);
    assert.match((await status()).net.cause, /is left over/);

    config.workloads.net.variables.size = 2;
    assert.deepEqual(await stack.configure(config).up(), { update: 1 });
    const { spec } = await live();
    assert.deepEqual([spec.vars, spec.approvePlan], [[{ name: "size", value: 2 }], undefined]);
  });

  it("removes an approval that was made by hand, and leaves another stack's run alone", async () => {
    await cluster.api("PATCH", RUN, { spec: { approvePlan: "plan-v0" } });
    await assertEnds(slipway("approve", "net"), 1, /earlier approval plan-v0 was still there, and is now removed/);
    await plans();
    await cluster.api("PATCH", RUN, { metadata: { labels: { "slipway/stack": "other.dev" } } });
    await assertEnds(slipway("approve", "net"), 1, /is not this stack's/);
    assert.equal((await status()).net.cause, "it belongs to the stack other.dev");
  });

  it("takes another context from its options, and names the one that is wrong", async () => {
    stack.configure({ ...config, cluster: { ...SANDBOX, context: "elsewhere" } });
    assert.match(
      (await slipway("status")).stderr,
      /^Pulumi.daily.yaml:\d+:\d+: cluster.context: there is no context "elsewhere"/,
    );
    assert.match((await slipway("status", "--context", "typo")).stderr, /^--context: there is no context "typo"/);
    const flags = ["--context", SANDBOX.context, "--kubeconfig", cluster.sandbox.kubeconfig];
    assert.match((await slipway("status", ...flags)).stdout, /ready +workload +settings/);
  });
});
