import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { download } from "../../../cli/sandbox/tools/download";
import { proxyServer, useServers } from "../../support/loopback";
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

  describe("behind a proxy", () => {
    const listen = useServers();
    // Loopback is never proxied, but the names below "localhost" are.
    const named = (): string => machine.mirror.url.replace("127.0.0.1", "mirror.localhost");
    const fetchWith = (env, url = named()) => download(machine.context(env), `${url}/tool`, `${url}/sums`);

    it("logs in to it, and chooses again for each host of a redirect", async () => {
      const seen = [];
      const HTTP_PROXY = `http://jo:p%40ss@127.0.0.1:${await listen(proxyServer(seen))}`;
      const redirect = createServer(({ url }, response) => response.writeHead(302, { location: named() + url }).end());
      const file = await fetchWith({ HTTP_PROXY }, `http://127.0.0.1:${await listen(redirect)}`);
      assert.equal(readFileSync(file, "utf8"), content);
      assert.deepEqual(seen, [`${named()}/sums as jo:p@ss`, `${named()}/tool as jo:p@ss`]);
    });

    it("asks HTTPS_PROXY for a tunnel, and reports a refusal without the password", async () => {
      const seen = [];
      const proxy = createServer().on("connect", ({ url }, socket) => {
        seen.push(url);
        socket.end("HTTP/1.1 407 Proxy Authentication Required\r\n\r\n");
      });
      const HTTPS_PROXY = `http://jo:hidden@127.0.0.1:${await listen(proxy)}`;
      const { message } = await fetchWith({ HTTPS_PROXY }, named().replace("http", "https")).catch((error) => error);
      assert.match(message, /\/sums: Proxy response \(407\)/);
      assert.doesNotMatch(message, /hidden/);
      assert.deepEqual(seen, [new URL(named()).host]);
    });

    it("says that SOCKS will not do", async () => {
      const HTTP_PROXY = machine.mirror.url.replace("http", "socks5");
      await assert.rejects(fetchWith({ HTTP_PROXY }), /needs an HTTP or HTTPS proxy/);
    });
  });
});
