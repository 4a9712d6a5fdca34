// Keeps the stacks that share an object, such as a Namespace or a CRD, from seeing or undoing each other's fields.
import * as pulumi from "@pulumi/pulumi";
import { failWith, type Path } from "../core/config/problems";
import { describeObject, objectId, refOf } from "../core/plan/names";
import type { Manifest } from "../core/plan/types";
import { ApiError } from "../kube/api";
import { fieldManagerFor } from "../kube/managed-fields";
import { unlessForbidden } from "../kube/readiness/snapshot";
import {
  hasKeeper,
  isNamespace,
  isSettled,
  keepOthersFields,
  returnOthersFields,
  type Planned,
} from "../kube/shared-fields";
import { LiveObjects } from "../kube/survey/live-objects";
import { ignoringLater } from "./internals/late-options";
import { settled, urnOf } from "./internals/outputs";
import { keepRunningUntil } from "./internals/runtime";
import type { KubernetesManifest } from "./manifest";
import type { Options, Slot, Target } from "./target";

export class SharedObjects {
  private objects?: LiveObjects;

  constructor(private readonly target: Target) {}

  /** Whether an object is not to be registered at all: the account may not write it, and the state does not have it. */
  async isLeftOut(id: string, { survey }: Slot): Promise<boolean> {
    return (await survey).leftAlone.has(id) && !(await this.target.inventory).get(id);
  }

  /** Calls `make` with the options for a shared object. */
  register<Made extends pulumi.Resource>(
    { manifest, path, slot }: { manifest: KubernetesManifest; path: Path; slot: Slot },
    options: Options,
    make: (options: Options) => Made,
  ): Made {
    const ref = refOf(manifest as Manifest);
    const failed = (error: unknown): never => {
      if (!(error instanceof ApiError)) throw error;
      const message = `cannot keep others' labels on ${describeObject(ref)}: ${error.message}; try again`;
      return failWith(this.target.origin, path, message);
    };
    const prepared = options.dependsOn.then(() => this.prepare(manifest, slot).catch(failed));
    const ignored = prepared.then(({ ignored = [] }) => ignored);
    const resource = make(ignoringLater(options, ignored));
    if (isNamespace(ref) && !pulumi.runtime.isDryRun()) {
      const returnFields = async (): Promise<void> => {
        const [{ isKept }, reached] = await Promise.all([prepared, this.target.reached]);
        if (!isKept || !reached) return;
        await urnOf(resource);
        await returnOthersFields(reached.api, ref).catch(failed);
      };
      keepRunningUntil(returnFields());
    }
    return resource;
  }

  private async prepare(manifest: KubernetesManifest, slot: Slot): Promise<{ ignored?: string[]; isKept?: boolean }> {
    const { label } = this.target;
    const ref = refOf(manifest as Manifest);
    const id = objectId(ref);
    const [survey, reached, inventory] = await Promise.all([slot.survey, this.target.reached, this.target.inventory]);
    // Creating the resource is a plain apply, which removes nothing.
    if (!reached || !inventory.get(id)) return {};
    if (survey.leftAlone.has(id)) return { ignored: isNamespace(ref) ? ["metadata"] : ["metadata", "spec"] };

    this.objects ??= new LiveObjects(reached.api);
    const live = survey.live.get(id) ?? (await this.objects.find(ref).catch(unlessForbidden));
    const planned = (await settled(pulumi.output(manifest.metadata))) as Planned | undefined;
    if (!live) return {};
    const isOursAlone = live.annotations?.["pulumi.com/patchFieldManager"] === fieldManagerFor("shared", label);
    // The provider's annotation names the stack that applied last, and a refresh would report that as a change.
    const isUnchanged =
      planned && (isNamespace(ref) || !isOursAlone) && isSettled(planned, live, label, isNamespace(ref));
    if (isUnchanged) return { ignored: ["metadata"], isKept: hasKeeper(live) };
    if (!isNamespace(ref) || pulumi.runtime.isDryRun()) return {};
    await keepOthersFields(reached.api, ref, live, label);
    return { isKept: true };
  }
}
