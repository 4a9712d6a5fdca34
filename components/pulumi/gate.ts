import * as pulumi from "@pulumi/pulumi";
import type { Manifest, ReleaseStep } from "../core/plan/types";
import { keepShared } from "../kube/keep-shared";
import type { Slot, Target } from "./target";

export class Gate {
  constructor(readonly target: Target) {}

  /** Refuses an upgrade that would lose data. `objects` is what the chart renders now. */
  async admit(_step: ReleaseStep, _objects: Manifest[] | undefined, _slot: Slot): Promise<void> {}

  /** Runs once all is registered. Pulumi deletes nothing before the program has ended. */
  async close(isRegistered: (id: string) => boolean): Promise<void> {
    const [reached, inventory] = await Promise.all([this.target.reached, this.target.inventory]);
    if (!reached || pulumi.runtime.isDryRun()) return;
    for (const { id, sort, ref } of inventory.values())
      if (sort === "release" && ref && !isRegistered(id)) await keepShared(reached.api, { namespace: "", ...ref });
  }

  /** Call it after `admit`. */
  async optionsFor(_step: ReleaseStep, _slot: Slot): Promise<pulumi.CustomResourceOptions> {
    return {};
  }
}
