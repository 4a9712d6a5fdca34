// Plans a run for kuptan's Terraform Operator.
import { derive } from "../../core/config/derive";
import { defineFunction } from "../../core/config/functions";
import type { Path } from "../../core/config/problems";
import { asText, sortedEntries, stableJson, unlessEmpty, type Json, type ValueMap } from "../../core/config/values";
import { asEnvValue, configMapObject, serviceAccount, valueFrom } from "../../core/plan/objects";
import type { WorkloadContext } from "../../core/plugins/workload";
import type { PlanRun, Prepared } from "./engine";
import { chained, chainKey, type VariableFile } from "./inputs";
import { accountOf, declaredOutputs, isRun, refuse, type Run } from "./run";
import { planSsh } from "./terraform-operator-ssh";

// The operator adds a hyphen and six characters to name a Job.
const LONGEST_NAME = 56;
const MODULE_ARGUMENTS = ["source", "version", "providers", "count", "for_each", "depends_on", "lifecycle", "locals"];
const RUNNER_ENV =
  /^(TERRAFORM_(VERSION|WORKING_DIR|VAR_FILES_PATH|DESTROY|WORKSPACE)|OUTPUT_SECRET_NAME|POD_NAMESPACE|SLIPWAY_REVISION)$/;

const joinBlocks = defineFunction("terraform/blocks", (blocks: string[]) => blocks.filter(Boolean).join("\n"));

export const planOnTerraformOperator: PlanRun = (prepared, context) => {
  const { run, backend, inputs, after } = prepared;
  const { spec } = run;
  const operator = context.operator("terraform-operator");
  refuseUnsupported(run, context);
  planAccount(prepared, context);

  const { variables, variableFiles } = planVariables(prepared, context);
  const gitSSHKey = planSsh(prepared, operator.namespace, context);
  const revision = context.objects.revision();
  const env = [
    ...inputs.env.map(([key, value]) =>
      typeof value === "string" ? { key, value: asEnvValue(value) } : { key, valueFrom: valueFrom(value) },
    ),
    // The operator starts a run only when the spec changes, so a changed Secret must change the spec too.
    ...(revision ? [{ key: "SLIPWAY_REVISION", value: revision }] : []),
  ];
  const blocks = derive([spec.providers ?? "", ...outputBlocks(run, context)], joinBlocks);

  return {
    ready: "jsonpath={.status.runStatus}=Completed",
    spec: {
      terraformVersion: spec.terraformVersion,
      module: { source: sourceOf(prepared, context), version: spec.module.version },
      backend: backend.hcl,
      providersConfig: blocks || undefined,
      workspace: spec.workspace,
      dependsOn: unlessEmpty(after),
      variables: unlessEmpty([...variables, ...env.map((entry) => ({ ...entry, environmentVariable: true }))]),
      variableFiles: unlessEmpty(variableFiles),
      gitSSHKey,
      destroy: spec.destroy || undefined,
      deleteCompletedJobs: spec.deleteCompletedJobs || undefined,
      retryLimit: spec.retries || undefined,
    },
  };
};

