import assert from "node:assert/strict";
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { utimesSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { withLock } from "../../../cli/sandbox/lock";
import { folderOf } from "../../support/plan";
import { ROOT } from "../../support/stack";

describe("a file lock", () => {
  let holder: ChildProcess | undefined;
  afterEach(() => holder?.kill("SIGKILL"));

  /** Another process takes the lock, and then runs `script`. */
  async function holdElsewhere(lock: string, script: string) {
    const program = `require("./dist/cli/sandbox/lock").withLock(${JSON.stringify(lock)}, () => {}, async () => {
      ${script}
    })`;
    holder = spawn(process.execPath, ["-e", program], { cwd: ROOT, stdio: ["ignore", "pipe", "inherit"] });
    return String((await once(holder.stdout!, "data"))[0]);
  }

  it("stays with a holder that is stalled, however old, and passes to waiters one by one when that is killed", async () => {
    const lock = join(folderOf(), "lock");
    await holdElsewhere(lock, `console.log("held"); await new Promise(() => setInterval(() => {}, 1000));`);
    holder.kill("SIGSTOP");
    utimesSync(lock, 0, 0);
    const events: string[] = [];
    const work = async (): Promise<void> => {
      events.push("in");
      await sleep(150);
      events.push("out");
    };

    const waiters = [1, 2].map(() => withLock(lock, () => events.push("waits"), work));
    while (events.length < 2) await sleep(5);
    await sleep(250);
    events.push("killed");
    holder.kill("SIGKILL");
    await Promise.all(waiters);

    assert.deepEqual(events, ["waits", "waits", "killed", "in", "out", "in", "out"]);
  });

  it("is not kept by a server that its holder started", async () => {
    const lock = join(folderOf(), "lock");
    const server = await holdElsewhere(
      lock,
      `console.log(String(child_process.spawn("sleep", ["600"], { detached: true, stdio: "ignore" }).pid));
      await new Promise(() => {});`,
    );
    try {
      holder.kill("SIGKILL");
      await once(holder, "exit");
      await withLock(lock, assert.fail, async () => {});
    } finally {
      process.kill(Number(server), "SIGKILL");
    }
  });

  it("is released when the work fails", async () => {
    const lock = join(folderOf(), "lock");
    await assert.rejects(
      withLock(lock, assert.fail, () => Promise.reject(new Error("failed"))),
      /failed/,
    );
    assert.equal(await withLock(lock, assert.fail, async () => "again"), "again");
  });

  it("says what to set when its folder cannot be written", async () => {
    const lock = join(folderOf({ file: "" }), "file", "lock");
    await assert.rejects(withLock(lock, assert.fail, assert.fail), /Cannot write to .*SLIPWAY_CACHE/);
  });
});
