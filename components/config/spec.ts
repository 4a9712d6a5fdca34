// Config to validated spec: expands references and `forEach`, and holds each part to its schema.
import { z } from "zod";
import { bucketName, type Buckets } from "../buckets/plan";
import { bucketSchema } from "../buckets/schema";
import { clusterSchemaFor } from "../cluster/registry";
import type { ClusterSpec } from "../cluster/schema";
import { operatorTypes } from "../operators/registry";
import { operatorSchema, type OperatorSpec } from "../operators/type";
import { secretSchema, type SecretSpec } from "../secrets/schema";
import { vaultSchema, type VaultSpec } from "../secrets/vault-schema";
import { readWorkloads, type Refused, type WorkloadEntry } from "../workloads/read";
import { address, anyMap, dnsLabel, labels, matching, secretReference } from "./fields";
import { parse } from "./parse";
import { suggest, type Report } from "./problems";
import { baseScope, expand } from "./references";
import { INVALID, isInvalid, isMap, sortedEntries, type Value, type ValueMap } from "./values";

export const namespaceSchema = z.strictObject({
  labels: labels.optional().describe("Labels for the namespace."),
  podSecurity: z.enum(["privileged", "baseline", "restricted"]).optional().describe("The level to enforce."),
});

export const mirrorSchema = z.strictObject({
  charts: address("https", "http", "oci").optional().describe("The repository that serves every chart."),
  images: matching(
    /^[a-z0-9][-.a-z0-9]*(:\d+)?(\/[-._a-z0-9]+)*$/,
    "a registry and path, such as registry.example.com/cache",
  )
    .optional()
    .describe("Takes the place of the registry in every image name."),
});

export const repositorySchema = z.strictObject({
  url: z.string().describe("This project's Git URL, where the cluster finds its Terraform modules."),
  branch: z.string().optional().describe("The branch to follow. Default: main."),
  tag: z.string().optional().describe("In place of a branch."),
  commit: matching(/^[0-9a-f]{40}$/, "a full commit id")
    .optional()
    .describe("In place of a branch."),
  sshKey: secretReference.optional().describe("The private key for an SSH URL."),
  knownHosts: z.string().optional().describe("Host keys, for hosts but GitHub, GitLab and Bitbucket."),
  credentials: dnsLabel.optional().describe("A secret with `username` and `password`, for an HTTPS URL."),
});

export type NamespaceSpec = z.output<typeof namespaceSchema>;
export type Mirror = z.output<typeof mirrorSchema>;
export type Repository = z.output<typeof repositorySchema>;

/** An entry that is undefined was declared but is invalid, and its errors are reported. */
export interface Spec {
  cluster?: ClusterSpec;
  buckets: Buckets;
  workloads: Map<string, WorkloadEntry>;
  refused: Refused[];
  secrets: Map<string, SecretSpec | undefined>;
  vaults: Map<string, VaultSpec | undefined>;
  operators: Map<string, OperatorSpec | undefined>;
  namespaces: Map<string, NamespaceSpec | undefined>;
  outputs: ValueMap;
  mirror: Mirror;
  repository?: Repository | "invalid";
}

export const CONFIG_KEYS = [
  "cluster",
  "workloads",
  "secrets",
  "vaults",
  "operators",
  "buckets",
  "namespaces",
  "vars",
  "outputs",
  "repository",
  "mirror",
];

export function readSpec(config: ValueMap, report: Report): Spec {
  for (const key of Object.keys(config).filter((key) => !CONFIG_KEYS.includes(key))) {
    report.error(
      [key],
      `unknown key; ${suggest(
        key,
        [...CONFIG_KEYS, "include"].filter((known) => known !== key),
      )}`,
    );
  }
  // Pulumi turns an empty section into "".
  const given = (key: string): Value => (config[key] === null || config[key] === "" ? undefined : config[key]);
  const section = (key: string): ValueMap => {
    const value = given(key) ?? {};
    if (isMap(value)) return value;
    if (Array.isArray(value))
      report.error([key], "is a list, but must be a map keyed by name; write `NAME:` for each `-`");
    else parse(anyMap, value, [key], report);
    return {};
  };

  const [vars, secrets] = [section("vars"), section("secrets")];
  const scope = baseScope(vars, Object.keys(secrets), report);
  const read = <Schema extends z.ZodType>(
    schema: Schema,
    value: Value,
    ...path: string[]
  ): z.output<Schema> | undefined => parse(schema, expand(value, path, scope, report), path, report);
  const named = <T>(key: string, map: ValueMap, schema: z.ZodType<T>): Map<string, T | undefined> =>
    new Map(
      sortedEntries(map).map(([name, value]) => {
        const validName = parse(dnsLabel, name, [key, name], report);
        const spec = read(schema, value ?? {}, key, name);
        return [name, validName === undefined ? undefined : spec];
      }),
    );

  const cluster =
    given("cluster") === undefined ? undefined : read(clusterSchemaFor(config.cluster), config.cluster, "cluster");
  scope.cluster = cluster
    ? { name: cluster.alias ?? cluster.name, labels: cluster.labels }
    : { name: INVALID, labels: INVALID };
  const buckets = named("buckets", section("buckets"), bucketSchema);
  scope.buckets = new Map([...buckets].map(([key, spec]) => [key, (path) => bucketName(key, spec, path)]));
  for (const name of scope.varNames) scope.vars(name);

  const operators = new Map<string, OperatorSpec | undefined>();
  for (const [name, value] of sortedEntries(section("operators"))) {
    const type = operatorTypes.get(name);
    if (type)
      operators.set(
        name,
        read(operatorSchema.extend(type.settings ?? {}), value ?? {}, "operators", name) as OperatorSpec,
      );
    else report.error(["operators", name], `unknown operator; ${suggest(name, operatorTypes.keys())}`);
  }

  const outputs = expand(section("outputs"), ["outputs"], scope, report) as ValueMap;
  if ("workloads" in outputs)
    report.error(["outputs", "workloads"], "is the name of Slipway's own output; choose another");

  return {
    cluster,
    buckets,
    operators,
    secrets: named("secrets", secrets, secretSchema),
    vaults: named("vaults", section("vaults"), vaultSchema),
    namespaces: named("namespaces", section("namespaces"), namespaceSchema),
    ...readWorkloads(section("workloads"), scope, cluster?.wait ?? true, report),
    outputs: Object.fromEntries(sortedEntries(outputs).filter(([, value]) => !isInvalid(value))),
    mirror: read(mirrorSchema, section("mirror"), "mirror") ?? {},
    repository:
      given("repository") === undefined
        ? undefined
        : (read(repositorySchema, config.repository, "repository") ?? "invalid"),
  };
}
