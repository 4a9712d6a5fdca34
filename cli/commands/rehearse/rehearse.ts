// A first `pulumi preview` validates no custom resource. This does, on an API server that lasts for one call.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import type { Plan } from "../../../components/core/plan/types";
import { ApiError } from "../../../components/kube/api";
import { reach, SANDBOX_CONTEXT } from "../../../components/kube/reach";
import { loadConfig } from "../../../stacks/load";
import { dropSandbox, ensureTools, SandboxError, startSandbox } from "../../sandbox";
import { interruptible } from "../../signals";
import { collect, isRendered } from "./collect";
import { Rehearsal, type Outcome } from "./rehearsal";
import { crdsIn, findHelm } from "./sources";

export async function rehearse(file: string, plan: Plan, crdFolder?: string): Promise<Outcome> {
  const loaded = loadConfig(resolve(file), { shownFrom: process.cwd() });
  const given = crdFolder === undefined ? [] : crdsIn(crdFolder);
  const offline = crdFolder !== undefined;
  // These may take minutes, and Ctrl-C may simply end them.
  await ensureTools();
  const needsHelm = plan.units.some(({ steps }) => steps.some((step) => isRendered(step, offline)));
  const program = needsHelm ? await findHelm() : "helm";

  return interruptible(async (signal) => {
    const dir = mkdtempSync(join(tmpdir(), "slipway-rehearsal-"));
    try {
      const { kubeconfig } = await startSandbox({ dir });
      const { api } = await reach({ context: SANDBOX_CONTEXT }, kubeconfig, (_, message) => {
        throw new SandboxError(message);
      });
      const rehearsal = new Rehearsal(api, loaded, signal);
      const helm = { program, folder: dir, kubeVersion: await api.version(), signal };
      return await rehearsal.run(await collect(plan, helm, offline, rehearsal), given);
    } catch (error) {
      if (signal.aborted) throw new SandboxError("The rehearsal was interrupted.");
      throw error instanceof ApiError ? new SandboxError(`The rehearsal's API server failed: ${error.message}`) : error;
    } finally {
      await dropSandbox({ dir });
      rmSync(dir, { recursive: true, force: true });
    }
  });
}
