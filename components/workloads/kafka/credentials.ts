// How a connection's address and credentials reach its topic operator.
import { asText, derive, isSecret, placeholders, type ObjectKey, type Value, type ValueMap } from "../../config/values";
import type { StrimziRelease } from "../../operators/strimzi";
import { asEnvValue, valueFrom } from "../../plan/objects";
import type { WorkloadContext } from "../context";
import { brokerList, securityProtocol, tlsOf } from "./connection";
import type { Kafka } from "./schema";

/** The release that moved the folder of the trusted certificates. */
const FIRST_MINOR_WITHOUT_SIDECAR = 50;

export class Credentials {
  /** Environment variables without their prefix, each with `value` or `valueFrom`. */
  readonly env: Record<string, ValueMap> = {};
  /** The Secrets that the operator reads through the API. */
  readonly fetched = new Set<string>();
  readonly mounts: { name: string; mountPath: string; secretName: string; items: ValueMap[] }[] = [];
  /** What no other Secret holds in the form that the operator takes. */
  readonly ownData: ValueMap = {};

  constructor(
    private readonly kafka: Kafka,
    private readonly ownSecret: string,
    { earlyMinor }: StrimziRelease,
    private readonly context: WorkloadContext,
  ) {
    const { spec } = kafka;
    this.pass("KAFKA_BOOTSTRAP_SERVERS", spec.bootstrapServers, brokerList(spec.bootstrapServers));
    // Without it the client speaks plaintext, whatever else is set.
    this.pass("SECURITY_PROTOCOL", securityProtocol(spec));
    if (spec.sasl) {
      this.pass("SASL_ENABLED", "true");
      this.pass("SASL_MECHANISM", spec.sasl.mechanism);
      this.pass("SASL_USERNAME", spec.sasl.username);
      this.env.SASL_PASSWORD = {
        valueFrom: valueFrom(this.held(spec.sasl.password) ?? this.keep("password", spec.sasl.password)),
      };
    }
    if (!spec.tls) return;
    if (earlyMinor === undefined) this.fetchTls();
    else this.mountTls(earlyMinor);
  }

  private fetchTls(): void {
    const [trusted, identity] = [this.trusted(), this.identity()];
    const [ca] = trusted;
    if (ca || identity) this.pass("CLUSTER_NAMESPACE", this.kafka.namespace);
    if (ca) {
      this.pass("TLS_TRUSTED_CERTS_SECRET_NAME", ca.name);
      this.fetched.add(ca.name);
    }
    if (!identity) return;
    this.pass("TLS_SECRET_NAME", identity.key.name);
    this.pass("TLS_CERT_NAME", identity.certificate.key);
    this.pass("TLS_KEY_NAME", identity.key.key);
    this.fetched.add(identity.key.name);
  }

  /** Before 1.0 the start script builds its stores from fixed paths, and fails on an empty one unless told not to. */
  private mountTls(minor: number): void {
    const [trusted, identity] = [this.trusted(), this.identity()];
    const [ca] = trusted;
    this.pass("PUBLIC_CA", String(!ca));
    this.pass("TLS_AUTH_ENABLED", String(identity !== undefined));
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
  private trusted(): ObjectKey[] {
    const { ca } = tlsOf(this.kafka.spec);
    if (ca === undefined) return [];
    const holder = this.held(ca);
    if (holder?.key.endsWith(".crt")) return [holder];
    const certificates = typeof ca === "string" ? ca.trimStart().split(/(?=-----BEGIN )/) : [ca];
    return certificates.map((certificate, index) => this.keep(`ca-${index}.crt`, certificate));
  }

  /** Both halves must be in one Secret. */
  private identity(): { certificate: ObjectKey; key: ObjectKey } | undefined {
    const given = tlsOf(this.kafka.spec);
    if (given.key === undefined) return undefined;
    const [certificate, key] = [this.held(given.certificate), this.held(given.key)];
    if (certificate && certificate.name === key?.name) return { certificate, key };
    return { certificate: this.keep("client.pem", given.certificate), key: this.keep("client.key", given.key) };
  }

  private pass(variable: string, written: Value, text = written): void {
    const holder = this.context.refs.keyOf(written);
    const bound = holder ? undefined : this.context.refs.bind(text);
    const from = holder ?? (placeholders(bound).some(isSecret) ? this.keep(variable.toLowerCase(), bound) : undefined);
    this.env[variable] = from
      ? { valueFrom: valueFrom(from) }
      : { value: derive(bound, (known) => asEnvValue(asText(known))) };
  }

  private held(value: Value): ObjectKey | undefined {
    const holder = this.context.refs.keyOf(value);
    return holder?.kind === "Secret" ? holder : undefined;
  }

  private keep(key: string, value: Value): ObjectKey {
    this.ownData[key] = value;
    return { kind: "Secret", namespace: this.kafka.namespace, name: this.ownSecret, key };
  }
}
