// The connection settings that every client of a `kafka` workload needs, such as the topic operator or AKHQ.
import { createPrivateKey } from "node:crypto";
import { derive } from "../../core/config/derive";
import { defineFunction } from "../../core/config/functions";
import { PlainError } from "../../core/config/problems";
import {
  asText,
  replaceDeferred,
  sourceKey,
  stableJson,
  type Deferred,
  type Json,
  type Value,
} from "../../core/config/values";
import type { Workload } from "../../core/spec/workload";
import type { Kafka, KafkaSpec } from "./schema";

type Text = string | Deferred;

export function isKafka(workload: Workload): workload is Kafka {
  return workload.type.name === "kafka";
}

export function hasTopics({ topics }: KafkaSpec): boolean {
  return Object.keys(topics).length > 0;
}

export function securityProtocol({ tls, sasl }: KafkaSpec): string {
  if (sasl) return tls ? "SASL_SSL" : "SASL_PLAINTEXT";
  return tls ? "SSL" : "PLAINTEXT";
}

export function tlsOf({ tls }: KafkaSpec): { ca?: Text; certificate?: Text; key?: Text } {
  return typeof tls === "object" ? tls : {};
}

const withCommas = defineFunction("kafka/brokers", (servers: Json) =>
  [servers].flat(2).map(asText).join(",").replace(/\s/g, ""),
);

/** The brokers as comma-separated text, whether they were given as text, a list or a run's output. */
export function brokerList(servers: Value): Text {
  return derive(servers, withCommas);
}

/** Identifies a set of brokers, whatever their order. */
export function brokersId({ bootstrapServers }: KafkaSpec): string {
  const brokers = brokerList(bootstrapServers);
  return stableJson(typeof brokers === "string" ? brokers.split(",").sort() : replaceDeferred(brokers, sourceKey));
}

/** Matches a PKCS #1 key, which cert-manager writes by default and Java cannot read. */
export const PKCS1 = /-----BEGIN (RSA|EC) PRIVATE KEY-----/;

const toPkcs8 = defineFunction("kafka/pkcs8", (known: Json) => {
  const pem = asText(known);
  // Node would ask the terminal for an encrypted key's passphrase.
  const read = { key: pem, passphrase: "" };
  try {
    return PKCS1.test(pem) ? String(createPrivateKey(read).export({ type: "pkcs8", format: "pem" })) : pem;
  } catch {
    throw new PlainError("`tls.key` of a `kafka` workload is damaged or encrypted; give an unencrypted PEM key");
  }
});

/** Converts a key to PKCS #8, which Java can read. */
export function javaKey(key: Text): Text {
  return derive(key, toPkcs8);
}

/** The properties of a Java client. */
export function clientProperties(spec: KafkaSpec): Record<string, Text> {
  const { ca, certificate, key } = tlsOf(spec);
  return {
    "bootstrap.servers": brokerList(spec.bootstrapServers),
    "security.protocol": securityProtocol(spec),
    ...(spec.sasl && { "sasl.mechanism": spec.sasl.mechanism.toUpperCase(), "sasl.jaas.config": jaasLine(spec.sasl) }),
    ...(ca && { "ssl.truststore.type": "PEM", "ssl.truststore.certificates": ca }),
    ...(certificate &&
      key && {
        "ssl.keystore.type": "PEM",
        "ssl.keystore.certificate.chain": certificate,
        "ssl.keystore.key": javaKey(key),
      }),
  };
}

// `$` is escaped in octal, so that neither Kafka nor a client such as AKHQ finds a `${…}` to expand.
const JAAS_ESCAPES: Record<string, string> = { "\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r", $: "\\044" };

function jaasLine({ mechanism, username, password }: NonNullable<KafkaSpec["sasl"]>): Text {
  const module = mechanism === "plain" ? "plain.PlainLoginModule" : "scram.ScramLoginModule";
  return derive([module, username, password], toJaas);
}

const toJaas = defineFunction("kafka/jaas", ([module, ...login]: Json[]) => {
  const [user, secret] = login.map((part) => asText(part).replace(/[\\"\n\r$]/g, (one) => JAAS_ESCAPES[one] ?? one));
  return `org.apache.kafka.common.security.${String(module)} required username="${user}" password="${secret}";`;
});
