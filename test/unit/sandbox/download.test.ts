import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { download } from "../../../cli/sandbox/tools/download";
import { type Machine, newMachine, sha256 } from "./support";

describe("sandbox downloads", () => {
  const content = "0123456789".repeat(100);
  let machine: Machine;
  const fetchTool = (): Promise<string> =>
    download(machine.context(), `${machine.mirror.url}/tool`, `${machine.mirror.url}/sums`);
  const fetchText = async (): Promise<string> => readFileSync(await fetchTool(), "utf8");

  beforeEach(async () => {
    machine = await newMachine();
    machine.mirror.publish("/tool", content);
    machine.mirror.publish("/sums", `${sha256("other")}  other-tool\n${sha256(content)}  tool\n`);
  });
  afterEach(() => machine.remove());

  it("checks a file against its own line in a list of checksums", async () => {
    assert.equal(await fetchText(), content);
  });

  it("discards a file with the wrong checksum, so that the next try succeeds", async () => {
    machine.mirror.publish("/tool", "damaged");
    await assert.rejects(fetchTool(), /not the published/);
    machine.mirror.publish("/tool", content);
    assert.equal(await fetchText(), content);
  });

  it("refuses a file that has no published checksum", async () => {
    machine.mirror.publish("/sums", `${sha256(content)}  other-tool\n`);
    await assert.rejects(fetchTool(), /holds no SHA-256 for tool/);
  });

  it("names the address and status of a missing file", async () => {
    machine.mirror.files.delete("/tool");
    await assert.rejects(fetchTool(), { name: "SandboxError", message: `${machine.mirror.url}/tool: HTTP 404` });
  });

  it("recovers on the next try from a connection that breaks", async () => {
    machine.mirror.breakAfter.set("/tool", 300);
    await assert.rejects(fetchTool(), { name: "SandboxError" });
    assert.equal(await fetchText(), content);
  });

  it("asks only for the rest of a partial file", async () => {
    writeFileSync(await fetchTool(), content.slice(0, 303));
    assert.equal(await fetchText(), content);
    assert.equal(machine.mirror.requests.at(-1)?.headers.range, "bytes=303-");
  });

  it("starts over when the server ignores the range", async () => {
    writeFileSync(await fetchTool(), content.slice(0, 303));
    machine.mirror.honoursRanges = false;
    assert.equal(await fetchText(), content);
  });
});
