// A real node, shared by the suites of test/live. So each must use namespaces, stack names and ports of its own.
import assert from "node:assert/strict";
import type { SpawnOptions } from "node:child_process";
import { once } from "node:events";
import { chmodSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { dropSandbox, startSandbox } from "../../cli/sandbox";
import { NODE_ADDRESS } from "../../cli/sandbox/control-plane/ports";
import { TestCluster } from "./cluster";
import { folderOf } from "./plan";

export { BUSYBOX_IMAGE as BUSYBOX } from "../../cli/sandbox/node/config";

/** A stack's `cluster` for the node, with waiting on. */
export const NODE = { type: "existing", context: "slipway-sandbox" };

const COLD_TOOLCHAIN_MS = 60 * 60_000;
const TEST_MS = 10 * 60_000;

export class TestNode extends TestCluster {
  /** Where pods reach a program that `spawn` started. Cluster DNS answers there too. */
  readonly address = NODE_ADDRESS;

  override async start(dir = folderOf()) {
    await startSandbox({ dir, node: true });
    return super.start(dir);
  }

  /**
   * Makes an image of busybox and `files`: a folder, or contents by path, where one that starts with `#!` is a program.
   * `config` is an OCI image's, as in `{ Cmd: ["httpd", "-f"] }`. Do not tag it `latest`, which is always pulled.
   */
  async loadImage(name: string, files: string | Record<string, string | Buffer> = {}, config = {}) {
    const folder = typeof files === "string" ? files : folderOf(files);
    for (const [path, content] of typeof files === "string" ? [] : Object.entries(files)) {
      if (content.slice(0, 2).toString() === "#!") chmodSync(join(folder, path), 0o755);
    }
    await this.sandbox.node.build({ names: [name], folder, config });
  }

  /**
   * Starts a program of this machine in the node's network, until the suite ends. It sees the machine's files, resolves
   * names by cluster DNS, and reaches pods, Services and, by `KUBECONFIG`, the API server. The test itself cannot reach
   * it: use `run`. `output()` gives all that it has printed.
   */
  spawn(program: string, args: string[] = [], options: SpawnOptions = {}) {
    const child = this.sandbox.node.spawn(program, args, { env: this.env, ...options });
    let output = "";
    for (const stream of [child.stdout, child.stderr]) stream?.on("data", (chunk) => (output += chunk));
    const ended = once(child, "exit");
    const stop = async () => void (child.kill("SIGKILL"), await ended);
    this.beforeDown.push(stop);
    return Object.assign(child, { output: () => output, stop });
  }

  /** Runs a program of this machine in the node's network, to its end. */
  async run(program: string, args: string[] = [], { input = "", ...options } = {}) {
    const child = this.sandbox.node.spawn(program, args, { env: this.env, ...options });
    child.stdin.on("error", () => {}).end(input);
    const [stdout, stderr] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);
    return { code: child.exitCode ?? 1, stdout, stderr, output: stdout + stderr };
  }
}

/** Tries `check` until it does not throw, and gives its result. At the deadline its error stands. */
export async function eventually<T>(check: () => T | Promise<T>, seconds = 120): Promise<T> {
  const deadline = Date.now() + seconds * 1000;
  for (;;) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
    await sleep(300);
  }
}

const ownFolders = new WeakMap<Mocha.Suite, string>();

/** The folder that SLIPWAY_TEST_NODE names, as under `npm run test:live`, or else one that goes when Mocha ends. */
function sharedFolder(suite: Mocha.Suite): string {
  if (process.env.SLIPWAY_TEST_NODE) return process.env.SLIPWAY_TEST_NODE;
  if (suite.parent) return sharedFolder(suite.parent);
  if (!ownFolders.has(suite)) {
    ownFolders.set(suite, folderOf());
    suite.afterAll(() => dropSandbox({ dir: ownFolders.get(suite) }));
  }
  return ownFolders.get(suite);
}

/** Call it in a `describe`. Its tests build on one another, so the first failure ends them. */
export function useNode(suite: Mocha.Suite) {
  const node = new TestNode();
  const dir = sharedFolder(suite);
  suite.timeout(TEST_MS).slow(TEST_MS);
  beforeEach(() => assert.ok(!suite.tests.some((test) => test.isFailed()), "an earlier test of this suite failed"));
  before(async function () {
    this.timeout(COLD_TOOLCHAIN_MS);
    await node.start(dir);
  });
  after(async () => {
    for (const stop of node.beforeDown) await stop();
  });
  return node;
}
