// The real cert-manager, built from its Go module into the tool cache.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { toolContext } from "../../cli/sandbox/tools/context";
import { goEntry } from "../../cli/sandbox/tools/go";
import { run } from "./cluster";
import type { TestNode } from "./node";
import { ROOT } from "./stack";

const folder = join(ROOT, "test/live/go/cert-manager");

/** Runs it until the suite ends. Stacks borrow it: one that owned it could not go while another suite's needs it. */
export async function startCertManager(node: TestNode) {
  const built = await goEntry(toolContext(), { name: "cert-manager", folder, mainPackage: ".", minutes: 5 }).install();
  const module = await run("go", ["mod", "download", "-json", "github.com/cert-manager/cert-manager"], { cwd: folder });
  const crds = join(JSON.parse(module.stdout).Dir, "deploy/crds");
  const files = readdirSync(crds).flatMap((file) => (file.endsWith(".yaml") ? ["-f", join(crds, file)] : []));
  await node.kubectl(["apply", "--server-side", "--force-conflicts", ...files]);
  // Suites share the node. With the lock, a second cert-manager starts only when the first has ended.
  node.spawn("flock", ["--no-fork", node.sandbox.kubeconfig, join(built, "cert-manager")], {
    env: { ...node.env, CLUSTER_RESOURCE_NAMESPACE: "cert-manager" },
  });
}
