// The SDK turns V8's debugger on in every program. With it on, V8 looks for a handler at each rejected promise, along
// every path through the promises that wait for it. Outputs make so many paths that a refusal can take minutes and all
// of the machine's memory. The SDK serialises functions just as well without it (test/unit/pulumi-internals.test.ts).
import type { Session } from "node:inspector";
import * as hooks from "@pulumi/pulumi/runtime/closure/v8Hooks";

// The SDK has it, but leaves it out of its types.
const { getSessionAsync } = hooks as unknown as { getSessionAsync: () => Promise<Session> };

/** Ends only the SDK's own session, so a debugger that the user has attached goes on. */
export async function turnOffDebugger(): Promise<void> {
  (await getSessionAsync()).post("Debugger.disable");
}
