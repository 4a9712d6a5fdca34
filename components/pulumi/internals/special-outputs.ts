// Outputs that the SDK has no public way to make. test/unit/special-outputs.test.ts holds this.
import * as pulumi from "@pulumi/pulumi";

/** What the SDK puts in place of a value that a preview does not know. It leaves it out of its types. */
const { unknown: UNKNOWN } = pulumi as unknown as { unknown: object };

export function unknownOutput(): pulumi.Output<unknown> {
  return pulumi.output<unknown>(UNKNOWN);
}

/** An output that calls `make` when it is first used. The SDK's own start their work at once, and fail even if unused. */
export function lazyOutput<T>(make: () => pulumi.Output<T>): pulumi.Output<T> {
  let made: pulumi.Output<T> | undefined;
  const { prototype } = pulumi.Output as unknown as { prototype: object };
  return new Proxy(Object.create(prototype) as pulumi.Output<T>, {
    get(_, key): unknown {
      // `Output.isInstance` and `await` ask for these, and neither is a use.
      if (key === "__pulumiOutput") return true;
      if (key === "then") return undefined;
      return Reflect.get((made ??= make()), key);
    },
  });
}

/**
 * One of the settings that a provider was given, or "" if it was given none. The SDK keeps each as an output that its
 * types leave out. In a preview it marks an absent one as unknown too, but only one that is really unknown has a value.
 */
export function providerSetting(provider: pulumi.ProviderResource, key: string): pulumi.Output<string> | undefined {
  const setting: unknown = Reflect.get(provider, key);
  if (!pulumi.Output.isInstance<string>(setting)) return undefined;
  const raw = (setting as unknown as { promise(withUnknowns: true): Promise<unknown> }).promise(true);
  return pulumi.output(raw.then((value) => (value === undefined ? pulumi.output("") : setting)));
}
