// Renders a plan as Kubernetes objects, for review or for another tool to apply.
import type { Json } from "../../components/core/config/values";
import type { Plan } from "../../components/core/plan/types";
import { Notes, type Remarks } from "./notes";
import { renderLayers, type RenderOptions } from "./objects";

export { toYaml } from "./files";

export interface Rendered extends Remarks {
  /** In apply order. */
  objects: Json[];
}

export function render(plan: Plan, options: Partial<RenderOptions> = {}): Rendered {
  const notes = new Notes();
  const layers = renderLayers(plan, { tool: "flux", ...options }, notes);
  return { objects: layers.flatMap(({ entries }) => entries.map(({ object }) => object)), ...notes.remarks };
}
