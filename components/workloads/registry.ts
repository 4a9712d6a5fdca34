import { akhq } from "./akhq";
import { certificate } from "./certificate";
import { csiSecrets } from "./csi-secrets";
import { forseti } from "./forseti";
import { helm } from "./helm";
import { issuer } from "./issuer";
import { kafka } from "./kafka";
import { manifests } from "./manifests";
import { nifi } from "./nifi";
import { terraform } from "./terraform";
import type { WorkloadType } from "./type";

const builtIn = {
  akhq,
  certificate,
  "csi-secrets": csiSecrets,
  forseti,
  helm,
  issuer,
  kafka,
  manifests,
  nifi,
  terraform,
};

const types = new Map<string, WorkloadType>(Object.entries(builtIn));

export type BuiltInWorkloads = typeof builtIn;
export const workloadTypes: ReadonlyMap<string, WorkloadType> = types;

/** Adds a workload type of your own. Call it before the Platform that uses it. */
export function registerWorkload(type: WorkloadType): void {
  if ((types.get(type.name) ?? type) !== type)
    throw new Error(`There is already a workload type "${type.name}"; choose another name.`);
  types.set(type.name, type);
}
