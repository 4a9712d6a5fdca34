// Helpers for a Terraform run that apply to both engines.
import type { Path } from "../../core/config/problems";
import { mapValues } from "../../core/config/values";
import type { ObjectRef } from "../../core/plan/types";
import type { WorkloadContext } from "../../core/plugins/workload";
import type { Output, Workload } from "../../core/spec/workload";
import { RUNNER } from "../../operators/terraform-operator";
import { scanHcl, type HclItem } from "./hcl";
import type { Engine, RunSpec } from "./schema";

export type Run = Workload<RunSpec>;

const API_VERSIONS: Record<Engine, string> = {
  "tofu-controller": "infra.contrib.fluxcd.io/v1alpha2",
  "terraform-operator": "run.terraform-operator.io/v1alpha1",
};

export function isRun(workload: Workload | undefined): workload is Run {
  return workload?.type.name === "terraform";
}

export function otherEngine(engine: Engine): Engine {
  return engine === "tofu-controller" ? "terraform-operator" : "tofu-controller";
}

export function runRef({ name, namespace }: { name: string; namespace: string }, engine: Engine): ObjectRef {
  return { apiVersion: API_VERSIONS[engine], kind: "Terraform", namespace, name };
}

/** terraform-operator always uses this name, so it is used on tofu-controller too. */
export function outputSecret({ name }: Run): string {
  return `${name}-outputs`;
}

/** The runner's ServiceAccount, for a run with its own identity or pull secret. */
export function accountOf({ name, spec }: Run): string {
  return spec.engine === "terraform-operator" ? RUNNER : `${name}-runner`;
}

/** Whether plans apply without a person. If not, the run's `Ready` condition is meaningless, and `up` does not wait. */
export function appliesByItself({ approval, drift }: RunSpec): boolean {
  return approval === "auto" && drift !== "report";
}

export interface DeclaredOutput {
  /** The output's name in the module. */
  name: string;
  sensitive?: boolean;
  type?: string;
}

export function declaredOutputs({ outputs }: RunSpec, asked: string[] = []): Record<string, DeclaredOutput> {
  if (outputs === "all" || Array.isArray(outputs)) {
    return Object.fromEntries((outputs === "all" ? asked : outputs).map((name) => [name, { name }]));
  }
  return mapValues(outputs, (output, key) =>
    typeof output === "string" ? { name: output } : { ...output, name: output.name ?? key },
  );
}

export function outputsOf(run: Run, asked: string[]): Record<string, Output> {
  const { spec, namespace } = run;
  return mapValues(declaredOutputs(spec, asked), ({ sensitive, type }, key) => ({
    // Both engines leave the old values in the Secret after a destroy. An impossible key keeps them from being read.
    holder: { kind: "Secret", namespace, name: outputSecret(run), key: spec.destroy ? `${key} (destroyed)` : key },
    madeBy: runRef(run, spec.engine),
    json: spec.engine === "terraform-operator" || type === "list" || type === "map",
    sensitive,
    awaited: run.wait && appliesByItself(spec),
  }));
}

/** Refuses a setting that this run's engine cannot honour, and names the engine that can. */
export function refuse(
  { spec }: Run,
  context: WorkloadContext,
  path: Path,
  cannot: string,
  alternative = "remove it",
): void {
  context.error(path, `${spec.engine} ${cannot}; use \`engine: ${otherEngine(spec.engine)}\`, or ${alternative}`);
}

/** Scans a user's HCL for its top-level items. Returns undefined after reporting a syntax error. */
export function readHcl(text: string, path: Path, context: WorkloadContext, file?: string): HclItem[] | undefined {
  const items = scanHcl(text);
  if (!Array.isArray(items)) {
    context.error(path, "is not valid HCL from this line on; check its braces and quotes", {
      file,
      line: items.line,
      column: 1,
    });
    return undefined;
  }
  const credential = /\b(secret_key|password|token|client_secret|sas_token)\s*=\s*"(?!\$\{)[^"]/.exec(text)?.[1];
  if (credential) {
    context.warn(
      path,
      `sets ${credential}, which is stored in clear; pass it through \`env\` or \`variables\`, from a secret`,
    );
  }
  return items;
}
