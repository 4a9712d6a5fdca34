import { createHash } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { create } from "tar";
import { type ToolContext, toolContext } from "../../../cli/sandbox/tools/context";

export const sha256 = (content: string | Buffer): string => createHash("sha256").update(content).digest("hex");

export function writeFile(path: string, text: string): string {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text, { mode: 0o755 });
  return path;
}

/** Stands in for the download sites, on loopback. */
export class Mirror {
  readonly files = new Map<string, Buffer>();
  readonly requests: IncomingMessage[] = [];
  /** Paths whose next answer breaks off after this many bytes. */
  readonly breakAfter = new Map<string, number>();
  honoursRanges = true;
  url = "";

  private readonly server = createServer((request, response) => {
    this.requests.push(request);
    const path = request.url ?? "";
    const file = this.files.get(path);
    if (!file) return void response.writeHead(404).end();
    const from = this.honoursRanges ? Number(/\d+/.exec(request.headers.range ?? "0")?.[0]) : 0;
    if (from >= file.length) return void response.writeHead(416).end();
    response.writeHead(from > 0 ? 206 : 200, { "content-length": file.length - from });
    const limit = this.breakAfter.get(path);
    this.breakAfter.delete(path);
    if (limit === undefined) response.end(file.subarray(from));
    else response.write(file.subarray(from, limit), () => request.socket.end());
  });

  async start(): Promise<void> {
    await once(this.server.listen(0, "127.0.0.1"), "listening");
    this.url = `http://127.0.0.1:${(this.server.address() as AddressInfo).port}`;
  }

  /** From here on, its port refuses connections. */
  async close(): Promise<void> {
    this.server.closeAllConnections();
    await new Promise((closed) => this.server.close(closed));
  }

  publish(path: string, content: string | Buffer): void {
    this.files.set(path, Buffer.from(content));
  }
}

/** A machine with an empty cache, an empty PATH and only the mirror to download from. */
export class Machine {
  readonly dir = realpathSync(mkdtempSync(join(tmpdir(), "slipway-tools-")));
  readonly bin = join(this.dir, "bin");
  readonly mirror = new Mirror();
  readonly reported: string[] = [];

  context(env: NodeJS.ProcessEnv = {}): ToolContext {
    const urls = { SLIPWAY_GITHUB_URL: this.mirror.url, SLIPWAY_KUBERNETES_URL: this.mirror.url };
    const base = { PATH: this.bin, HOME: this.dir, SLIPWAY_CACHE: join(this.dir, "cache") };
    const report = (line: string): void => void this.reported.push(line);
    return { ...toolContext({ ...base, ...urls, ...env }), platform: "linux", arch: "x64", report };
  }

  /** Puts a shell script on PATH. */
  addProgram(name: string, script: string = ""): string {
    return writeFile(join(this.bin, name), `#!/bin/sh\nPATH=/usr/bin:/bin\n${script}\n`);
  }

  tarball(files: Record<string, string>): Buffer {
    const cwd = mkdtempSync(join(this.dir, "tar-"));
    for (const [name, text] of Object.entries(files)) writeFile(join(cwd, name), text);
    create({ cwd, file: `${cwd}.tgz`, gzip: true, sync: true }, Object.keys(files));
    return readFileSync(`${cwd}.tgz`);
  }

  async remove(): Promise<void> {
    await this.mirror.close();
    rmSync(this.dir, { recursive: true, force: true });
  }
}

export async function newMachine(): Promise<Machine> {
  const machine = new Machine();
  await machine.mirror.start();
  return machine;
}
