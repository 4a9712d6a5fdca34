// A plan is data, so where it needs a function it holds the function's name.

/** A pure function that a plan may name. */
export interface PlanFunction<Input, Result> {
  readonly name: string;
  run(input: Input): Result;
}

const functions = new Map<string, (input: never) => unknown>();

/** Call it once, at the top of a module. Start the name with that of its type, as in `mytype/address`. */
export function defineFunction<Input, Result>(
  name: string,
  run: (input: Input) => Result,
): PlanFunction<Input, Result> {
  if (functions.has(name)) throw new Error(`There is already a function "${name}"; choose another name.`);
  functions.set(name, run);
  return { name, run };
}

/** Names a closure. A plan that holds the name works in this process only. */
export function nameClosure(run: (input: never) => unknown): string {
  return defineFunction(`closure/${functions.size}`, run).name;
}

export function hasFunction(name: string): boolean {
  return functions.has(name);
}

export function callFunction<Result>(name: string, input: unknown): Result {
  const run = functions.get(name);
  if (!run) throw new Error(`The plan names the function "${name}", but no loaded type defines it.`);
  return run(input as never) as Result;
}
