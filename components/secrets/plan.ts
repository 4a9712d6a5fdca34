// Puts each secret in just the namespaces that use it.
import { suggest, type Path } from "../config/problems";
import { Deferred, INVALID, isMap, mapValues } from "../config/values";
import type { Binder } from "../plan/bind";
import type { Draft, UnitDraft } from "../plan/draft";
import { coreRef, objectId } from "../plan/names";
import { secretObject, serviceAccount } from "../plan/objects";
import type { Generate, SecretSpec } from "./schema";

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

const TOKEN_KEYS = ["token", "ca.crt", "namespace"];

export class SecretPlanner {
  private readonly placed = new Map<string, Set<string>>();
  private readonly used = new Set<string>();

  constructor(private readonly draft: Draft) {
    for (const [name, secret] of draft.spec.secrets) this.placed.set(name, new Set(secret?.namespaces));
  }

  use({ name, path, keys, optional = false, namespace, user }: Request): SecretUse {
    const secret = this.check(name, path, optional ? [] : keys);
    if (!secret || namespace === undefined) return { name };

    const object = coreRef("Secret", namespace, secret.from?.type === "existing" ? (secret.from.name ?? name) : name);
    const { unit } = this.unit(name);
    this.placed.get(name)?.add(namespace);
    user?.need(unit.id, [objectId(object)]);
    if (secret.from?.type === "existing") {
      const fix = "create it first, or let Slipway make it by giving the secret `data`";
      (user?.unit ?? unit).expectations.push({ type: "present", object, keys, path, fix, soft: optional });
    }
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
    const object = coreRef("Secret", home, this.use({ name, path, keys: [key], namespace: home, user }).name);
    const holder = { kind: "Secret", namespace: home, name: object.name, key } as const;
    return new Deferred({ type: "live", ...holder, after: objectId(object), json: false, sensitive: true }, path);
  }

  /** Adds the Secrets, once every use is known. */
  plan(binderFor: (unit: UnitDraft) => Binder, warnIfUnused: boolean): void {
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
      for (const namespace of namespaces) this.place(unit, name, secret, namespace);
      if (warnIfUnused && namespaces.length === 0 && !this.used.has(name) && !this.draft.report.failed) {
        this.draft.report.warn(
          unit.unit.path,
          "nothing uses it, so it goes into no namespace; refer to it, or list `namespaces`",
        );
      }
    }
  }

  private place(
    unit: UnitDraft,
    name: string,
    { data, from, type, labels, namespaces }: SecretSpec,
    namespace: string,
  ): void {
    const { path } = unit.unit;
    if (data) {
      const values = mapValues(data, (_, key) => new Deferred({ type: "secret", name, key }, [...path, "data", key]));
      unit.add(secretObject({ name, namespace, labels }, values, type));
    } else if (from?.type === "service-account") {
      const object = coreRef("ServiceAccount", namespace, from.name);
      // Kubernetes deletes a token whose account is missing. It makes `default` itself.
      if (from.create) unit.add(serviceAccount({ name: from.name, namespace }), { stage: -1 });
      else if (from.name !== "default") {
        const fix = "create it first, or set `from.create: true`";
        unit.unit.expectations.push({ type: "present", object, path: [...path, "from", "name"], fix, soft: false });
      }
      const annotations = { "kubernetes.io/service-account.name": from.name };
      unit.add(secretObject({ name, namespace, labels, annotations }, {}, "kubernetes.io/service-account-token"));
    } else if (from && namespaces.includes(namespace)) {
      this.use({ name, path, keys: from.keys ?? [], namespace });
    }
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

function isGenerated(value: unknown): value is { generate: Generate } {
  return isMap(value);
}

function knownKeys({ data, from }: SecretSpec): string[] | undefined {
  if (from) return from.type === "service-account" ? TOKEN_KEYS : from.keys;
  return Object.keys(data ?? {}).sort();
}
