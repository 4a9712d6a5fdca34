// Values for placeholders where there is no deployment to give the real ones.
import { createHash } from "node:crypto";
import { evaluate } from "../config/derive";
import { Deferred, isMap, stableJson, type Json, type Value, type ValueMap } from "../config/values";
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
  const first = source.type === "secret" ? source.renamedFrom : undefined;
  const name = "key" in source ? `${first ?? source.name}-${source.key}` : "value";
  return `unknown-${name}`
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, "-")
    .slice(0, 63)
    .replace(/-$/, "");
}

/** For fields that take no such text: the stand-in for a whole value, and for a part of a text such as `${ip}/32`. */
const BY_FIELD: [field: RegExp, whole: string | number, part?: string][] = [
  // These addresses are reserved for documentation, and lead nowhere.
  [/^(cidrs?|except|loadBalancerSourceRanges)$/, "192.0.2.0/24", "192.0.2.1"],
  [/^(ip|ipAddresses|clusterIPs?|externalIPs|loadBalancerIP)$/, "192.0.2.1"],
  [/^(replicas|(min|max)Replicas|partitions|port|containerPort)$/, 1],
  [/^(cpu|memory|storage)$/, "1", "1"],
  [/^schedule$/, "0 0 31 2 *"],
];

type Listener = (placeholder: Deferred, standIn: string | number) => void;

export class StandIns {
  private readonly digests = new Map<string, string>();

  constructor(private readonly steps: ReadonlyMap<string, Step> = new Map()) {}

  /** `listener` is told of each value that is made up. */
  fill(value: Value, listener?: Listener): Json {
    const fill = (part: Value, field: string, isWhole: boolean): Json => {
      if (Array.isArray(part)) return part.map((item) => fill(item, field, isWhole));
      if (isMap(part)) {
        // Keys in these maps are the user's own, and their values are always text.
        const isText = /^(data|labels|annotations)$/.test(field);
        const entries = Object.entries(part).filter(([, item]) => item !== undefined);
        return Object.fromEntries(entries.map(([key, item]) => [key, fill(item, isText ? "" : key, isWhole)]));
      }
      if (!(part instanceof Deferred)) return part as Json;
      const { source } = part;
      if (source.type === "derived") return evaluate(source, fill(source.from, field, false));
      if (source.type === "revision") return digest(source.steps.map((id) => this.digestOf(id)));
      const [, whole, inText] = BY_FIELD.find(([pattern]) => pattern.test(field)) ?? [];
      const made = (isWhole ? whole : inText) ?? standIn(part);
      listener?.(part, made);
      return made;
    };
    return fill(value, "", true);
  }

  private digestOf(id: string): string {
    const known = this.digests.get(id) ?? digest(this.fill(contentOf(this.steps.get(id))) ?? null);
    this.digests.set(id, known);
    return known;
  }
}
