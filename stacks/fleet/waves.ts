export interface WaveLimits {
  parallel: number;
  /** The failures that one wave tolerates. After one more, nothing else is started. */
  maxFailures: number;
  signal?: AbortSignal;
}

/** Runs the waves in order. `work` returns whether an item succeeded. Returns the items that were never started. */
export async function inWaves<Item>(
  waves: Item[][],
  { parallel, maxFailures, signal }: WaveLimits,
  work: (item: Item) => Promise<boolean>,
): Promise<Item[]> {
  for (const [index, wave] of waves.entries()) {
    const waiting = [...wave];
    let failures = 0;
    const isStopped = (): boolean => failures > maxFailures || signal?.aborted === true;
    const worker = async (): Promise<void> => {
      while (waiting.length > 0 && !isStopped()) if (!(await work(waiting.shift() as Item))) failures++;
    };
    await Promise.all(Array.from({ length: Math.min(parallel, wave.length) }, worker));
    if (isStopped()) return [...waiting, ...waves.slice(index + 1).flat()];
  }
  return [];
}
