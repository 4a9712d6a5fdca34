// Passes the brokers' address and credentials to the topic operator, as environment variables and mounted Secrets.
import { derive } from "../../core/config/derive";
import { defineFunction } from "../../core/config/functions";
import {
  asText,
  isSecret,
  placeholders,
  valueAt,
  type Json,
  type ObjectKey,
  type Value,
  type ValueMap,
} from "../../core/config/values";
import { coreRef } from "../../core/plan/names";
import { asEnvValue, valueFrom } from "../../core/plan/objects";
import type { Existing } from "../../core/plugins/hooks";
import type { WorkloadContext } from "../../core/plugins/workload";
import type { StrimziRelease } from "../../operators/strimzi";
import { brokerList, javaKey, PKCS1, securityProtocol, tlsOf } from "./connection";
import type { Kafka } from "./schema";

export function keyFault(
  { others }: Existing,
  { name, key, fix }: Record<"name" | "key" | "fix", string>,
): string | undefined {
  const secret = others.find((other) => valueAt(other, ["metadata", "name"]) === name);
  const pem = Buffer.from(String(valueAt(secret, ["data", key]) ?? ""), "base64").toString();
  return PKCS1.test(pem) ? `is PKCS #1, which the topic operator cannot read; ${fix}` : undefined;
}

/** Strimzi 0.50 moved the trusted certificates out of /etc/tls-sidecar. */
const FIRST_MINOR_WITHOUT_SIDECAR = 50;

const ISSUED_BEFORE = "remove the certificate's `privateKey.encoding`, which leaves an issued key as it is";

export interface Mount {
  name: string;
  mountPath: string;
  secretName: string;
  items: ValueMap[];
}

export class Credentials {
  /** Environment variables without the `STRIMZI_` prefix, each with `value` or `valueFrom`. */
  readonly env: Record<string, ValueMap> = {};
  /** The Secrets that the operator reads through the API. */
  readonly fetched = new Set<string>();
  readonly mounts: Mount[] = [];
  /** The data for the operator's own Secret: values that no other Secret holds in the form that it needs. */
  readonly ownData: ValueMap = {};
  readonly trusted: ObjectKey[];
  readonly identity?: { certificate: ObjectKey; key: ObjectKey };

  constructor(
    private readonly kafka: Kafka,
    private readonly ownSecret: string,
    { earlyMinor }: StrimziRelease,
    private readonly context: WorkloadContext,
  ) {
    const { spec } = kafka;
    this.setEnv("KAFKA_BOOTSTRAP_SERVERS", spec.bootstrapServers, brokerList(spec.bootstrapServers));
    // Without it the client speaks plaintext, whatever else is set.
    this.setEnv("SECURITY_PROTOCOL", securityProtocol(spec));
    if (spec.sasl) {
      this.setEnv("SASL_ENABLED", "true");
      this.setEnv("SASL_MECHANISM", spec.sasl.mechanism);
      this.setEnv("SASL_USERNAME", spec.sasl.username);
      this.env.SASL_PASSWORD = {
        valueFrom: valueFrom(
          this.secretKeyOf(spec.sasl.password) ?? this.copyToOwnSecret("password", spec.sasl.password),
        ),
      };
    }
    this.trusted = this.findTrusted();
    this.identity = this.findIdentity(earlyMinor === undefined);
    if (!spec.tls) return;
    if (earlyMinor === undefined) this.fetchTls();
    else this.mountTls(earlyMinor);
  }

  private fetchTls(): void {
    const { trusted, identity } = this;
    const [ca] = trusted;
    if (ca || identity) this.setEnv("CLUSTER_NAMESPACE", this.kafka.namespace);
    if (ca) {
      this.setEnv("TLS_TRUSTED_CERTS_SECRET_NAME", ca.name);
      this.fetched.add(ca.name);
    }
    if (!identity) return;
    this.setEnv("TLS_SECRET_NAME", identity.key.name);
    this.setEnv("TLS_CERT_NAME", identity.certificate.key);
    this.setEnv("TLS_KEY_NAME", identity.key.key);
    this.fetched.add(identity.key.name);
  }

