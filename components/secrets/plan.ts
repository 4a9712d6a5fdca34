// Puts each secret in just the namespaces that use it.
import { suggest, type Path } from "../config/problems";
import { Deferred, INVALID, isMap, mapValues, type Value, type ValueMap } from "../config/values";
import type { Binder } from "../plan/bind";
import type { Draft, UnitDraft } from "../plan/draft";
import { coreRef, objectId } from "../plan/names";
import { secretObject } from "../plan/objects";
import type { Unit } from "../plan/types";
import { inKeyOrder } from "./key-order";
import { originOf } from "./origins";
import type { Placement, SecretPlanners } from "./origins/type";
import type { Generate, SecretSpec } from "./schema";
import { planPublish } from "./stores/publish";
import { planVaults } from "./vault-connection";

export interface SecretUse {
  /** The Kubernetes Secret's name. */
  name: string;
  namespace?: string;
  /** Every key, where they are known. */
  keys?: string[];
}

interface Request {
  name: string;
  path: Path;
  keys: string[];
  optional?: boolean;
  namespace?: string;
  user?: UnitDraft;
}

type SecretValue = NonNullable<Unit["secretValues"]>[string];

export class SecretPlanner {
  private readonly placed = new Map<string, Set<string>>();
  private readonly used = new Set<string>();
  private readonly planners: SecretPlanners;

  constructor(
    private readonly draft: Draft,
    requireOperator: SecretPlanners["requireOperator"],
  ) {
    this.planners = { draft, secrets: this, requireOperator };
    for (const [name, secret] of draft.spec.secrets) this.placed.set(name, new Set(secret?.namespaces));
  }

  /** Takes up the namespaces that secrets and vaults list themselves. Call it before operators are planned. */
  useListed(): void {
    planVaults(this.planners);
    for (const [name, secret] of this.draft.spec.secrets) {
      if (!secret?.from) continue;
      const path = ["secrets", name];
      originOf(secret.from).check?.(secret.from, [...path, "from"], this.draft);
      for (const namespace of secret.namespaces) this.use({ name, path, keys: knownKeys(secret) ?? [], namespace });
    }
  }

  use({ name, path, keys, optional = false, namespace, user }: Request): SecretUse {
    const secret = this.check(name, path, optional ? [] : keys);
    if (!secret || namespace === undefined) return { name };

    const placement = this.placement(name, secret, namespace);
    const { unit, object } = placement;
    this.placed.get(name)?.add(namespace);
    user?.need(unit.unit.id, [makerOf(placement)]);
    if (secret.from) originOf(secret.from).use?.(secret.from, placement, { user: user ?? unit, path, keys, optional });
    return { name: object.name, namespace, keys: knownKeys(secret) };
  }

  /** A placeholder for the value itself. One that Slipway does not keep is read from the cluster. */
  valueOf({ name, key }: { name: string; key: string }, path: Path, namespace?: string, user?: UnitDraft): Deferred {
    const secret = this.check(name, path, [key]);
    if (!secret) return INVALID;
    if (isKept(secret)) {
      user?.need(this.unit(name).unit.id, []);
      return new Deferred({ type: "secret", name, key }, path);
    }
    const placed = this.placed.get(name);
    const home = namespace ?? secret.namespaces[0] ?? (placed?.size === 1 ? [...placed][0] : undefined);
    if (home === undefined) {
      this.draft.report.error(
        path,
        `secret "${name}" has no single namespace to be read from; list one under its \`namespaces\``,
      );
      return INVALID;
    }
    const use = this.use({ name, path, keys: [key], namespace: home, user });
    const holder = { kind: "Secret", namespace: home, name: use.name, key } as const;
    const after = makerOf(this.placement(name, secret, home));
    return new Deferred({ type: "live", ...holder, after, json: false, sensitive: true }, path);
  }

