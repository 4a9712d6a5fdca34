// Reduces Pulumi's engine events to the progress events and the result that a caller sees.
import type { EngineEvent, StepEventMetadata } from "@pulumi/pulumi/automation";
import { STACK_PLATFORM } from "../../components/core/plan/names";
import type { Changes, Operation, ProgressEvent, ResourceChange, Result } from "./types";
import { UNRECORDED_OBJECTS } from "../../components/kube/inventory";

const OPERATIONS: Partial<Record<string, Operation>> = {
  create: "create",
  import: "create",
  update: "update",
  replace: "replace",
  delete: "delete",
};

export class Progress {
  readonly result: Result = {
    changes: { create: 0, update: 0, replace: 0, delete: 0, same: 0 },
    resources: [],
    warnings: [],
  };
  readonly errors: string[] = [];
  /** The first error that the caller's listener threw. It is rethrown at the end, so that Pulumi can finish. */
  listenerFault?: { error: unknown };

  private readonly warned = new Set<string>();
  /** The engine's operation on the Stash that joins the passes. That is bookkeeping, so it is left out of the counts. */
  private inventoryOperation?: string;

  constructor(private readonly listener?: (event: ProgressEvent) => void) {}

  readonly onEvent = ({
    resourcePreEvent,
    resOutputsEvent,
    resOpFailedEvent,
    diagnosticEvent,
    summaryEvent,
  }: EngineEvent): void => {
    this.step("started", resourcePreEvent?.metadata);
    this.step("finished", resOutputsEvent?.metadata);
    this.step("failed", resOpFailedEvent?.metadata);
    if (summaryEvent) this.count(summaryEvent.resourceChanges);
    if (diagnosticEvent?.severity !== "error" && diagnosticEvent?.severity !== "warning") return;
    const text = diagnosticEvent.message.replace(/<\{%.*?%\}>/g, "").trim();
    if (/^(update|preview) failed$/.test(text)) return;
    const name = diagnosticEvent.urn?.includes("::pulumi:pulumi:Stack::")
      ? undefined
      : diagnosticEvent.urn?.split("::").at(-1);
    const message = name ? `${name}: ${text}` : text;
    // Each pass of a deployment repeats the warnings.
    if (diagnosticEvent.severity === "warning" && this.warned.has(message)) return;
    this.warned.add(message);
    (diagnosticEvent.severity === "error" ? this.errors : this.result.warnings).push(message);
    this.emit({ event: diagnosticEvent.severity, message });
  };

  /** Reports errors only. It is for a preparatory run, such as a refresh, whose steps are not part of the result. */
  readonly onErrors = (event: EngineEvent): void => {
    if (event.diagnosticEvent?.severity === "error") this.onEvent(event);
  };

  warn(message: string): void {
    this.result.warnings.push(message);
    this.emit({ event: "warning", message });
  }

  private count(counts: Partial<Record<string, number>>): void {
    const { changes } = this.result;
    // This pass reports as `same` the resources that an earlier pass changed, so they must not be counted twice.
    const changedBefore = changes.create + changes.update + changes.replace;
    changes.same = 0;
    for (const [operation, count = 0] of Object.entries(counts)) {
      const key: keyof Changes | undefined = operation === "same" ? "same" : OPERATIONS[operation];
      if (key) changes[key] += count - (operation === this.inventoryOperation ? 1 : 0);
    }
    changes.same = Math.max(0, changes.same - changedBefore);
    this.inventoryOperation = undefined;
  }

  private step(event: "started" | "finished" | "failed", step?: StepEventMetadata): void {
    if (step?.urn.endsWith(`::${STACK_PLATFORM}/${UNRECORDED_OBJECTS}`)) {
      if (step.op !== "refresh") this.inventoryOperation = step.op;
      return;
    }
    const operation = step && OPERATIONS[step.op];
    if (!step || !operation) return;
    const change: ResourceChange = { operation, type: step.type, name: step.urn.split("::").at(-1) ?? "" };
    if (event === "started") this.result.resources.push(change);
    this.emit({ event, ...change });
  }

  private emit(event: ProgressEvent): void {
    try {
      this.listener?.(event);
    } catch (error) {
      this.listenerFault ??= { error };
    }
  }
}