  /**
   * Before 1.0, the start script builds its key stores from fixed paths. It fails on an empty folder unless `PUBLIC_CA`
   * or `TLS_AUTH_ENABLED` tells it to skip that one.
   */
  private mountTls(minor: number): void {
    const { trusted, identity } = this;
    const [ca] = trusted;
    this.setEnv("PUBLIC_CA", String(!ca));
    this.setEnv("TLS_AUTH_ENABLED", String(identity !== undefined));
    if (ca) {
      const mountPath = `/etc/${minor < FIRST_MINOR_WITHOUT_SIDECAR ? "tls-sidecar/" : ""}cluster-ca-certs`;
      const items = trusted.map(({ key }) => ({ key, path: key }));
      this.mounts.push({ name: "ca", mountPath, secretName: ca.name, items });
    }
    if (!identity) return;
    const items = [
      { key: identity.certificate.key, path: "entity-operator.crt" },
      { key: identity.key.key, path: "entity-operator.key" },
    ];
    this.mounts.push({ name: "identity", mountPath: "/etc/eto-certs", secretName: identity.key.name, items });
  }

  /** The operator trusts the first certificate of each key that ends in `.crt`. */
  private findTrusted(): ObjectKey[] {
    const { ca } = tlsOf(this.kafka.spec);
    if (ca === undefined) return [];
    const holder = this.secretKeyOf(ca);
    if (holder?.key.endsWith(".crt")) return [holder];
    const certificates = typeof ca === "string" ? ca.trimStart().split(/(?=-----BEGIN )/) : [ca];
    return certificates.map((certificate, index) => this.copyToOwnSecret(`ca-${index}.crt`, certificate));
  }

  /** The client's certificate and key must be in one Secret. Before 1.0, the start script converts a PKCS #1 key. */
  private findIdentity(needsPkcs8: boolean): Credentials["identity"] {
    const given = tlsOf(this.kafka.spec);
    if (given.key === undefined) return undefined;
    const [certificate, key] = [this.secretKeyOf(given.certificate), this.secretKeyOf(given.key)];
    if (certificate && certificate.name === key?.name) {
      const encoding = this.issuedEncoding(key);
      if (!needsPkcs8) return { certificate, key };
      if (encoding !== "PKCS1") {
        this.refusePkcs1(
          key,
          encoding ? ISSUED_BEFORE : "have it issued as PKCS #8, or convert it with `openssl pkey`",
        );
        return { certificate, key };
      }
    }
    return {
      certificate: this.copyToOwnSecret("client.pem", given.certificate),
      key: this.copyToOwnSecret("client.key", javaKey(given.key)),
    };
  }

  /** The key's encoding, such as `PKCS8`, if one of the stack's `certificate` workloads writes this Secret. */
  private issuedEncoding(holder: ObjectKey): Value {
    for (const workload of this.context.stack.workloads.values()) {
      if (typeof workload !== "object" || workload.type.name !== "certificate") continue;
      const setting = (...path: string[]): Value => valueAt(workload.spec as ValueMap, path);
      const secretName = setting("secretName") ?? `${workload.name}-tls`;
      if (workload.namespace === holder.namespace && secretName === holder.name)
        return setting("privateKey", "encoding") ?? "PKCS1";
    }
    return undefined;
  }

  private refusePkcs1({ namespace, name, key }: ObjectKey, fix: string): void {
    const object = coreRef("Secret", namespace, name);
    this.context.checks.expect({
      type: "check",
      hook: "kafka/key",
      object,
      path: this.context.at("tls", "key"),
      args: { name, key, fix },
    });
  }

  private setEnv(variable: string, written: Value, text = written): void {
    const holder = this.context.refs.keyOf(written);
    const bound = holder ? undefined : this.context.refs.bind(text);
    const from =
      holder ?? (placeholders(bound).some(isSecret) ? this.copyToOwnSecret(variable.toLowerCase(), bound) : undefined);
    this.env[variable] = from ? { valueFrom: valueFrom(from) } : { value: derive(bound, toEnvValue) };
  }

  private secretKeyOf(value: Value): ObjectKey | undefined {
    const holder = this.context.refs.keyOf(value);
    return holder?.kind === "Secret" ? holder : undefined;
  }

  private copyToOwnSecret(key: string, value: Value): ObjectKey {
    this.ownData[key] = value;
    return { kind: "Secret", namespace: this.kafka.namespace, name: this.ownSecret, key };
  }
}

const toEnvValue = defineFunction("kafka/env-value", (value: Json) => asEnvValue(asText(value)));