function refuseUnsupported(run: Run, context: WorkloadContext): void {
  const { name, namespace, path, spec } = run;
  const cannot = (when: unknown, keys: Path, what: string, alternative?: string): void => {
    if (when) refuse(run, context, context.at(...keys), what, alternative);
  };
  cannot(
    spec.onDelete === "destroy",
    ["onDelete"],
    "destroys nothing when a run is deleted",
    "set `destroy: true`, run `up`, then remove the workload",
  );
  cannot(spec.approval === "manual", ["approval"], "always applies");
  cannot(spec.interval, ["interval"], "runs only when its settings change");
  cannot(spec.drift && spec.drift !== "ignore", ["drift"], "never looks for drift");
  const setsPod = spec.runner && Object.keys(spec.runner).join() !== "pullSecret";
  cannot(setsPod, ["runner"], "has no settings for its pods but `pullSecret`");
  cannot(spec.outputs === "all", ["outputs"], "must be told each output", "list them");
  cannot(spec.module.checkout, ["module", "checkout"], "always fetches the whole repository");
  cannot(
    context.stack.namespaces.get(namespace)?.podSecurity === "restricted",
    ["namespace"],
    "runs as root, which this namespace's `restricted` level refuses",
    "lower it to `baseline`",
  );

  if (spec.terraformVersion === undefined)
    context.error(
      context.at("terraformVersion"),
      "is required on terraform-operator; give an exact one, such as 1.10.5",
    );
  if (name.length > LONGEST_NAME)
    context.error(
      path,
      `has ${name.length} characters, but terraform-operator allows ${LONGEST_NAME}; shorten the key`,
    );
  if (spec.retries) {
    context.warn(
      context.at("retries"),
      "terraform-operator may report `Failed` for good though a retry succeeds; remove it if `up` must be exact",
    );
  }
  for (const [key, value] of Object.entries(spec.env)) {
    if (RUNNER_ENV.test(key)) context.error(context.at("env", key), "is set by the operator itself; remove it");
    cannot(value === "", ["env", key], "cannot set an empty environment variable");
  }
}

function sourceOf({ run, module }: Prepared, context: WorkloadContext): string | undefined {
  const { source, path, credentials } = module;
  if (credentials) refuse(run, context, credentials.path, "takes no password for a source", "use SSH");
  switch (source.type) {
    case "git": {
      const ref = source.ref && `?ref=${encodeURIComponent(source.ref.value).replaceAll("%2F", "/")}`;
      return `git::${source.written}${source.folder && `//${source.folder}`}${ref ?? ""}`;
    }
    case "registry":
    case "archive":
      return source.address;
    default:
      refuse(
        run,
        context,
        path,
        `cannot read ${source.type === "oci" ? "OCI" : "a Flux source"}`,
        "use Git, a registry or an archive",
      );
      return undefined;
  }
}

/**
 * On this engine a variable file wins over a literal, which wins over a reference. That is the reverse of Slipway's
 * precedence. So a variable is left out of the sources that should lose, or else is passed in a later file.
 */
function planVariables(
  { run, inputs }: Prepared,
  context: WorkloadContext,
): { variables: ValueMap[]; variableFiles: ValueMap[] } {
  const references = new Map(
    sortedEntries(inputs.referenced).map(([variable, holder]) => [
      variable,
      { holder: valueFrom(holder), path: context.at("variables", variable) },
    ]),
  );
  for (const { kind, name, keys, optional, path } of inputs.objects) {
    if (optional) refuse(run, context, [...path, "optional"], "cannot fall back when a source is missing");
    if (!keys) refuse(run, context, path, "must be told which keys to take", "list `keys`");
    for (const [variable, key] of sortedEntries(keys))
      references.set(variable, { holder: valueFrom({ kind, name, key, namespace: run.namespace }), path });
  }
  const files = [...inputs.files, ...inputs.generatedFiles];
  const inFiles = new Map(files.flatMap(({ sets, path }) => (sets ?? []).map((variable) => [variable, path] as const)));
  for (const [variable, { path }] of references) {
    if (inFiles.has(variable))
      refuse(
        run,
        context,
        path,
        `cannot let this win over the variable file or output that also sets "${variable}"`,
        "set it once",
      );
  }

  // An environment variable carries only non-empty text. It also loses to any file, which may set more than it lists.
  const literals = sortedEntries(inputs.literals).filter(([variable]) => !references.has(variable));
  const fitsEnv = ([, value]: [string, Json]): boolean =>
    typeof value === "string" && value !== "" && !value.includes("\0") && inputs.files.length === 0;
  const typed = Object.fromEntries(literals.filter((entry) => !fitsEnv(entry)));
  if (unlessEmpty(typed))
    files.push({
      path: context.at("variables"),
      sets: Object.keys(typed),
      json: true,
      from: { text: stableJson(typed) },
    });

  const entries = new Map<string, { entry: ValueMap; path: Path }>();
  // A variable file takes effect only for the variables that are also listed in `spec.variables`.
  for (const [key, path] of inFiles) entries.set(key, { entry: {}, path });
  for (const literal of literals) {
    const [key, value] = literal;
    entries.set(key, {
      entry: fitsEnv(literal) ? { value: asEnvValue(asText(value)) } : {},
      path: context.at("variables", key),
    });
  }
  for (const [key, { holder, path }] of references) entries.set(key, { entry: { valueFrom: holder }, path });

  const variables = sortedEntries(Object.fromEntries(entries)).map(([key, { entry, path }]) => {
    if (MODULE_ARGUMENTS.includes(key))
      context.error(path, `"${key}" is reserved by Terraform, so no module has such a variable; rename it`);
    if (!/^[A-Za-z_][\w-]*$/.test(key))
      context.error(path, `"${key}" cannot name a variable; rename it, or choose keys with \`keys\``);
    return { key, ...entry };
  });
  return { variables, variableFiles: mountFiles(run, files, context) };
}

