// Turns off the Pulumi SDK's debugging aids, which cost more for each resource than all its other work.
/* eslint-disable @typescript-eslint/no-require-imports -- an import gives a copy, which cannot be changed */
import { createRequire, Module } from "node:module";
import type * as log from "@pulumi/pulumi/log";

/** Call it before the SDK is loaded, and only in a program that has its process to itself. */
export function turnOffDebugAids(): void {
  // The SDK takes a stack trace for each of its promises, and formats it through source maps.
  Error.stackTraceLimit = 0;
  // The SDK lifts that limit for each resource, to store in the state where in Slipway's code it was made.
  Error.prepareStackTrace = (error) => String(error);

  // Each debug message is a call to the engine, one after another, with or without `--debug`.
  const done = Promise.resolve();
  Reflect.set(require("@pulumi/pulumi/log") as typeof log, "debug", () => done);
  deferSerialiser();
}

/** These modules bring TypeScript and most of npm, and serve only to serialise functions. */
export function deferSerialiser(): void {
  ["./runtime/closure/createClosure", "@npmcli/arborist"].forEach(loadOnFirstUse);
}

function loadOnFirstUse(name: string): void {
  const fromSdk = createRequire(require.resolve("@pulumi/pulumi"));
  let path: string;
  try {
    path = fromSdk.resolve(name);
  } catch {
    // A later SDK may do without it.
    return;
  }
  const get = (_: object, member: string): unknown => {
    if (member === "__esModule") return true;
    if (fromSdk.cache[path] === standIn) Reflect.deleteProperty(fromSdk.cache, path);
    return (fromSdk(path) as Record<string, unknown>)[member];
  };
  const standIn = Object.assign(new Module(path), { exports: new Proxy({}, { get }), loaded: true });
  fromSdk.cache[path] ??= standIn;
}
