import { Report } from "../config/problems";
import type { Deferred, ValueMap } from "../config/values";
import { Binder } from "../draft/bind";
import { Draft } from "../draft/draft";
import type { Output } from "../spec/workload";
import type { PlanOptions } from ".";
import { OperatorPlanner } from "./operators";
import { readSpec } from "./read-spec";
import { SecretPlanner } from "./secrets";

/**
 * Throws a `ConfigError` unless a valid config has the secret's key or the workload's output that `reference` names.
 * It plans nothing, so the value need not be readable from any one namespace. For an output, it says where that is.
 */
export function checkReference(
  config: ValueMap,
  reference: Deferred,
  { catalog, identity, origin }: PlanOptions,
): Output | undefined {
  const report = new Report(origin);
  const draft = new Draft(readSpec(config, catalog, report), identity, origin, report);
  const secrets: SecretPlanner = new SecretPlanner(draft, catalog, (...need) => operators.require(...need), false);
  const operators = new OperatorPlanner(draft, catalog, secrets);
  const binder = new Binder(draft, secrets);
  const { source, path } = reference;
  if (source.type === "secret") binder.secret(source.name, path, [source.key]);
  const output = binder.output(reference);
  report.throwIfFailed();
  return output;
}
