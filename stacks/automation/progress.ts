// Pulumi's engine events, reduced to what a caller acts on.
import type { EngineEvent, StepEventMetadata } from "@pulumi/pulumi/automation";
import type { Changes, Operation, ProgressEvent, ResourceChange, Result } from "./types";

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
  /** What the caller's listener threw first. It is thrown at the end, so that Pulumi is not left half-way. */
  listenerFault?: { error: unknown };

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
    for (const [operation, count] of Object.entries(summaryEvent?.resourceChanges ?? {})) {
      const key: keyof Changes | undefined = operation === "same" ? "same" : OPERATIONS[operation];
      if (key) this.result.changes[key] += count;
    }
    if (diagnosticEvent?.severity !== "error" && diagnosticEvent?.severity !== "warning") return;
    const text = diagnosticEvent.message.replace(/<\{%.*?%\}>/g, "").trim();
    if (/^(update|preview) failed$/.test(text)) return;
    const name = diagnosticEvent.urn?.includes("::pulumi:pulumi:Stack::")
      ? undefined
      : diagnosticEvent.urn?.split("::").at(-1);
    const message = name ? `${name}: ${text}` : text;
    (diagnosticEvent.severity === "error" ? this.errors : this.result.warnings).push(message);
    this.emit({ event: diagnosticEvent.severity, message });
  };

  /** For a preview that only guards a deployment. */
  readonly onErrors = (event: EngineEvent): void => {
    if (event.diagnosticEvent?.severity === "error") this.onEvent(event);
  };

  warn(message: string): void {
    this.result.warnings.push(message);
    this.emit({ event: "warning", message });
  }

  private step(event: "started" | "finished" | "failed", step?: StepEventMetadata): void {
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
