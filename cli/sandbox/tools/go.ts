import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { SandboxError } from "../error";
import { packageRoot } from "../paths";
import { withProgress } from "../progress";
import { type CacheEntry, cacheEntry, shortHash } from "./cache";
import type { ToolContext } from "./context";
import { findOnPath, run } from "./programs";

export interface GoProgram {
  /** Names both the binary and its module's folder under go/. */
  name: string;
  /** Its module's folder, if that is elsewhere. */
  folder?: string;
  mainPackage: string;
  /** A variable for the linker to set, as `path.name=value`. */
  stamp?: string;
  /** Of a cold build on two cores. */
  minutes: number;
}

export interface GoEntry extends CacheEntry {
  key: string;
  /** Zero once it is built. Throws if it is not, and there is no Go to build it. */
  minutesLeft(): number;
}

/** Go's own caches keep what was fetched and compiled, so an interrupted build resumes. */
export function goEntry(context: ToolContext, program: GoProgram): GoEntry {
  const { name, mainPackage, stamp, minutes } = program;
  const cwd = program.folder ?? join(packageRoot(), "cli", "sandbox", "go", name);
  const ldflags = stamp ? `-s -w -X ${stamp}` : "-s -w";
  const sources = readdirSync(cwd)
    .filter((file) => /^go\.(mod|sum)$|\.go$/.test(file))
    .sort()
    .map((file) => readFileSync(join(cwd, file), "utf8"));
  const key = shortHash(mainPackage, ldflags, ...sources);

  const entry = cacheEntry(context, `go-${name}-${key}`, async (staging) => {
    const go = requireGo(context, name);
    // Without -buildvcs=false, Go stamps this repository's commit into the binary, and fails where git does.
    const args = ["build", "-v", "-buildvcs=false", "-o", join(staging, name), "-ldflags", ldflags, mainPackage];
    const env = { ...context.env, CGO_ENABLED: "0", GOWORK: "off", GOOS: "", GOARCH: "" };
    const title = `Building ${name} from Go modules (once; up to ${minutes} min on two cores; safe to interrupt)`;
    await withProgress(context.report, title, (setDetail) => {
      const count = { fetched: 0, compiled: 0 };
      const onLine = (line: string): void => {
        count[line.startsWith("go: ") ? "fetched" : "compiled"] += 1;
        setDetail(`${count.fetched} modules fetched, ${count.compiled} packages compiled`);
      };
      return run(go, args, { env, cwd, onLine });
    });
  });
  const minutesLeft = (): number => {
    if (entry.find()) return 0;
    requireGo(context, name);
    return minutes;
  };
  return { ...entry, key, minutesLeft };
}

function requireGo(context: ToolContext, name: string): string {
  const go = findOnPath(context, "go");
  if (go) return go;
  throw new SandboxError(
    `go is not on PATH, and is needed to build ${name}. Install Go 1.26 or later (https://go.dev/dl) and try again.`,
  );
}
