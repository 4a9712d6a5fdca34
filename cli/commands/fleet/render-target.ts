// The inputs that the Flux, Argo CD and operator renderers share.
import type { Repository } from "../../render/argocd";
import type { Tool } from "../../render/objects";
import type { Plan } from "../../../components/core/plan/types";
import type { Fleet, Member } from "../../../stacks/fleet/file";
import type { FolderOptions } from "../../render/layout";
import type { Notes } from "../../render/notes";
import type { RenderedLayer } from "../../render/objects";

export interface FleetRenderOptions {
  tool: Tool | "pulumi-operator";
  out: string;
  sops?: boolean;
  repository: Repository;
}

export interface RenderTarget extends FleetRenderOptions {
  fleet: Fleet;
  /** The path of `out` from the root of its Git repository. */
  path: string;
  notes: Notes;
}

export interface RenderedMember extends Member {
  plan: Plan;
  layers: RenderedLayer[];
  /** The cluster's folder, relative to `out`. */
  folder: string;
  options: FolderOptions;
}
