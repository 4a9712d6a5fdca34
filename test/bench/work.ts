// What every tool is asked to do: N Terraform runs with a Secret each, in ten namespaces.
import { catalog } from "../../components/catalog";
import { StandIns } from "../../components/core/plan/stand-ins";
import { makePlan } from "../../components/core/planner";
import { folderOrigin } from "../../components/files";
import type { TestCluster } from "../support/cluster";
import { SANDBOX } from "../support/stack";
import { CRDS } from "../support/upstream";

const NAMESPACES = Array.from({ length: 10 }, (_, index) => `team-${index}`);
const TERRAFORM = ["infra.contrib.fluxcd.io/v1alpha2", "Terraform"] as const;

/** `size` is a variable of the first run alone, which makes the one change. */
export function configOf(runs: number, size = 1) {
  const indices = Array.from({ length: runs }, (_, index) => index);
  const run = (index) => ({
    type: "terraform",
    namespace: NAMESPACES[index % NAMESPACES.length],
    module: { sourceRef: { kind: "GitRepository", name: "modules" }, path: "./database" },
    backend: { type: "kubernetes" },
    variables: { size: index === 0 ? size : 1, password: `\${secrets.login-${index}.password}` },
  });
  return {
    cluster: SANDBOX,
    operators: { "tofu-controller": { install: false }, flux: { install: false } },
    secrets: Object.fromEntries(indices.map((index) => [`login-${index}`, { data: { password: `word-${index}` } }])),
    workloads: Object.fromEntries(indices.map((index) => [`run-${index}`, run(index)])),
  };
}

/** The objects that Slipway makes of that config, for the other tools to make. */
export function objectsOf(runs: number, size = 1) {
  const identity = { project: "bench", stack: "peer", platform: "slipway" };
  const { units } = makePlan(configOf(runs, size), { catalog, identity, origin: folderOrigin(process.cwd()) });
  const standIns = new StandIns();
  return units
    .flatMap(({ steps }) => steps)
    .filter((step) => step.type === "object" && step.ownership === "owned")
    .map(({ manifest }) => standIns.fill(manifest))
    .map(({ stringData, ...object }) =>
      object.kind === "Secret" ? { ...object, data: { password: btoa(`word-of-${object.metadata.name}`) } } : object,
    );
}

/** What is there before any tool runs, and stays. */
export async function prepare(cluster: TestCluster) {
  await cluster.installCrds(CRDS.tofu, ...CRDS.sources);
  await cluster.apply(
    ...NAMESPACES.map((namespace) => ({
      apiVersion: "source.toolkit.fluxcd.io/v1",
      kind: "GitRepository",
      metadata: { name: "modules", namespace },
      spec: { url: "https://example.com/modules.git", interval: "10m" },
    })),
  );
}

/** What the cluster holds, to show that a tool did the work. */
export async function observe(cluster: TestCluster) {
  const runs = await cluster.list(...TERRAFORM);
  const secrets = (await cluster.list("v1", "Secret")).filter(({ metadata }) => metadata.name.startsWith("login-"));
  const size = runs.find(({ metadata }) => metadata.name === "run-0")?.spec.vars[0].value;
  return { runs: runs.length, secrets: secrets.length, size };
}
