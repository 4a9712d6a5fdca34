// What any client of a `kafka` workload needs to know.
import { asText, derive, type Deferred, type Value } from "../../config/values";
import type { Workload } from "../type";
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

/** With commas, also where a run's output is a list. */
export function brokerList(servers: Value): Text {
  return derive(servers, (known) => [known].flat(2).map(asText).join(",").replace(/\s/g, ""));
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
      key && { "ssl.keystore.type": "PEM", "ssl.keystore.certificate.chain": certificate, "ssl.keystore.key": key }),
  };
}

// `$` is written in octal, so that neither Kafka nor the program around it finds a `${…}` to expand.
const JAAS_ESCAPES: Record<string, string> = { "\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r", $: "\\044" };

function jaasLine({ mechanism, username, password }: NonNullable<KafkaSpec["sasl"]>): Text {
  const module = mechanism === "plain" ? "plain.PlainLoginModule" : "scram.ScramLoginModule";
  return derive([username, password], (known) => {
    const [user, secret] = [known]
      .flat()
      .map((part) => asText(part).replace(/[\\"\n\r$]/g, (one) => JAAS_ESCAPES[one] ?? one));
    return `org.apache.kafka.common.security.${module} required username="${user}" password="${secret}";`;
  });
}
