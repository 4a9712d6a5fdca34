import assert from "node:assert/strict";
import { chmodSync } from "node:fs";
import { delimiter, join } from "node:path";
import { deploy, destroy } from "../../dist/stacks/automation";
import { MANY } from "../../stacks/automation/passes";
import { run, useCluster } from "../support/cluster";
import { folderOf } from "../support/plan";
import { SANDBOX } from "../support/stack";

const secrets = (from: number, to: number, data) =>
  Object.fromEntries(
    Array.from({ length: to - from }, (_, index) => [`login-${from + index}`, { namespaces: ["apps"], data }]),
  );
const GENERATED = secrets(0, MANY, { word: { generate: {} } });

describe("a large deployment through slipway/automation", function () {
  const cluster = useCluster(this);
  const on = (more = {}, env = {}) => ({
    project: "flows",
    stack: "large",
    env: { ...cluster.sandbox.env, ...env },
    config: { cluster: SANDBOX, secrets: { ...GENERATED, ...more } },
  });
  const live = async () =>
    (await cluster.list("v1", "Secret", "apps")).map(({ metadata, data }) => `${metadata.uid} ${data.word}`);

  /** Variables under which these lines run before each call of `pulumi`, which they reach as `$real`. */
  async function withHook(lines: string) {
    const real = (await run("sh", ["-c", "command -v pulumi"], { env: cluster.env })).stdout.trim();
    const folder = folderOf({ pulumi: `#!/bin/sh\nreal='${real}'\n${lines}\nexec "$real" "$@"\n` });
    chmodSync(join(folder, "pulumi"), 0o755);
    return { PATH: folder + delimiter + cluster.env.PATH };
  }
  let first;

  it("counts each resource once over its passes", async () => {
    const events = [];
    const { changes, resources } = await deploy({ ...on(), onEvent: (event) => events.push(event) });
    first = await live();
    assert.equal(first.length, MANY);

    // A component, a password and a Secret each; the stack, platform, cluster, pin, provider, guard and namespace.
    assert.deepEqual(changes, { create: 3 * MANY + 7, update: 0, replace: 0, delete: 0, same: 0 });
    assert.equal(new Set(resources.map(({ type, name }) => type + name)).size, resources.length);
    assert.doesNotMatch(JSON.stringify(events), /unrecorded/);
  });

  it("deletes nothing when another call has deployed since it read the state", async () => {
    const once = join(folderOf(), "once");
    const stale = await withHook(
      `case "$*" in *"stack export"*) mkdir '${once}' 2>/dev/null && echo {} && exit;; esac`,
    );
    const { changes } = await deploy(on({}, stale));
    assert.deepEqual(changes, { create: 0, update: 0, replace: 0, delete: 0, same: 3 * MANY + 7 });
    assert.deepEqual(await live(), first);
  });

  it("stops when another call comes between its passes", async () => {
    const urn = "urn:pulumi:large::flows::pulumi:index:Stash::slipway/unrecorded-objects";
    const between = await withHook(
      `case "$PULUMI_SKIP_CHECKPOINTS $*" in true*" up "*) "$real" state delete --yes --stack large '${urn}';; esac`,
    );
    await assert.rejects(deploy(on(secrets(MANY, 2 * MANY, { word: "x" }), between)), /between the passes/);
    assert.deepEqual(await live(), first);
  });

  it("destroys all of it", async () => {
    assert.equal((await destroy(on())).changes.delete, 3 * MANY + 7);
    assert.deepEqual(await live(), []);
  });
});