  /** Adds the Secrets, once every use is known. */
  plan(binderFor: (unit: UnitDraft) => Binder, isComplete: boolean): void {
    const secrets = [...this.draft.spec.secrets].flatMap(([name, secret]) => (secret ? [{ name, secret }] : []));
    // A secret's data can refer to another secret, which is one more use.
    for (const { name, secret } of secrets) {
      const unit = this.unit(name);
      const { data = {}, from, protect } = secret;
      const values = (from && originOf(from).values?.(from, name, this.draft)) ?? data;
      unit.unit.secretValues = mapValues<unknown, SecretValue>(values, (value) =>
        isGenerated(value) ? { ...value, protect } : { value: binderFor(unit).bind(value as Value) },
      );
      const { cycle } = inKeyOrder(name, unit.unit.secretValues);
      if (cycle)
        this.draft.report.error(
          [...unit.unit.path, "data", ...cycle.slice(0, 1)],
          `refers to itself: ${cycle.join(" -> ")}; give one of them a value`,
        );
      if (secret.publish) planPublish(secret, this.allValues(name, secret), unit, this.draft);
    }
    for (const { name, secret } of secrets) {
      const unit = this.unit(name);
      const namespaces = [...(this.placed.get(name) ?? [])].sort();
      unit.defaults = { wait: true, adopt: secret.adopt, protect: secret.protect };
      unit.unit.summary = `${secret.from?.type ?? `keys ${knownKeys(secret)?.join(", ")}`}; in ${namespaces.join(", ") || "no namespace"}`;
      if (secret.publish) unit.unit.summary += `; published to ${secret.publish.type}`;
      for (const namespace of namespaces) place(this.placement(name, secret, namespace), isComplete);
      if (isComplete && namespaces.length === 0 && !this.used.has(name) && !this.draft.report.failed) {
        this.draft.report.warn(
          unit.unit.path,
          "nothing uses it, so it goes into no namespace; refer to it, or list `namespaces`",
        );
      }
    }
  }

  /** A placeholder for each key, if the keys are known. */
  private allValues(name: string, secret: SecretSpec): ValueMap | undefined {
    const path = ["secrets", name, "publish"];
    const entries = knownKeys(secret)?.map((key) => [key, this.valueOf({ name, key }, path)] as const);
    return entries && Object.fromEntries(entries);
  }

  private placement(name: string, secret: SecretSpec, namespace: string): Placement {
    const { from } = secret;
    const object = coreRef("Secret", namespace, (from && originOf(from).nameOf?.(from)) ?? name);
    return { ...this.planners, name, secret, namespace, object, unit: this.unit(name) };
  }

  private unit(name: string): UnitDraft {
    return this.draft.unit({
      kind: "secret",
      key: name,
      component: "Secret",
      name: `secret/${name}`,
      path: ["secrets", name],
    });
  }

  private check(name: string, path: Path, keys: string[]): SecretSpec | undefined {
    const { spec, report } = this.draft;
    if (!spec.secrets.has(name)) {
      const declare = "declare it under `secrets`, with `from: {type: existing}` if someone else keeps it";
      const fix = suggest(name, spec.secrets.keys(), declare);
      report.error(path, `there is no secret "${name}"; ${fix.startsWith("did") ? fix : declare}`);
    }
    this.used.add(name);
    const secret = spec.secrets.get(name);
    const known = secret && knownKeys(secret);
    for (const key of keys) {
      if (known && !known.includes(key))
        report.error(path, `secret "${name}" has no key "${key}"; ${suggest(key, known, "add it")}`);
    }
    return secret;
  }
}

function place(placement: Placement, isComplete: boolean): void {
  const { name, namespace, unit, secret } = placement;
  const { from, type, labels } = secret;
  if (from && !isKept(secret)) return originOf(from).place?.(from, placement, isComplete);
  const { path, secretValues = {} } = unit.unit;
  const pathOf = (key: string): Path => (from ? [...path, "from"] : [...path, "data", key]);
  const values = mapValues(secretValues, (_, key) => new Deferred({ type: "secret", name, key }, pathOf(key)));
  unit.add(secretObject({ name, namespace, labels }, values, type));
}

/** Whether deployment has its values in hand, and writes the Secret itself. */
function isKept({ from }: SecretSpec): boolean {
  return !from || originOf(from).values !== undefined;
}

/** The id of the step that users of the Secret follow. */
function makerOf({ secret: { from }, object }: Placement): string {
  return objectId((from && originOf(from).madeBy?.(object)) ?? object);
}

function isGenerated(value: unknown): value is { generate: Generate } {
  return isMap(value);
}

function knownKeys({ data, from }: SecretSpec): string[] | undefined {
  if (from) return originOf(from).keys(from);
  return Object.keys(data ?? {}).sort();
}
