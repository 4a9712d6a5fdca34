import { objectOf, planOf } from "../../support/plan";

const common = { type: "terraform", namespace: "infra", backend: { type: "kubernetes" } };
export const GIT = "git::https://git.example.com/modules.git//net?ref=v1.0.0";
export const SECRETS = { db: { data: { password: "marker-secret" } }, theirs: { from: { type: "existing" } } };

export const tofu = (settings = {}) => ({ ...common, module: { source: GIT }, ...settings });
export const kuptan = (settings = {}) =>
  tofu({ engine: "terraform-operator", terraformVersion: "1.10.5", ...settings });

/** A config whose main workload has the key `run`. */
export const configOf = (run, others = {}, rest = {}) => ({ secrets: SECRETS, workloads: { run, ...others }, ...rest });
export const planRun = (run, others?, rest?, files?) => planOf(configOf(run, others, rest), files);
export const specOf = (run, others?, rest?, files?) =>
  objectOf(planRun(run, others, rest, files), "Terraform/infra/run").spec;
export const decoded = (text) => Buffer.from(text, "base64").toString();
