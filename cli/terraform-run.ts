// What the commands that act on a deployed run have in common.
import { stripVTControlCharacters } from "node:util";
import { catalog } from "../components/catalog";
import type { Json } from "../components/core/config/values";
import { coreRef, describeObject, STACK_LABEL } from "../components/core/plan/names";
import type { ObjectRef } from "../components/core/plan/types";
import type { Subject, Verdict } from "../components/core/plugins/hooks";
import type { Live } from "../components/core/plugins/live";
import type { ClusterApi } from "../components/kube/api";
import { examine } from "../components/kube/readiness/examine";
import { redactorFor, type Redact } from "../components/kube/readiness/redact";
import { Snapshot } from "../components/kube/readiness/snapshot";

/** Returns the live run, or a message if it is not deployed or belongs to another stack. */
export async function ownRun<Run extends Live>(api: ClusterApi, ref: ObjectRef, label: string): Promise<Run | string> {
  const run = await api.get<Run>(ref);
  if (!run) return `${describeObject(ref)} is not deployed; run \`pulumi up\``;
  if (run.metadata.labels?.[STACK_LABEL] === label) return run;
  return `${describeObject(ref)} is not this stack's; check the stack and the cluster`;
}

/** Hides the namespace's Secrets, and also each value inside the `variables.json` that `up` wrote for the run. */
export async function redactorOfRun(api: ClusterApi, { namespace = "", name }: ObjectRef): Promise<Redact> {
  const copied = (await api.get(coreRef("Secret", namespace, `${name}-inputs`)))?.data?.["variables.json"];
  return redactorFor(api, namespace, copied ? textsIn(JSON.parse(Buffer.from(copied, "base64").toString())) : []);
}

function textsIn(value: Json): string[] {
  if (typeof value === "string") return [value];
  return value !== null && typeof value === "object" ? Object.values(value).flatMap(textsIn) : [];
}

/** The run's state and its cause, as `slipway status` reports them. Undefined if the run is not deployed. */
export async function stateOfRun(
  api: ClusterApi,
  ref: ObjectRef,
  command: Subject["command"],
): Promise<Pick<Verdict, "state" | "cause"> | undefined> {
  const finding = await examine(new Snapshot(api), ref, { command, hooks: catalog.hooksFor() });
  if (!finding?.cause) return finding && { state: finding.state };
  return { state: finding.state, cause: (await redactorOfRun(api, ref))(stripVTControlCharacters(finding.cause)) };
}
