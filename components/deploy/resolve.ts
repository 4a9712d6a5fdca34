// The one place where placeholders become values.
import { createHmac } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import * as pulumi from "@pulumi/pulumi";
import { RandomPassword } from "@pulumi/random";
import { failWith } from "../config/problems";
import {
  asText,
  placeholders,
  replaceDeferred,
  stableJson,
  type Deferred,
  type Json,
  type Source,
  type Value,
} from "../config/values";
import { coreRef, describeObject } from "../plan/names";
import { contentOf, digest, standIn } from "../plan/stand-ins";
import type { Step, Unit } from "../plan/types";
import { inKeyOrder } from "../secrets/key-order";
import type { Target } from "./registrar";
import type { Survey } from "./survey";

// Punctuation that needs no escape in a shell's quotes, in YAML, in HCL or in Helm's --set.
const SPECIAL = "!#%*+-=?@^_~";
const READ_ATTEMPTS = 20;

/** What is registered so far, by step id. */
export interface Registered {
  steps: ReadonlyMap<string, Step>;
  objects: ReadonlyMap<string, pulumi.CustomResource>;
  /** A cloud resource, or the output of a look-up. */
  cloudOutputs: ReadonlyMap<string, object>;
}

export interface Use {
  survey: Promise<Survey>;
  /** `open`: the value is stored in clear. `output`: it is a stack output, which may be missing. */
  as: "open" | "sealed" | "output";
}

export class Resolver {
  private readonly secrets = new Map<string, Map<string, pulumi.Output<unknown>>>();
  private readonly digests = new Map<string, pulumi.Input<string>>();
  private salt?: pulumi.Output<string>;

  constructor(
    private readonly target: Target,
    private readonly known: Registered,
  ) {}

  /** Makes a unit's secret values, once for all the namespaces they go into. */
  addSecrets(unit: Unit, parent: pulumi.Resource, survey: Promise<Survey>): void {
    const { secretValues = {} } = unit;
    const secret = unit.kind === "secret" ? unit.key : unit.name;
    const values = new Map<string, pulumi.Output<unknown>>();
    this.secrets.set(secret, values);
    for (const { key, ...entry } of inKeyOrder(secret, secretValues).ordered) {
      const name = `${this.target.name}/RandomPassword/${secret}/${key}`;
      const value =
        "value" in entry
          ? this.resolve(entry.value, { survey, as: "sealed" })
          : new RandomPassword(
              name,
              { ...entry.generate, overrideSpecial: SPECIAL },
              { parent, ...(entry.protect && { protect: true }) },
            ).result;
      values.set(key, pulumi.secret(value));
    }
  }

  resolve(value: Value, use: Use): unknown {
    return replaceDeferred(value, (deferred) => this.resolveOne(deferred, use));
  }

  private resolveOne(deferred: Deferred, use: Use): unknown {
    const { source, path } = deferred;
    switch (source.type) {
      case "derived":
        return outputOf(this.resolve(source.from, use)).apply((known) => source.make(known as Json));
      case "secret":
      case "generated":
        return this.secrets.get(source.name)?.get(source.key);
      case "attribute": {
        // A resource's properties are outputs, and an output lends its value's properties as outputs.
        const start: unknown = this.known.cloudOutputs.get(source.step);
        const value = outputOf(
          source.keys.reduce((at, key) => (at as Record<string, unknown> | undefined)?.[key], start),
        );
        return source.secret ? pulumi.secret(value) : value;
      }
      case "revision": {
        const digests = source.steps.map((id) => this.digestOf(id, use.survey));
        return digests.every((one) => typeof one === "string") ? digest(digests) : pulumi.all(digests).apply(digest);
      }
      case "live": {
        // An id is unknown in a preview until its object exists, and then so is the value.
        const made = this.known.objects.get(source.after ?? "")?.id ?? use.survey;
        const value = outputOf(made).apply(() => this.read(source, deferred, use));
        return source.sensitive === false ? value : pulumi.secret(value);
      }
      case "input": {
        const value = pulumi.output(source.value);
        if (source.secret || use.as !== "open") return source.secret ? pulumi.secret(value) : value;
        const message =
          "is a secret, but would be stored in clear; pass it through `secrets`, or mark it with `pulumi.unsecret`";
        return pulumi.output(
          pulumi.isSecret(value).then((secret) => (secret ? failWith(this.target.origin, path, message) : value)),
        );
      }
      default:
        throw new Error(`The reference at ${path.join(".")} reached deployment unbound.`);
    }
  }

  private async read(source: Extract<Source, { type: "live" }>, deferred: Deferred, { as }: Use): Promise<Json> {
    const api = (await this.target.reached)?.api;
    const object = coreRef(source.kind, source.namespace, source.name);
    const isRequired = api !== undefined && !pulumi.runtime.isDryRun() && as !== "output";
    // A controller may report readiness just before it writes the value.
    for (let attempt = 1; attempt <= (isRequired ? READ_ATTEMPTS : 1); attempt++) {
      if (attempt > 1) await sleep(500);
      const data = (await api?.get(object))?.data ?? {};
      const stored = Object.hasOwn(data, source.key) ? data[source.key] : undefined;
      if (stored === undefined) continue;
      const text = source.kind === "Secret" ? Buffer.from(stored, "base64").toString() : stored;
      return source.json || Object.hasOwn(data, `${source.key}__type`) ? fromJson(text) : text;
    }
    if (isRequired)
      failWith(
        this.target.origin,
        deferred.path,
        `${describeObject(object)} has no key "${source.key}"; check what should write it`,
      );
    return as === "output" ? null : standIn(deferred);
  }

  /** Keyed with a secret of the stack's own, so that a revision gives no way to guess a password. */
  private digestOf(id: string, survey: Promise<Survey>): pulumi.Input<string> {
    const known = this.digests.get(id);
    if (known !== undefined) return known;

    const planned = contentOf(this.known.steps.get(id));
    const content = planned
      ? this.resolve(planned, { survey, as: "sealed" })
      : survey.then(({ data }) => data.get(id) ?? null);
    const waiting = placeholders(planned);
    const mayHoldSecret = planned ? waiting.some(({ source }) => source.type !== "revision") : id.startsWith("Secret/");
    let result: pulumi.Input<string>;
    if (mayHoldSecret) {
      this.salt ??= new RandomPassword(
        `${this.target.name}/revision-key`,
        { length: 32, special: false },
        { parent: this.target.cluster, protect: false },
      ).result;
      const keyed = pulumi.all([this.salt, content]).apply(([salt, value]) =>
        createHmac("sha256", asText(salt ?? ""))
          .update(stableJson(value))
          .digest("hex"),
      );
      result = pulumi.unsecret(keyed);
    } else {
      result = planned && waiting.length === 0 ? digest(content) : outputOf(content).apply(digest);
    }
    this.digests.set(id, result);
    return result;
  }
}

// The SDK's types make `never` of an unknown value.
const outputOf = pulumi.output as (value: unknown) => pulumi.OutputInstance<unknown>;

function fromJson(text: string): Json {
  try {
    return JSON.parse(text) as Json;
  } catch {
    // The parser's message would quote the value.
    return text;
  }
}
