// Renders a fleet as a folder for Flux, Argo CD or the Pulumi Kubernetes Operator.
import { join } from "node:path";
import { ConfigError, formatProblem, type Problem } from "../../../components/core/config/problems";
import type { Plan } from "../../../components/core/plan/types";
import type { Fleet } from "../../../stacks/fleet/file";
import { load, planMembers } from "../../../stacks/fleet/member";
import { pathInRepository, type Files } from "../../render/files";
import { Notes, type Remarks } from "../../render/notes";
import { renderLayers, type Tool } from "../../render/objects";
import { argoFleet } from "./render-argocd";
import { fluxFleet } from "./render-flux";
import { operatorFleet } from "./render-operator";
import type { FleetRenderOptions, RenderedMember, RenderTarget } from "./render-target";

export function renderFleet(
  fleet: Fleet,
  options: FleetRenderOptions,
): Remarks & { files: Files; warnings: Problem[] } {
  const { plans, warnings } = planMembers(fleet);
  const notes = new Notes();
  const target = { ...options, fleet, notes, path: pathInRepository(options.out, notes) };
  const files =
    options.tool === "pulumi-operator"
      ? operatorFleet(target, plans)
      : (options.tool === "flux" ? fluxFleet : argoFleet)(target, renderMembers(target, options.tool, plans));
  return { files, warnings, ...notes.remarks };
}

function renderMembers(
  { fleet, out, sops, repository, notes }: RenderTarget,
  tool: Tool,
  plans: Map<string, Plan>,
): RenderedMember[] {
  const problems = new Map<string, Problem>();
  const members = fleet.members.flatMap((member) => {
    const plan = plans.get(member.key) as Plan;
    const folder = `clusters/${member.key}`;
    const { origin } = load({ file: fleet.file, key: member.key, base: process.cwd() });
    const options = { tool, out: join(out, folder), sops, repository, origin };
    try {
      return [{ ...member, plan, folder, options, layers: renderLayers(plan, options, notes) }];
    } catch (error) {
      if (!(error instanceof ConfigError)) throw error;
      for (const problem of error.problems) problems.set(formatProblem(problem), problem);
      return [];
    }
  });
  if (problems.size > 0) throw new ConfigError([...problems.values()]);
  return members;
}
