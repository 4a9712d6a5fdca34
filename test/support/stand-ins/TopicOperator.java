// Stands in for Strimzi's topic operator 1.2.0 in a pod, on real brokers. Like it, it reads its credentials once and
// exits if it cannot review the brokers' settings; sees only topics with its labels; takes over a topic that exists,
// erases settings that the spec lacks, deletes topics, and passes on the brokers' errors.
import com.fasterxml.jackson.databind.*;
import com.sun.net.httpserver.HttpServer;
import java.net.*;
import java.net.http.*;
import java.nio.file.Files;
import java.util.*;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.*;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;

public class TopicOperator {
  static final String FINALIZER = "strimzi.io/topic-operator";
  static final String TOPICS = "/apis/kafka.strimzi.io/v1/namespaces/" + env("NAMESPACE") + "/kafkatopics";
  static final ObjectMapper JSON = new ObjectMapper();
  static HttpClient http;
  static Admin kafka;

  public static void main(String[] args) throws Exception {
    http = Guard.kubernetesClient();
    kafka = Admin.create(settings());
    if (!"true".equals(env("SKIP_CLUSTER_CONFIG_REVIEW"))) {
      try {
        kafka.describeCluster().nodes().get();
      } catch (ExecutionException error) {
        throw new RuntimeException("Failed to get cluster configuration: " + error.getMessage());
      }
    }
    HttpServer probes = HttpServer.create(new InetSocketAddress(8080), 0);
    probes.createContext("/", exchange -> {
      exchange.sendResponseHeaders(204, -1);
      exchange.close();
    });
    probes.start();
    // Each version once, so an old status stands until the object changes.
    Set<String> seen = new HashSet<>();
    for (;; Thread.sleep(700)) {
      for (JsonNode topic : call(TOPICS + "?labelSelector=" + URLEncoder.encode(env("RESOURCE_LABELS"), "UTF-8"), null).path("items"))
        if (seen.add(topic.at("/metadata/resourceVersion").asText())) reconcile(topic);
    }
  }

  static void reconcile(JsonNode topic) throws Exception {
    String path = TOPICS + "/" + topic.at("/metadata/name").asText(), name = topic.at("/spec/topicName").asText();
    boolean managed = !topic.at("/metadata/annotations/strimzi.io~1managed").asText().equals("false");
    Map<String, String> condition = Map.of("type", managed ? "Ready" : "Unmanaged", "status", "True");
    try {
      if (topic.get("metadata").has("deletionTimestamp")) {
        if (managed && describe(name) != null) kafka.deleteTopics(List.of(name)).all().get();
        call(path, Map.of("metadata", Map.of("finalizers", List.of())));
        return;
      }
      if (managed) {
        call(path, Map.of("metadata", Map.of("finalizers", List.of(FINALIZER))));
        apply(name, topic.get("spec"));
      }
    } catch (ExecutionException error) {
      condition = Map.of("type", "Ready", "status", "False", "reason", "KafkaError", "message", error.getCause().toString());
    } catch (UnsupportedOperationException error) {
      condition = Map.of("type", "Ready", "status", "False", "reason", "NotSupported", "message", error.getMessage());
    }
    Object status = Map.of("observedGeneration", topic.at("/metadata/generation"), "topicName", name, "conditions", List.of(condition));
    call(path + "/status", Map.of("status", status));
  }

  static void apply(String name, JsonNode spec) throws Exception {
    Map<String, String> wanted = new HashMap<>();
    spec.path("config").properties().forEach(entry -> wanted.put(entry.getKey(), entry.getValue().asText()));
    int partitions = spec.path("partitions").asInt(-1);
    TopicDescription found = describe(name);
    if (found == null) {
      kafka.createTopics(List.of(new NewTopic(name, partitions, (short) spec.path("replicas").asInt(-1)).configs(wanted))).all().get();
      return;
    }
    ConfigResource resource = new ConfigResource(ConfigResource.Type.TOPIC, name);
    List<AlterConfigOp> changes = new ArrayList<>();
    wanted.forEach((key, value) -> changes.add(new AlterConfigOp(new ConfigEntry(key, value), AlterConfigOp.OpType.SET)));
    for (ConfigEntry entry : kafka.describeConfigs(List.of(resource)).all().get().get(resource).entries()) {
      if (entry.source() == ConfigEntry.ConfigSource.DYNAMIC_TOPIC_CONFIG && !wanted.containsKey(entry.name()))
        changes.add(new AlterConfigOp(entry, AlterConfigOp.OpType.DELETE));
    }
    kafka.incrementalAlterConfigs(Map.of(resource, changes)).all().get();
    int has = found.partitions().size();
    if (partitions > has) kafka.createPartitions(Map.of(name, NewPartitions.increaseTo(partitions))).all().get();
    if (partitions != -1 && partitions < has) throw new UnsupportedOperationException("Decreasing partitions not supported");
  }

  static TopicDescription describe(String name) throws Exception {
    try {
      return kafka.describeTopics(List.of(name)).allTopicNames().get().get(name);
    } catch (ExecutionException error) {
      if (error.getCause() instanceof UnknownTopicOrPartitionException) return null;
      throw error;
    }
  }

  /** For SCRAM and mutual TLS. Nothing is escaped or converted, as the real operator does neither. */
  static Properties settings() throws Exception {
    Properties settings = new Properties();
    settings.put("bootstrap.servers", env("KAFKA_BOOTSTRAP_SERVERS"));
    settings.put("security.protocol", env("SECURITY_PROTOCOL"));
    settings.put("sasl.mechanism", env("SASL_MECHANISM").toUpperCase());
    settings.put("sasl.jaas.config", "org.apache.kafka.common.security.scram.ScramLoginModule required username=\""
        + env("SASL_USERNAME") + "\" password=\"" + env("SASL_PASSWORD") + "\";");
    Map<String, String> authorities = secret(env("TLS_TRUSTED_CERTS_SECRET_NAME")), identity = secret(env("TLS_SECRET_NAME"));
    authorities.keySet().removeIf(key -> !key.endsWith(".crt"));
    settings.put("ssl.truststore.type", "PEM");
    settings.put("ssl.truststore.certificates", String.join("\n", authorities.values()));
    settings.put("ssl.keystore.type", "PEM");
    settings.put("ssl.keystore.certificate.chain", identity.get(env("TLS_CERT_NAME")));
    settings.put("ssl.keystore.key", identity.get(env("TLS_KEY_NAME")));
    return settings;
  }

  static Map<String, String> secret(String name) throws Exception {
    Map<String, String> data = new HashMap<>();
    for (var entry : call("/api/v1/namespaces/" + env("CLUSTER_NAMESPACE") + "/secrets/" + name, null).get("data").properties())
      data.put(entry.getKey(), new String(entry.getValue().binaryValue()));
    return data;
  }

  static JsonNode call(String path, Object patch) throws Exception {
    String server = "https://" + System.getenv("KUBERNETES_SERVICE_HOST") + ":" + System.getenv("KUBERNETES_SERVICE_PORT");
    HttpRequest.Builder request = HttpRequest.newBuilder(URI.create(server + path))
        .header("Authorization", "Bearer " + Files.readString(Guard.ACCOUNT.resolve("token")))
        .header("Content-Type", "application/merge-patch+json");
    if (patch != null) request.method("PATCH", HttpRequest.BodyPublishers.ofString(JSON.writeValueAsString(patch)));
    return JSON.readTree(http.send(request.build(), HttpResponse.BodyHandlers.ofString()).body());
  }

  static String env(String name) {
    return System.getenv("STRIMZI_" + name);
  }
}
