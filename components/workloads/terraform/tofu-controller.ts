// Plans a run for tofu-controller.
import { derive } from "../../core/config/derive";
import { defineFunction } from "../../core/config/functions";
import { asText, sortedEntries, stableJson, unlessEmpty, type Json, type ValueMap } from "../../core/config/values";
import { mirrorImage } from "../../core/plan/mirror";
import { coreRef, REVISION } from "../../core/plan/names";
import { binding, manifestOf, secretObject, serviceAccount, valueFrom } from "../../core/plan/objects";
import type { WorkloadContext } from "../../core/plugins/workload";
import { REQUESTED_AT } from "../../operators/flux/readiness";
import { CROSS_NAMESPACE, RUNNER_ROLE } from "../../operators/tofu-controller";
import type { PlanRun, Prepared } from "./engine";
import { planSource } from "./flux-source";
import { itemsIn, scanHcl, type HclItem } from "./hcl";
import { holdsNull, type VariableFile } from "./inputs";
import { accountOf, declaredOutputs, outputSecret, refuse, runRef } from "./run";

const FINALIZER_PREFIX = "tf.dependency.of.";

export const planOnTofuController: PlanRun = (prepared, context) => {
  const { run, module, backend, inputs, after } = prepared;
  const { name, namespace, spec } = run;
  const interval = spec.interval ?? "10m";
  const { sourceRef, path, sshSecret } = planSource(run, module, interval, context);

  const crosses = [...after, sourceRef].some((other) => (other?.namespace ?? namespace) !== namespace);
  const operator = context.operator("tofu-controller", crosses ? [CROSS_NAMESPACE] : []);
  if (namespace === operator.namespace) {
    context.error(
      context.at("namespace"),
      "is the controller's own, where a runner could read credentials for the whole cluster; choose another",
    );
  }
  if (spec.terraformVersion !== undefined) {
    refuse(
      run,
      context,
      context.at("terraformVersion"),
      "runs the OpenTofu in its runner's image",
      "set `runner.image`",
    );
  }
  const longest = 63 - FINALIZER_PREFIX.length;
  if (after.length > 0 && name.length > longest) {
    context.error(
      run.path,
      `has ${name.length} characters, but a run that depends on another may have ${longest}; shorten the key`,
    );
  }
  if (operator.podSubdomains) shareRunnerService(namespace, context);

  const literals = sortedEntries(inputs.literals);
  const withNulls = Object.fromEntries(literals.filter(([, value]) => holdsNull(value)));
  const fileMappings = mapFiles(prepared, withNulls, context);
  if (sshSecret) {
    // The runner needs the SSH key too, to fetch any private modules that this one calls.
    for (const [key, file] of [
      ["identity", "id_rsa"],
      ["known_hosts", "known_hosts"],
    ]) {
      fileMappings.push({ secretRef: { name: sshSecret, key }, location: "home", path: `.ssh/${file}` });
    }
  }

  const outputs = sortedEntries(declaredOutputs(spec)).map(([key, output]) =>
    key === output.name ? key : `${output.name}:${key}`,
  );
  const revision = context.objects.revision();
  const isManual = spec.approval === "manual";
  const { image, pullSecret, ...pod } = spec.runner ?? {};
  // The controller hands these to OpenTofu itself, so a `$` needs no escape.
  const env = inputs.env.map(([name, value]) =>
    typeof value === "string" ? { name, value } : { name, valueFrom: valueFrom(value) },
  );
  const podSpec = {
    ...pod,
    ...(image && { image: mirrorImage(image, context.stack.mirror) }),
    ...(env.length > 0 && { env }),
  };

  return {
    ready: "condition=Ready",
    holds: { finalizer: FINALIZER_PREFIX + name, on: after.map((other) => runRef(other, spec.engine)) },
    annotations: revision && { [REQUESTED_AT]: revision },
    spec: {
      interval,
      sourceRef,
      path,
      approvePlan: spec.drift === "report" ? "disable" : spec.approval === "auto" ? "auto" : undefined,
      // Drift detection makes no plan that a person could approve. With it off, each interval makes such a plan.
      disableDriftDetection: spec.drift === "ignore" || isManual || undefined,
      // A `json` plan is stored in a Secret, but a `human` one would be stored in a ConfigMap.
      storeReadablePlan: isManual ? "json" : undefined,
      destroy: spec.destroy || undefined,
      destroyResourcesOnDeletion: spec.onDelete === "destroy" || undefined,
      alwaysCleanupRunnerPod: spec.deleteCompletedJobs,
      // The controller's `retries` is the total number of attempts.
      remediation: spec.retries === undefined ? undefined : { retries: spec.retries + 1 },
      workspace: spec.workspace,
      backendConfig: backend.hcl === undefined ? undefined : { customConfiguration: backend.hcl },
      serviceAccountName: planAccount(prepared, context),
      dependsOn: unlessEmpty(after),
      vars: unlessEmpty(literals.filter(([, value]) => !holdsNull(value)).map(([name, value]) => ({ name, value }))),
      varsFrom: unlessEmpty(varsFrom(prepared)),
      tfVarsFiles: unlessEmpty(inputs.files.flatMap(({ from }) => ("inSource" in from ? [from.inSource] : []))),
      fileMappings: unlessEmpty(fileMappings),
      // With this block and no outputs, the runs that depend on it would wait for ever.
      writeOutputsToSecret:
        spec.outputs === "all" || outputs.length > 0
          ? { name: outputSecret(run), outputs: unlessEmpty(outputs) }
          : undefined,
      // The revision is in the spec too, so that `up` waits for the rerun instead of accepting the previous `Ready`.
      runnerPodTemplate:
        revision || unlessEmpty(podSpec)
          ? { metadata: revision && { annotations: { [REVISION]: revision } }, spec: unlessEmpty(podSpec) }
          : undefined,
    },
  };
};

