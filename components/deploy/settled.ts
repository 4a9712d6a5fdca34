import * as pulumi from "@pulumi/pulumi";

/**
 * An input's value, or undefined where a preview does not know it. Unlike `apply`, this always goes on, and leaves no
 * dependency in state. The SDK has the method but leaves it out of its types.
 */
export function settled<T>(input: pulumi.Input<T>): Promise<T | undefined> {
  return (pulumi.output(input) as unknown as { promise(): Promise<T | undefined> }).promise();
}

export async function revealed(input: unknown): Promise<{ value: unknown; isSecret: boolean }> {
  const output = pulumi.output(input);
  return { value: await settled<unknown>(output), isSecret: await pulumi.isSecret(output) };
}

export function urnOf(resource: pulumi.Resource): Promise<string> {
  return (resource.urn as unknown as { promise(): Promise<string> }).promise();
}

/** Ends when the engine is done with each of these, whether it created, updated or only previewed it. */
export async function registered(
  resources: pulumi.Input<pulumi.Input<pulumi.Resource>[]> | pulumi.Input<pulumi.Resource>,
): Promise<void> {
  const all = [(await settled<unknown>(resources)) ?? []].flat() as pulumi.Resource[];
  await Promise.all(all.map(urnOf));
}
