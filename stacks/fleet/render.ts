// A fleet as a folder, for an engine that rolls it out from inside a cluster.
import { join } from "node:path";
import { ConfigError, formatProblem, type Problem } from "../../components/config/problems";
import type { Plan } from "../../components/plan/types";
import type { Repository } from "../render/argocd";
import { pathInRepository, type Files } from "../render/files";
import type { FolderOptions } from "../render/layout";
import { Notes, type Remarks } from "../render/notes";
import { renderLayers, type RenderedLayer, type Tool } from "../render/objects";
import type { Fleet, Member } from "./file";
import { load, planMembers } from "./member";
import { argoFleet } from "./render-argocd";
import { fluxFleet } from "./render-flux";
import { operatorFleet } from "./render-operator";

export interface FleetRenderOptions {
  tool: Tool | "pulumi-operator";
  out: string;
  sops?: boolean;
  repository: Repository;
}

export interface Target extends FleetRenderOptions {
  fleet: Fleet;
  /** Where `out` is in its repository. */
  path: string;
  notes: Notes;
}

export interface RenderedMember extends Member {
  plan: Plan;
  layers: RenderedLayer[];
  /** From `out`. */
  folder: string;
  options: FolderOptions;
}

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
  { fleet, out, sops, repository, notes }: Target,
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
