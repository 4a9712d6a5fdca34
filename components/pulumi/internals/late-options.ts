// An option that is decided after its resource has been constructed. test/unit/pulumi-internals.test.ts checks it.
import type * as pulumi from "@pulumi/pulumi";

/**
 * An `ignoreChanges` that covers every input if `isIgnored` says so. The SDK reads the list only once the resource's
 * dependencies are done, so the resource must depend on something that comes after `isIgnored`.
 */
export function ignoredIf(isIgnored: Promise<boolean>): string[] {
  const ignoreChanges: string[] = [];
  isIgnored.then((is) => is && ignoreChanges.push("*")).catch(() => {});
  return ignoreChanges;
}

/** The same options with an `ignoreChanges` of these paths. The resource waits until they are known. */
export function ignoringLater<Options extends { dependsOn: Promise<pulumi.Resource[]> }>(
  options: Options,
  paths: Promise<string[]>,
): Options {
  const ignoreChanges: string[] = [];
  const dependsOn = paths.then((found) => {
    ignoreChanges.push(...found);
    return options.dependsOn;
  });
  return { ...options, ignoreChanges, dependsOn };
}
