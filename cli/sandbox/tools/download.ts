import { createHash } from "node:crypto";
import { createReadStream, mkdirSync, rmSync, statSync } from "node:fs";
import { open } from "node:fs/promises";
import { join, posix } from "node:path";
import type { Dispatcher, Response } from "undici";
import { proxyFor } from "../../../components/kube/proxy";
import { SandboxError } from "../error";
import { withProgress } from "../progress";
import type { ToolContext } from "./context";

const TIMEOUTS = { headersTimeout: 20_000, bodyTimeout: 20_000 };

/**
 * Downloads `url` into the cache, checks it against the SHA-256 at `checksumUrl`, and returns the file.
 * An interrupted download continues where it stopped.
 */
export async function download(context: ToolContext, url: string, checksumUrl: string): Promise<string> {
  const name = posix.basename(url);
  const expected = checksumOf(name, await request(context, checksumUrl, {}, (response) => response.text()));
  if (!expected) throw new SandboxError(`${checksumUrl} holds no SHA-256 for ${name}.`);

  const folder = join(context.cache, "downloads");
  const file = join(folder, `${expected.slice(0, 12)}-${name}`);
  mkdirSync(folder, { recursive: true });
  if (sizeOf(file) > 0 && (await sha256(file)) === expected) return file;

  await withProgress(context.report, `Downloading ${url}`, (setDetail) => fetchRest(context, url, file, setDetail));
  const actual = await sha256(file);
  if (actual === expected) return file;
  rmSync(file);
  throw new SandboxError(`${url} has SHA-256 ${actual}, not the published ${expected}. It was discarded; try again.`);
}

/** Reads only the headers of each. Some mirrors refuse HEAD. */
export async function assertReachable(context: ToolContext, ...urls: string[]): Promise<void> {
  for (const url of urls) await request(context, url, {}, async () => undefined);
}

/** Unpacks the named members of a .tar.gz, or all, without the archive's top folder. */
export async function unpack(archive: string, into: string, members: string[] = []): Promise<void> {
  const { extract } = await import("tar");
  try {
    await extract({ file: archive, cwd: into, strip: 1, strict: true, preserveOwner: false }, members);
  } catch (error) {
    throw new SandboxError(`cannot unpack ${archive}: ${(error as Error).message}`);
  }
}

/** Reads both forms in use: a bare digest, and `sha256sum` lines. */
function checksumOf(name: string, checksums: string): string | undefined {
  return checksums
    .split("\n")
    .map((line) => /^([0-9a-f]{64})(?:\s+\*?(\S+))?$/.exec(line.trim()))
    .find((match) => match && posix.basename(match[2] ?? name) === name)?.[1];
}

function fetchRest(
  context: ToolContext,
  url: string,
  file: string,
  setDetail: (detail: string) => void,
): Promise<void> {
  const have = sizeOf(file);
  return request(context, url, have > 0 ? { range: `bytes=${have}-` } : {}, async ({ status, body }) => {
    // Nothing is left to fetch; the checksum judges what we have.
    if (status === 416 || !body) return;
    const resumed = status === 206;
    let bytes = resumed ? have : 0;
    const output = await open(file, resumed ? "a" : "w");
    try {
      for await (const chunk of body as AsyncIterable<Uint8Array>) {
        await output.appendFile(chunk);
        bytes += chunk.length;
        setDetail(`${Math.round(bytes / 1e6)} MB`);
      }
    } finally {
      await output.close();
    }
  });
}

/** Follows redirects, and gives up on a server or proxy that goes silent. */
async function request<T>(
  { env }: ToolContext,
  url: string,
  headers: Record<string, string>,
  read: (response: Response) => Promise<T>,
): Promise<T> {
  const { Agent, fetch, Pool, ProxyAgent } = await import("undici");
  const pool = (origin: string | URL, options: object): Dispatcher => new Pool(origin, { ...options, ...TIMEOUTS });
  // Each host of a redirect gets the proxy that Pulumi would choose, since Pulumi downloads the plugins.
  const dispatcher = new Agent({
    factory(origin, options) {
      const proxy = proxyFor(new URL(origin), env);
      if (!proxy) return pool(origin, options);
      if (!/^https?:$/.test(proxy.protocol)) throw new Error("needs an HTTP or HTTPS proxy; set HTTPS_PROXY to one");
      return new ProxyAgent({ uri: proxy.href, proxyTunnel: false, factory: pool, clientFactory: pool });
    },
  });
  try {
    const response = await fetch(url, { headers, dispatcher });
    if (!response.ok && response.status !== 416) throw new Error(`HTTP ${response.status}`);
    return await read(response);
  } catch (error) {
    throw new SandboxError(`${url}: ${rootCause(error as Error)}`);
  } finally {
    await dispatcher.destroy();
  }
}

/** `fetch` itself says only "fetch failed". */
function rootCause({ cause, message, code }: NodeJS.ErrnoException): string {
  return cause instanceof Error ? rootCause(cause) : message || String(code);
}

function sizeOf(file: string): number {
  return statSync(file, { throwIfNoEntry: false })?.size ?? 0;
}

async function sha256(file: string): Promise<string> {
  const hash = createHash("sha256");
  for await (const chunk of createReadStream(file)) hash.update(chunk as Buffer);
  return hash.digest("hex");
}
