import assert from "node:assert/strict";
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { identify, isRunning, type ProcessId, terminate } from "../../../cli/sandbox/processes";
import { withProgress } from "../../../cli/sandbox/progress";

describe("sandbox processes", () => {
  let child: ChildProcess;
  let id: ProcessId;

  beforeEach(async () => {
    const stubborn = `process.on("SIGTERM", () => {}); setInterval(() => {}, 1000); console.log("ready")`;
    child = spawn(process.execPath, ["-e", stubborn]);
    await once(child.stdout!, "data");
    id = identify(child.pid!) ?? assert.fail("the child is not running");
  });
  afterEach(() => {
    child.kill("SIGKILL");
  });

  it("ends one that ignores SIGTERM", async () => {
    await terminate(id, 50);
    assert.equal(isRunning(id), false);
  });

  it("leaves alone a stranger that has a recorded pid", async () => {
    await terminate({ pid: id.pid, started: "before the reboot" }, 50);
    assert.equal(isRunning(id), true);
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
