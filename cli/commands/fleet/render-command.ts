import type { Command } from "commander";
import { readFleet } from "../../../stacks/fleet/file";
import { notEmpty, printWritten, withRenderOptions, type RenderFlags } from "../../render/command";
import { writeFolder } from "../../render/write";
import type { FleetRenderOptions } from "./render-target";
import { fleetSubcommand } from "./subcommand";

type Flags = RenderFlags<FleetRenderOptions["tool"]> & { out: string; only?: string[] };

export function fleetRenderCommand(): Command {
  const command = fleetSubcommand("render")
    .description("write the fleet as a folder for Flux, Argo CD or the Pulumi Kubernetes Operator")
    .requiredOption("--out <dir>", "the folder", notEmpty);
  command.options.find((option) => option.long === "--only")?.hideHelp();
  return withRenderOptions(command, ["flux", "argocd", "pulumi-operator"]).action(
    async (file: string, flags: Flags) => {
      const { for: tool, out, sops, repository: url, branch, only, json } = flags;
      if (only) command.error("error: the folder is the whole fleet, and would lose the other clusters; remove --only");
      const { renderFleet } = await import("./render.js");
      const fleet = readFleet(file);
      const { files, ...remarks } = renderFleet(fleet, { tool, out, sops, repository: { url, branch } });
      printWritten(
        out,
        { ...writeFolder(out, files, { owner: `the fleet ${fleet.name}`, sops, ...remarks }), ...remarks },
        json,
      );
    },
  );
}
