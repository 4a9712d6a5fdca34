// Reads the running stack's own state, through a function of the engine for which the SDK has no wrapper.
// test/integration/gate.test.ts fails if the engine changes under this.
import { createRequire } from "node:module";
import * as pulumi from "@pulumi/pulumi";
import type { InvokeResponse } from "@pulumi/pulumi/proto/provider_pb";
import { ResourceInvokeRequest } from "@pulumi/pulumi/proto/resource_pb";
import { PlainError } from "../../core/config/problems";
import type { ValueMap } from "../../core/config/values";
import type { StoredResource } from "../../kube/inventory";
import { isMocked, keepRunningUntil } from "./runtime";

// The SDK's messages accept only objects of its own copy of this package.
const { Struct } = createRequire(require.resolve("@pulumi/pulumi"))("google-protobuf/google/protobuf/struct_pb") as {
  Struct: { fromJavaScript(value: object): ReturnType<ResourceInvokeRequest["getArgs"]> };
};

interface Monitor {
  invoke(
    request: ResourceInvokeRequest,
    done: (error: { details: string } | null, answer: InvokeResponse) => void,
  ): void;
}

/** One program has one monitor, so its platforms share one reading, from before any of them changed the state. */
const readings = new WeakMap<object, Promise<StoredResource[]>>();

/** Each resource's outputs, with secrets in clear. Under `up --refresh`, they may be those from before the refresh. */
export function readOwnState(): Promise<StoredResource[]> {
  const monitor = pulumi.runtime.getMonitor() as Monitor | undefined;
  if (!monitor || isMocked()) return Promise.resolve([]);
  const reading = readings.get(monitor) ?? read(monitor);
  readings.set(monitor, reading);
  return reading;
}

// The SDK's own `invoke` would look up each resource that the stack's outputs refer to, and none is registered yet.
function read(monitor: Monitor): Promise<StoredResource[]> {
  const request = new ResourceInvokeRequest()
    .setTok("pulumi:pulumi:readStackResourceOutputs")
    .setArgs(Struct.fromJavaScript({ stackName: qualifiedStack() }));
  const reading = new Promise<StoredResource[]>((resolve, reject) =>
    monitor.invoke(request, (error, answer) => {
      if (error) return reject(new PlainError(`Slipway cannot read this stack's state: ${error.details}; try again.`));
      const all = answer.getReturn()?.toJavaScript().outputs as Record<string, { type: string; outputs: ValueMap }>;
      resolve(Object.entries(all).map(([urn, { type, outputs }]) => ({ urn, type, outputs: opened(outputs) })));
    }),
  );
  keepRunningUntil(reading);
  return reading;
}

/** File and bucket backends call their organization "organization", and those of the oldest layout take none. */
export function qualifiedStack(): string {
  const [organization, stack] = [pulumi.getOrganization(), pulumi.getStack()];
  return organization === "organization" ? stack : `${organization}/${pulumi.getProject()}/${stack}`;
}

function opened<Value>(value: Value): Value {
  if (typeof value !== "object" || value === null) return value;
  if (pulumi.runtime.isRpcSecret(value)) return opened(pulumi.runtime.unwrapRpcSecret(value) as Value);
  for (const key of Object.keys(value) as (keyof Value)[]) value[key] = opened(value[key]);
  return value;
}
