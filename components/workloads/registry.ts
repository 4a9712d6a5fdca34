import { createRequire } from "node:module";
import { OnDemand } from "../config/on-demand";
import type { WorkloadType } from "./type";

const load = createRequire(__filename);

const builtIn = {
  akhq: () => (load("./akhq") as typeof import("./akhq")).akhq,
  certificate: () => (load("./certificate") as typeof import("./certificate")).certificate,
  "csi-secrets": () => (load("./csi-secrets") as typeof import("./csi-secrets")).csiSecrets,
  forseti: () => (load("./forseti") as typeof import("./forseti")).forseti,
  helm: () => (load("./helm") as typeof import("./helm")).helm,
  issuer: () => (load("./issuer") as typeof import("./issuer")).issuer,
  kafka: () => (load("./kafka") as typeof import("./kafka")).kafka,
  manifests: () => (load("./manifests") as typeof import("./manifests")).manifests,
  nifi: () => (load("./nifi") as typeof import("./nifi")).nifi,
  terraform: () => (load("./terraform") as typeof import("./terraform")).terraform,
};

export type BuiltInWorkloads = { [Name in keyof typeof builtIn]: ReturnType<(typeof builtIn)[Name]> };
export const workloadTypes = new OnDemand<WorkloadType>(builtIn);

/** Adds a workload type of your own. Call it before the Platform that uses it. */
export function registerWorkload(type: WorkloadType): void {
  if ((workloadTypes.get(type.name) ?? type) !== type)
    throw new Error(`There is already a workload type "${type.name}"; choose another name.`);
  workloadTypes.set(type.name, type);
}
