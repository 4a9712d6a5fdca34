// Puts each secret in just the namespaces that use it.
import { suggest, type Path } from "../config/problems";
import { Deferred, INVALID, isMap, mapValues } from "../config/values";
import type { Binder } from "../plan/bind";
import type { Draft, UnitDraft } from "../plan/draft";
import { coreRef, objectId } from "../plan/names";
import { secretObject } from "../plan/objects";
import { originOf } from "./origins";
import type { Placement, SecretPlanners } from "./origins/type";
import type { Generate, SecretSpec } from "./schema";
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
    if (secret.data) {
      user?.need(this.unit(name).unit.id, []);
      return new Deferred({ type: "secret", name, key }, path);
    }
    const placed = [...(this.placed.get(name) ?? [])];
    const home = namespace ?? secret.namespaces[0] ?? (placed.length === 1 ? placed[0] : undefined);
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
      unit.unit.secretValues = mapValues(secret.data ?? {}, (value) =>
        isGenerated(value) ? { ...value, protect: secret.protect } : { value: binderFor(unit).bind(value) },
      );
    }
    for (const { name, secret } of secrets) {
      const unit = this.unit(name);
      const namespaces = [...(this.placed.get(name) ?? [])].sort();
      unit.defaults = { wait: true, adopt: secret.adopt, protect: secret.protect };
      unit.unit.summary = `${secret.from?.type ?? `keys ${knownKeys(secret)?.join(", ")}`}; in ${namespaces.join(", ") || "no namespace"}`;
      for (const namespace of namespaces) place(this.placement(name, secret, namespace), isComplete);
      if (isComplete && namespaces.length === 0 && !this.used.has(name) && !this.draft.report.failed) {
        this.draft.report.warn(
          unit.unit.path,
          "nothing uses it, so it goes into no namespace; refer to it, or list `namespaces`",
        );
      }
    }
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
  const { data = {}, from, type, labels } = secret;
  if (from) return originOf(from).place?.(from, placement, isComplete);
  const { path } = unit.unit;
  const values = mapValues(data, (_, key) => new Deferred({ type: "secret", name, key }, [...path, "data", key]));
  unit.add(secretObject({ name, namespace, labels }, values, type));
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