function mountFiles(run: Run, files: VariableFile[], context: WorkloadContext): ValueMap[] {
  const own = `${run.name}-files`;
  const contents: ValueMap = {};
  const mounts = files.flatMap(({ from, json, sets, path }, index) => {
    if ("inSource" in from) {
      refuse(run, context, path, "cannot read a file in the module's source", "use `file`");
      return [];
    }
    if (!sets)
      context.error(
        path,
        "needs `variables`, as terraform-operator passes on only the variables it is told of; list what the file sets",
      );
    // Files load in the order of their keys, each of which names a volume.
    const key = `vars-${String(index).padStart(3, "0")}`;
    const file = `${key}.tfvars${json ? ".json" : ""}`;
    if ("text" in from) contents[file] = from.text;
    const holder = "text" in from ? { kind: "ConfigMap", name: own, key: file } : from;
    const items = holder.key === undefined ? undefined : [{ key: holder.key, path: file }];
    const volume =
      holder.kind === "Secret"
        ? { secret: { secretName: holder.name, items } }
        : { configMap: { name: holder.name, items } };
    return [{ key, valueFrom: volume }];
  });
  if (unlessEmpty(contents))
    context.refs.read.add(context.add(configMapObject({ name: own, namespace: run.namespace }, contents)));
  return mounts;
}

/**
 * Declares every output as sensitive. `spec.outputs` would fail on a sensitive one, and only the module knows which.
 */
function outputBlocks(run: Run, context: WorkloadContext): string[] {
  const outputs = declaredOutputs(run.spec);
  const values = Object.fromEntries(Object.entries(outputs).map(([key, { name }]) => [key, `module.operator.${name}`]));
  // Outputs are stored as JSON, with their quotes, so another run reads one as a JSON variable file.
  for (const reader of [...context.refs.readersOf(run.key)].filter(isRun)) {
    for (const [variable, key] of chained(reader, run))
      values[chainKey(variable, key)] = `{ "${variable}" = ${values[key]} }`;
  }
  return sortedEntries(values).map(
    ([key, value]) => `output "${key}" {\n  value     = ${value}\n  sensitive = true\n}\n`,
  );
}

/** All runners in a namespace share one ServiceAccount, which the operator creates unless it already exists. */
function planAccount({ run, identity, imagePullSecrets }: Prepared, context: WorkloadContext): void {
  if (!identity && !imagePullSecrets) return;
  const account = serviceAccount({
    name: accountOf(run),
    namespace: run.namespace,
    annotations: identity?.annotations,
  });
  context.objects.share({ ...account, imagePullSecrets }, {}, (earlier) => {
    const all = [earlier.imagePullSecrets ?? [], imagePullSecrets ?? []].flat() as { name: string }[];
    const names = [...new Set(all.map(({ name }) => name))].sort();
    return { imagePullSecrets: unlessEmpty(names.map((name) => ({ name }))) };
  });
}
