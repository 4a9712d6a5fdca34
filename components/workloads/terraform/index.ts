import { seconds } from "../../core/config/fields";
import { placeholders, type Value } from "../../core/config/values";
import { coreRef, shortHash } from "../../core/plan/names";
import { manifestOf, withMetadata } from "../../core/plan/objects";
import type { WorkloadContext, WorkloadType } from "../../core/plugins/workload";
import { backendOf } from "./backend";
import type { Prepared } from "./engine";
import { itemsIn } from "./hcl";
import { identityOf } from "./identity";
import { inputsOf } from "./inputs";
import { moduleOf } from "./module";
import { checkAgainstModule } from "./module-checks";
import { checkRemoval, STATE } from "./removal";
import { appliesByItself, isRun, otherEngine, outputSecret, outputsOf, readHcl, runRef, type Run } from "./run";
import { terraformSchema, type RunSpec } from "./schema";
import { checkSsh } from "./ssh";
import { planOnTerraformOperator } from "./terraform-operator";
import { planOnTofuController } from "./tofu-controller";

const PULL_SECRET_TYPE = "kubernetes.io/dockerconfigjson";

export const terraform: WorkloadType<RunSpec> & { schema: typeof terraformSchema } = {
  name: "terraform",
  component: "TerraformRun",
  schema: terraformSchema,
  holdsData: (spec) => spec.onDelete === "destroy",
  hooks: {
    removal: { "Terraform.infra.contrib.fluxcd.io": checkRemoval, "Terraform.run.terraform-operator.io": checkRemoval },
  },
  outputs: outputsOf,

  plan(run, context) {
    const { name, namespace, path, spec } = run;
    checkSettings(run, context);
    const read = moduleOf(run, context);
    if (read) checkSsh(read, context);
    // If the module is invalid, continue with a dummy, so that the engine's errors are reported at the same time.
    const module = read ?? {
      path,
      source: { type: "git", url: "", written: "", folder: "", ref: { kind: "branch", value: "" } },
    };
    const backend = backendOf(run, context);
    const prepared: Prepared = {
      run,
      module,
      backend,
      inputs: inputsOf(run, backend.env, context),
      after: runsBefore(run, context),
      identity: identityOf(run, backend.bucket, context),
      imagePullSecrets: pullSecretsOf(run, context),
    };
    checkAgainstModule(run, prepared.inputs, context);

    const planRun = spec.engine === "tofu-controller" ? planOnTofuController : planOnTerraformOperator;
    const { spec: body, annotations, ...options } = planRun(prepared, context);
    if (spec.engine === "terraform-operator" || spec.outputs === "all" || Object.keys(spec.outputs).length > 0) {
      context.objects.reserve(coreRef("Secret", namespace, outputSecret(run)));
    }

    const other = otherEngine(spec.engine);
    context.checks.expect({
      type: "absent",
      object: runRef(run, other),
      path: context.at("engine"),
      message: `a run of this name is on ${other}, which writes other addresses into the same state; keep that engine, or give this run a new key and move the state`,
    });
    const message =
      "its backend or workspace has changed, so it starts from the state there and forgets the old; copy the state first if the resources are to be kept";
    const wait = run.wait && appliesByItself(spec);
    // The run is created last and deleted first, because its finalizer needs its source, account and secrets.
    context.add(
      withMetadata(manifestOf(runRef(run, spec.engine), { spec: body }), "annotations", {
        ...annotations,
        [STATE]: shortHash(backend.place),
        // Even without `wait`, Pulumi waits for the deletion, and a destroy can take longer than its default ten
        // minutes.
        ...(!wait && spec.onDelete === "destroy" && { "pulumi.com/timeoutSeconds": String(seconds(spec.timeout)) }),
      }),
      {
        ...options,
        stage: 1,
        protect: context.protect,
        wait,
        timeoutSeconds: seconds(spec.timeout),
        pins: [{ annotation: STATE, path, message, severity: "warning" }],
      },
    );
    return {
      summary: `${spec.module.source ?? spec.module.path ?? spec.module.sourceRef?.name ?? name} on ${spec.engine}`,
    };
  },
};

