// An option that is decided after its resource has been constructed. test/unit/pulumi-internals.test.ts checks it.

/**
 * An `ignoreChanges` that covers every input if `isIgnored` says so. The SDK reads the list only once the resource's
 * dependencies are done, so the resource must depend on something that comes after `isIgnored`.
 */
export function ignoredIf(isIgnored: Promise<boolean>): string[] {
  const ignoreChanges: string[] = [];
  isIgnored.then((is) => is && ignoreChanges.push("*")).catch(() => {});
  return ignoreChanges;
}
