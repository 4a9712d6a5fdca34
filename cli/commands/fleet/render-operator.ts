// Renders a fleet for the Pulumi Kubernetes Operator: one Stack for each cluster, and the project that they run.
import { dirname, join, resolve } from "node:path";
import { parse } from "yaml";
import { merge, unlessEmpty, valueAt, type Value, type ValueMap } from "../../../components/core/config/values";
import { coreRef } from "../../../components/core/plan/names";
import { binding, manifestOf, serviceAccount } from "../../../components/core/plan/objects";
import type { Manifest, Plan } from "../../../components/core/plan/types";
import { folderOrigin } from "../../../components/files";
import type { Member } from "../../../stacks/fleet/file";
import { valuesOf } from "../../../stacks/fleet/member";
import { findProject, HOME_KEY, homeOf } from "../../../stacks/load";
import { PREFIX } from "../../../stacks/load/config-file";
import { gitSource, repositoryOf } from "../../render/argocd";
import { pathFrom, toYaml, type Files } from "../../render/files";
import { safeName } from "../../render/layers";
import { folderOf } from "../../render/layout";
import type { RenderTarget } from "./render-target";

const ACCOUNT = "pulumi";
const ENVIRONMENT = "pulumi-env";
const MOUNT = "/var/run/slipway";

export function operatorFleet(target: RenderTarget, plans: Map<string, Plan>): Files {
  const { fleet, notes } = target;
  const namespace = safeName(`slipway-${fleet.name.replaceAll(".", "_")}`);
  const waves = [...new Set(fleet.members.map(({ wave }) => wave))];
  const stacks = fleet.members.map((member) => {
    const before = fleet.members.filter(({ wave }) => wave === waves[waves.indexOf(member.wave) - 1]);
    return stackOf(target, member, plans.get(member.key) as Plan, namespace, before);
  });
  notes.add(
    `Supply the Secret ${namespace}/${ENVIRONMENT} with Pulumi's variables, such as PULUMI_BACKEND_URL and PULUMI_CONFIG_PASSPHRASE.`,
  );
  notes.add(
    "The operator has no `parallel` or `maxFailures`: a wave runs at once, and one failure holds back the next.",
  );
  // The project takes the fleet's name, so that stacks and labels match those of `fleet up`.
  const config = { [HOME_KEY]: { value: pathFrom(target.out, homeOf(fleet.file)) } };
  const project = {
    name: fleet.name,
    runtime: { name: "nodejs", options: { typescript: false } },
    main: "index.js",
    config,
  };
  return new Map([
    ...folderOf([
      manifestOf(coreRef("Namespace", undefined, namespace)),
      serviceAccount({ name: ACCOUNT, namespace }),
      binding({ name: namespace }, "system:auth-delegator", { name: ACCOUNT, namespace }),
      ...stacks,
    ]),
    ["Pulumi.yaml", toYaml([project])],
    ["index.js", `module.exports = require(${JSON.stringify(programOf(target))});\n`],
  ]);
}

function stackOf(target: RenderTarget, member: Member, plan: Plan, namespace: string, before: Member[]): Manifest {
  const { out, path, repository, notes } = target;
  const { key, apps, pulumiConfig } = member;
  const needsKubeconfig = plan.context !== undefined && !plan.context.inCluster;
  if (needsKubeconfig)
    notes.add(`Supply each cluster's kubeconfig, as the key \`value\` of the Secret ${namespace}/CLUSTER-kubeconfig.`);
  else if (plan.context)
    notes.add(`Give the ServiceAccount ${namespace}/${ACCOUNT} the rights to deploy ${key}'s apps.`);

  const values = merge(valuesOf(member), {
    include: apps.map(({ file }) => pathFrom(out, file)),
    cluster: needsKubeconfig ? { kubeconfig: `${MOUNT}/value` } : undefined,
  });
  const config = Object.entries(values).map(([name, value]): [string, Value] => [PREFIX + name, value]);
  const container: ValueMap = {
    name: "pulumi",
    envFrom: [{ secretRef: { name: ENVIRONMENT } }],
    volumeMounts: needsKubeconfig ? [{ name: "kubeconfig", mountPath: MOUNT, readOnly: true }] : undefined,
  };
  const volumes = needsKubeconfig ? [{ name: "kubeconfig", secret: { secretName: `${key}-kubeconfig` } }] : undefined;
  const { repoURL, targetRevision } = gitSource(repositoryOf(plan, repository), notes);
  return {
    apiVersion: "pulumi.com/v1",
    kind: "Stack",
    metadata: { name: key, namespace },
    spec: {
      stack: key,
      projectRepo: repoURL,
      branch: targetRevision,
      repoDir: path,
      serviceAccountName: ACCOUNT,
      prerequisites: unlessEmpty(before.map((other) => ({ name: other.key }))),
      refresh: true,
      // A dropped cluster keeps its apps, and a terminating namespace could not start the pod that destroys.
      destroyOnFinalize: false,
      config: { ...pulumiConfig, ...Object.fromEntries(config) },
      workspaceTemplate: { spec: { podTemplate: { spec: { containers: [container], volumes } } } },
    },
  };
}

/** The path from `out` to the enclosing project's program. The operator installs that project's dependencies. */
function programOf({ out, notes }: RenderTarget): string {
  const project = findProject(dirname(resolve(out)));
  if (!project) {
    notes.standIn(
      'The folder is in no Slipway project; "./unknown-program" stands in for its program. Render into one.',
    );
    return "./unknown-program";
  }
  const { read } = folderOrigin(project.directory);
  const text = read(join(project.directory, "Pulumi.yaml")) ?? read(join(project.directory, "Pulumi.yml")) ?? "";
  const main = valueAt(parse(text, { logLevel: "silent" }) as Value, ["main"]) ?? ".";
  return `./${pathFrom(out, resolve(project.directory, String(main)))}`;
}