function checkSettings({ key, spec }: Run, context: WorkloadContext): void {
  // A reader that is itself a run gets its error in `runsBefore`.
  for (const reader of spec.destroy ? context.refs.readersOf(key) : []) {
    if (!isRun(reader))
      context.error(
        context.at("destroy"),
        `leaves no outputs, but workloads.${reader.key} reads one; remove that first`,
      );
  }
  if (spec.destroy && context.protect) {
    context.error(
      context.at("destroy"),
      "would destroy what a protected run made; set `protect: false` if that is meant",
    );
  }
  if (spec.wait && !appliesByItself(spec)) {
    context.error(
      context.at("wait"),
      "cannot be true for a run that does not apply by itself, as it may never be ready; remove it",
    );
  }
  if (spec.drift === "report" && (spec.approval === "manual" || spec.destroy)) {
    context.error(
      context.at("drift"),
      "`report` never applies a plan, so `approval` and `destroy` have no effect; remove it or them",
    );
  }
  if (typeof spec.providers !== "string") return;
  const at = context.at("providers");
  for (const { name, block } of readHcl(spec.providers, at, context) ?? []) {
    if (!block) context.error(at, `sets "${name}" outside a block; put it inside \`provider "NAME" { … }\``);
    else if (name === "terraform" && itemsIn(block.body).some((item) => ["backend", "cloud"].includes(item.name)))
      context.error(at, "holds a backend, which would clash with the run's own; move it to `backend.hcl`");
  }
}

function pullSecretsOf({ spec }: Run, context: WorkloadContext): Prepared["imagePullSecrets"] {
  const key = spec.runner?.pullSecret;
  if (key === undefined) return undefined;
  const path = context.at("runner", "pullSecret");
  const secret = context.stack.secrets.get(key);
  // The kubelet silently ignores a pull secret of any other type.
  if (secret && secret.from?.type !== "existing" && secret.type !== PULL_SECRET_TYPE)
    context.error(path, `"${key}" is not a registry's login; give that secret \`type: ${PULL_SECRET_TYPE}\``);
  return [{ name: context.refs.secret(key, path, [".dockerconfigjson"]).name }];
}

/** The runs for the engine's own `dependsOn`. A run on the other engine is ordered only by Pulumi. */
function runsBefore(run: Run, context: WorkloadContext): Prepared["after"] {
  const { spec } = run;
  const found = new Map<string, { name: string; namespace: string }>();
  const follow = ({ name, namespace }: { name: string; namespace: string }): unknown =>
    found.set(`${namespace}/${name}`, { name, namespace });

  const ours = placeholders(spec as Value).flatMap(({ source, path }) =>
    source.type === "output" ? [{ key: source.name, path }] : [],
  );
  spec.dependsOn.forEach((dependency, index) => {
    const path = context.at("dependsOn", index);
    if (typeof dependency === "string") return void ours.push({ key: dependency, path });
    const theirs = { namespace: run.namespace, ...dependency };
    if (theirs.name === run.name && theirs.namespace === run.namespace)
      context.error(path, "is this run itself; remove it");
    context.checks.expect({
      type: "present",
      object: runRef(theirs, spec.engine),
      path,
      fix: "this run cannot start before it is there",
      soft: true,
    });
    follow(theirs);
  });

  for (const { key, path } of ours) {
    const other = context.refs.workload(key, path);
    if (!isRun(other)) continue;
    if (other.spec.destroy) {
      // The engine would still count the destroyed run as done, and pass on its old outputs.
      context.error(
        path,
        `"${other.key}" has \`destroy: true\`, but this run builds on it; destroy and remove this run first`,
      );
    }
    if (other.spec.engine === spec.engine) follow(other);
  }
  return [...found].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, other]) => other);
}
