/** Takes one line of progress. */
export type Report = (line: string) => void;

export const reportToStderr: Report = (line) => void process.stderr.write(`${line}\n`);

/** Announces a long step, then shows that it is alive until it ends. `work` may add a detail to those lines. */
export async function withProgress<T>(
  report: Report,
  title: string,
  work: (setDetail: (detail: string) => void) => Promise<T>,
  everyMs: number = process.stderr.isTTY ? 10_000 : 30_000,
): Promise<T> {
  const started = Date.now();
  let detail = "";
  report(`${title}...`);
  const timer = setInterval(() => {
    const seconds = Math.round((Date.now() - started) / 1000);
    report(`  ${Math.floor(seconds / 60)} min ${seconds % 60} s${detail && `: ${detail}`}`);
  }, everyMs);
  try {
    return await work((latest) => (detail = latest));
  } finally {
    clearInterval(timer);
  }
}
