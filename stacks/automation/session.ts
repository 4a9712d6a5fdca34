// What one call of `deploy`, `preview` or `destroy` works with: a temporary Pulumi project, the engine and its events.
import { existsSync, readFileSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { ConfigError, type Problem } from "../../components/core/config/problems";
import { inTemporaryFolder } from "../../components/kube/temporary-folder";
import { Engine, EngineError } from "./engine";
import { CancelledError, DeploymentError, StackLockedError } from "./errors";
import { JobFiles, problemsFile } from "./job";
import { Progress } from "./progress";
import { State } from "./state";
import type { Result, StackOptions } from "./types";

export const shortName = (stack: string): string => stack.replace(/^.*\//, "");

/**
 * Without checkpoints, the provider's limit of 50 requests a second is the bottleneck. It is safe to raise, because the
 * API server throttles clients itself.
 */
const UNTHROTTLED = { PULUMI_K8S_CLIENT_QPS: "500", PULUMI_K8S_CLIENT_BURST: "1000", PULUMI_PARALLEL: "32" };

interface OperateOptions {
  checkpoints?: boolean;
  /** Which events reach the caller. A preparatory run, such as a refresh, reports only its errors or nothing. */
  reports?: "all" | "errors" | "nothing";
}

export class Session {
  readonly stack: string;
  readonly signal?: AbortSignal;
  readonly engine: Engine;
  readonly jobFiles: JobFiles;
  readonly progress: Progress;
  /** The state as of the last `read()`. */
  state = new State();

  constructor(
    private readonly options: StackOptions,
    folder: string,
  ) {
    const { stack, backend, env, signal, onEvent } = options;
    this.stack = stack;
    this.signal = signal;
    this.jobFiles = new JobFiles(folder);
    this.progress = new Progress(onEvent);
    const variables = {
      // At Go's default, the engine spends a fifth of its time collecting garbage.
      GOGC: process.env.GOGC ?? "300",
      // The temporary stack file names no secrets provider, so Pulumi must use the one in the state.
      PULUMI_FALLBACK_TO_STATE_SECRETS_MANAGER: "true",
      ...env,
      ...(backend !== undefined && { PULUMI_BACKEND_URL: backend }),
      ...this.jobFiles.env,
      SLIPWAY_PROJECT: folder,
    };
    this.engine = new Engine(folder, variables, signal);
  }

  /** Reads the state. Returns false if the stack does not exist. */
  async read(): Promise<boolean> {
    try {
      this.state = await State.read(this.engine, this.stack);
      return true;
    } catch (error) {
      if (error instanceof EngineError && error.isNoStack) return false;
      throw error;
    }
  }

  async readOrCreate(): Promise<void> {
    if (await this.read()) return;
    const { secretsProvider } = this.options;
    const provider = secretsProvider === undefined ? [] : ["--secrets-provider", secretsProvider];
    await this.engine.call(["stack", "init", this.stack, "--no-select", ...provider]).catch(async (error: unknown) => {
      // A concurrent call may have just created the stack.
      if (!(error instanceof EngineError && /already exists/.test(error.message) && (await this.read()))) throw error;
    });
  }

  /** Whether each checkpoint rewrites the whole state. File and bucket backends do; Pulumi Cloud keeps a journal. */
  async rewritesState(): Promise<boolean> {
    const url =
      this.engine.env.PULUMI_BACKEND_URL ||
      (JSON.parse(await this.engine.call(["whoami", "--json"])) as { url: string }).url;
    return !/^https?:/.test(url);
  }

  operate(args: string[], { checkpoints = true, reports = "all" }: OperateOptions = {}): Promise<void> {
    const { progress, engine } = this;
    const env = checkpoints ? {} : { ...UNTHROTTLED, ...engine.env, PULUMI_SKIP_CHECKPOINTS: "true" };
    const onEvent = { all: progress.onEvent, errors: progress.onErrors, nothing: () => {} }[reports];
    return engine.operate([...args, "--stack", this.stack], { onEvent, env });
  }
}

export async function inSession<Extra>(
  options: StackOptions,
  work: (session: Session) => Promise<Extra>,
): Promise<Result & Extra> {
  const { project, stack, pulumiConfig = {} } = options;
  return inTemporaryFolder(async (folder) => {
    const session = new Session(options, folder);
    try {
      const runtime = { name: "nodejs", options: { typescript: false } };
      const main = join(__dirname, "program.js");
      // JSON is valid YAML, and its quotes keep text such as "1.30" from being read as a number.
      await writeFile(join(folder, "Pulumi.yaml"), JSON.stringify({ name: project, runtime, main }));
      await writeFile(join(folder, `Pulumi.${shortName(stack)}.yaml`), JSON.stringify({ config: pulumiConfig }));
      const extra = await work(session);
      const { listenerFault, result } = session.progress;
      if (listenerFault) throw listenerFault.error;
      return { ...result, ...extra };
    } catch (error) {
      throw explained(error, session);
    }
  });
}

export function checkNames({ project, stack }: StackOptions): void {
  const names = { project: [project, /^[\w.-]{1,100}$/], stack: [stack, /^([\w.-]+\/){0,2}[\w.-]{1,100}$/] } as const;
  const problems = Object.entries(names)
    .filter(([, [name, pattern]]) => typeof name !== "string" || !pattern.test(name) || name.startsWith("-"))
    .map(([path]) => ({
      path,
      message: "is no name that Pulumi takes; use letters, digits, hyphens, underscores and dots",
    }));
  if (problems.length > 0) throw new ConfigError(problems);
}

function explained(error: unknown, { stack, signal, engine, progress: { errors } }: Session): unknown {
  if (signal?.aborted) return new CancelledError(stack);
  if (!(error instanceof EngineError)) return error;
  if (error.isLocked) return new StackLockedError(stack);
  const file = problemsFile(engine.folder);
  if (existsSync(file)) return new ConfigError(JSON.parse(readFileSync(file, "utf8")) as Problem[]);
  const printed = [...new Set(error.message.match(/(?<=\berror: ).+/g))];
  return new DeploymentError(stack, errors.length > 0 ? errors : printed.length > 0 ? printed : [error.message]);
}
