// Values for placeholders where there is no deployment to give the real ones.
import { createHash } from "node:crypto";
import { evaluate } from "../config/derive";
import { replaceDeferred, stableJson, type Deferred, type Json, type Value, type ValueMap } from "../config/values";
import type { Step } from "./types";

export function digest(value: unknown): string {
  return createHash("sha256").update(stableJson(value)).digest("hex").slice(0, 16);
}

/** The part of an object that goes into its revision. Metadata is left out, so that a new label restarts nothing. */
export function contentOf(step: Step | undefined): ValueMap | undefined {
  if (step?.type !== "object") return undefined;
  const { data, binaryData, spec } = step.manifest;
  return { data, binaryData, spec };
}

/** Text that is valid wherever text is: in a name, a label or a host. */
export function standIn({ source }: Deferred): string {
  const name = "key" in source ? `${source.name}-${source.key}` : "value";
  return `unknown-${name}`
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, "-")
    .slice(0, 63)
    .replace(/-$/, "");
}

export class StandIns {
  private readonly digests = new Map<string, string>();

  constructor(private readonly steps: ReadonlyMap<string, Step> = new Map()) {}

  fill(value: Value): Json {
    return replaceDeferred(value, (deferred) => {
      const { source } = deferred;
      if (source.type === "derived") return evaluate(source, this.fill(source.from));
      return source.type === "revision" ? digest(source.steps.map((id) => this.digestOf(id))) : standIn(deferred);
    }) as Json;
  }

  private digestOf(id: string): string {
    const known = this.digests.get(id) ?? digest(this.fill(contentOf(this.steps.get(id))) ?? null);
    this.digests.set(id, known);
    return known;
  }
}