/** `vars[].valueFrom` passes the schema but is never read, so references go here. Later entries win. */
function varsFrom({ inputs }: Prepared): ValueMap[] {
  const renamed = (variable: string, key: string): string => (key === variable ? key : `${key}:${variable}`);
  return [
    ...sortedEntries(inputs.referenced).map(([variable, { kind, name, key }]) => ({
      kind,
      name,
      varsKeys: [renamed(variable, key)],
    })),
    ...inputs.objects.map(({ kind, name, keys, chosen, optional }) => ({
      kind,
      name,
      varsKeys: chosen ? sortedEntries(keys).map(([variable, key]) => renamed(variable, key)) : undefined,
      optional: optional || undefined,
    })),
  ];
}

/** The controller reads files only from Secrets, so files that hold nothing secret go into a Secret too. */
function mapFiles({ run, inputs }: Prepared, withNulls: ValueMap, context: WorkloadContext): ValueMap[] {
  const own = `${run.name}-files`;
  const contents: ValueMap = {};
  const mappings: ValueMap[] = [];
  const map = (name: string, key: string, path: string): number =>
    mappings.push({ secretRef: { name, key }, location: "workspace", path });

  const nulls: VariableFile[] = unlessEmpty(withNulls)
    ? [{ path: [], json: true, from: { text: stableJson(withNulls) } }]
    : [];
  [...inputs.files, ...inputs.generatedFiles, ...nulls].forEach(({ from, json, path }, index) => {
    // Files load in name order, and these come just before the controller's generated.auto.tfvars.json.
    const file = `generated.${String(index).padStart(3, "0")}.auto.tfvars${json ? ".json" : ""}`;
    if ("inSource" in from) return;
    if ("text" in from) {
      contents[file] = from.text;
      map(own, file, file);
    } else if (from.kind === "ConfigMap")
      refuse(run, context, path, "cannot read a variable file from a ConfigMap", "use a secret");
    else if (from.key === undefined)
      context.error(path, "needs `key`, as tofu-controller takes one file at a time; add it");
    else map(from.name, from.key, file);
  });

  const { providers } = run.spec;
  for (const [file, overrides] of [
    ["slipway_override.tf", true],
    ["slipway_providers.tf", false],
  ] as const) {
    const text = providers && derive([providers, overrides], providerBlocks);
    if (!text) continue;
    contents[file] = text;
    map(own, file, file);
  }
  if (unlessEmpty(contents))
    context.refs.read.add(context.add(secretObject({ name: own, namespace: run.namespace }, contents)));
  return mappings;
}

/** Returns the blocks that belong in an override file or, if `overrides` is false, all the others. */
const providerBlocks = defineFunction("terraform/providers", ([hcl, overrides]: [Json, boolean]) => {
  const items = scanHcl(asText(hcl));
  // Text that was unknown at planning may be invalid. Pass it on whole, so that OpenTofu reports the error.
  if (!Array.isArray(items)) return overrides ? "" : asText(hcl);
  return items.flatMap((item) => (canOverride(item) === overrides ? `${item.text}\n` : [])).join("");
});

/**
 * Whether a block can go in an override file, where it merges with the module's own. Other blocks fail there unless the
 * module has a matching one.
 */
function canOverride({ name, block }: HclItem): boolean {
  return (
    name === "terraform" || (name === "provider" && !itemsIn(block?.body ?? "").some((item) => item.name === "alias"))
  );
}

/** The chart would grant runners every Secret in the cluster, so each namespace gets a binding of its own. */
function planAccount({ run, identity, imagePullSecrets }: Prepared, context: WorkloadContext): string {
  const isOwn = identity !== undefined || imagePullSecrets !== undefined;
  const account = { name: isOwn ? accountOf(run) : context.objects.sharedName("tf-runner"), namespace: run.namespace };
  for (const object of [
    { ...serviceAccount({ ...account, annotations: identity?.annotations }), imagePullSecrets },
    binding(account, RUNNER_ROLE, account),
  ]) {
    if (isOwn) context.add(object);
    else context.objects.share(object);
  }
  return account.name;
}

// The controller fixes this Service's name, so all stacks in the namespace share it, and none may delete it.
function shareRunnerService(namespace: string, context: WorkloadContext): void {
  const selector = { "app.kubernetes.io/name": "tf-runner", "app.kubernetes.io/created-by": "tofu-controller" };
  const spec = { clusterIP: "None", ports: [{ name: "grpc", port: 30000 }], selector };
  context.objects.share(manifestOf(coreRef("Service", namespace, "tf-runner"), { spec }), {
    ownership: "shared",
    wait: false,
  });
}
