// A user's project, in which one build of Slipway can take the place of another.
import assert from "node:assert/strict";
import { mkdirSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import type { TestCluster } from "../support/cluster";
import { ROOT } from "../support/stack";
import { builtRelease } from "./release";

/** Does what `npm install` would: the project gets this build as `slipway`, and the SDKs that go with it. */
export function install(build: string, project: string) {
  const modules = join(project, "node_modules");
  rmSync(modules, { recursive: true, force: true });
  mkdirSync(modules);
  symlinkSync(build, join(modules, "slipway"));
  for (const scope of ["@pulumi", "@types"]) symlinkSync(join(build, "node_modules", scope), join(modules, scope));
}

/** Kubernetes makes and removes these by itself. */
const TRANSIENT = ["events", "leases", "endpoints", "endpointslices", "componentstatuses", "replicasets", "pods"];

/** Every object of the cluster, whoever made it, as `Kind.group/namespace/name UID`. */
async function objectsOf(cluster: TestCluster): Promise<string[]> {
  const { groups } = await cluster.api("GET", "/apis");
  const bases = [
    ["", "/api/v1"],
    ...groups.map((one) => [`.${one.name}`, `/apis/${one.preferredVersion.groupVersion}`]),
  ];
  const objects = [];
  for (const [group, base] of bases) {
    for (const { name, kind, verbs } of (await cluster.api("GET", base)).resources) {
      if (!verbs.includes("list") || TRANSIENT.includes(name)) continue;
      for (const { metadata } of (await cluster.api("GET", `${base}/${name}`)).items)
        objects.push(`${kind}${group}/${metadata.namespace ?? ""}/${metadata.name} ${metadata.uid}`);
    }
  }
  return objects;
}

/** Helm keeps each revision of a release in a Secret of its own. */
const revisionsIn = (objects: string[]) =>
  objects.flatMap((object) => /^Secret\/.*\/sh\.helm\.release\.v1\.(\S+)/.exec(object)?.[1] ?? []);

interface Upgrade {
  cluster: TestCluster;
  project: string;
  /** Deploys with the installed build, and gives the count of each kind of change. */
  deploy(): Promise<Record<string, number>>;
  /** The Helm revisions that the upgrade is meant to add, as `RELEASE.v2`. */
  revisions?: string[];
}

/** Deploys with the release and then with this checkout, on the same state. */
export async function assertUpgrades({ cluster, project, deploy, revisions = [] }: Upgrade) {
  install(await builtRelease(), project);
  assert.deepEqual(Object.keys(await deploy()), ["create"]);
  const before = await objectsOf(cluster);

  install(ROOT, project);
  const changes = await deploy();
  const after = await objectsOf(cluster);
  const lost = before.filter((object) => !after.includes(object));
  assert.deepEqual(
    { replace: changes.replace ?? 0, delete: changes.delete ?? 0, lost },
    { replace: 0, delete: 0, lost: [] },
  );
  assert.deepEqual(revisionsIn(after.filter((object) => !before.includes(object))).sort(), revisions);
}
