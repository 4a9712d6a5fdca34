import assert from "node:assert/strict";
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readdirSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { withLock } from "../../../cli/sandbox/lock";
import { identify, isRunning, type ProcessId, terminate } from "../../../cli/sandbox/processes";
import { withProgress } from "../../../cli/sandbox/progress";

describe("sandbox processes", () => {
  let child: ChildProcess;
  let id: ProcessId;
  let dir: string;

  beforeEach(async () => {
    dir = mkdtempSync(join(tmpdir(), "slipway-lock-"));
    const stubborn = `process.on("SIGTERM", () => {}); setInterval(() => {}, 1000); console.log("ready")`;
    child = spawn(process.execPath, ["-e", stubborn]);
    await once(child.stdout!, "data");
    id = identify(child.pid!) ?? assert.fail("the child is not running");
  });
  afterEach(() => {
    child.kill("SIGKILL");
    rmSync(dir, { recursive: true });
  });

  it("ends one that ignores SIGTERM", async () => {
    await terminate(id, 50);
    assert.equal(isRunning(id), false);
  });

  it("leaves alone a stranger that has a recorded pid", async () => {
    await terminate({ pid: id.pid, started: "before the reboot" }, 50);
    assert.equal(isRunning(id), true);
  });

  it("waits for a lock's holder, and when that dies lets the waiters in one by one", async () => {
    const lock = join(dir, "lock");
    symlinkSync(JSON.stringify(id), lock);
    const events: string[] = [];
    const work = async (): Promise<void> => {
      events.push("in");
      await sleep(150);
      events.push("out");
    };

    const waiters = [1, 2].map(() => withLock(lock, () => events.push("waits"), work));
    await terminate(id, 0);
    await Promise.all(waiters);

    assert.deepEqual(events, ["waits", "waits", "in", "out", "in", "out"]);
    assert.deepEqual(readdirSync(dir), []);
  });

  it("shows that a long step is alive", async () => {
    const lines: string[] = [];
    const work = async (setDetail: (detail: string) => void): Promise<void> => {
      setDetail("3 MB");
      while (lines.length < 2) await sleep(5);
    };
    await withProgress((line) => lines.push(line), "Fetching", work, 5);
    assert.match(lines.join("\n"), /^Fetching\.\.\.\n {2}\d+ min \d+ s: 3 MB/);
  });
});
