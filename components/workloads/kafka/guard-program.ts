// The topic guard's program (see guard.ts). It is Java source, which `java` runs directly, because the operator's image
// has Java, Kafka's client and Jackson, and nothing else that can talk to brokers. test/live/kafka.test.ts runs it
// against real brokers. Any edit to the text, even to a comment, restarts users' topic operators.

export const GUARD_PROGRAM = String.raw`import com.fasterxml.jackson.databind.*;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.*;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.*;
import java.nio.file.*;
import java.security.KeyStore;
import java.security.cert.CertificateFactory;
import java.time.Duration;
import java.util.*;
import java.util.concurrent.ExecutionException;
import javax.net.ssl.*;
import org.apache.kafka.clients.admin.*;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;

public class Guard {
  static final String CLUSTER_ID = "slipway/kafka-cluster", FINALIZER = "strimzi.io/topic-operator";
  static final Path ACCOUNT = Path.of("/var/run/secrets/kubernetes.io/serviceaccount"), READY = Path.of("/tmp/ready");
  static final ObjectMapper JSON = new ObjectMapper();
  static HttpClient http;
  static Admin kafka;
  static String clusterId;

  public static void main(String[] args) throws Exception {
    Files.deleteIfExists(READY);
    http = kubernetesClient();
    try {
      kafka = Admin.create(kafkaSettings());
      clusterId = String.valueOf(kafka.describeCluster().clusterId().get());
    } catch (Exception error) {
      System.out.println("Cannot use the brokers: " + rootCause(error));
      System.exit(1);
    }
    for (;; Thread.sleep(2000)) {
      try {
        String query = "?limit=200&labelSelector=" + URLEncoder.encode(env("GUARD_SELECTOR"), "UTF-8"), next = "";
        do {
          JsonNode page = call("GET", query + "&continue=" + URLEncoder.encode(next, "UTF-8"), null);
          for (JsonNode topic : page.path("items")) visit(topic);
          next = page.at("/metadata/continue").asText();
        } while (!next.isEmpty());
        Files.writeString(READY, "");
      } catch (IOException error) {
        System.out.println("Will try again: " + error);
      }
    }
  }

  static void visit(JsonNode topic) throws Exception {
    JsonNode metadata = topic.get("metadata"), notes = metadata.path("annotations");
    List<String> finalizers = new ArrayList<>();
    metadata.path("finalizers").forEach(finalizer -> finalizers.add(finalizer.asText()));
    boolean held = finalizers.remove(FINALIZER);
    // The finalizer alone marks a topic that the operator managed before there was a guard.
    boolean ours = notes.has(CLUSTER_ID) ? notes.get(CLUSTER_ID).asText().equals(clusterId) : held;
    if (ours) admit(topic);
    else if (metadata.has("deletionTimestamp")) {
      if (held) patch(topic, "", Map.of("metadata", Map.of("finalizers", finalizers)));
    } else if (!notes.path("strimzi.io/managed").asText().equals("false")) {
      List<Map<String, String>> refusal = refusal(topic);
      boolean known = topic.at("/status/conditions").equals(JSON.valueToTree(refusal))
          && topic.at("/status/observedGeneration").equals(metadata.get("generation"));
      Object status = Map.of("conditions", refusal, "observedGeneration", metadata.get("generation"));
      if (!known) topic = patch(topic, "/status", Map.of("status", status));
      if (refusal.isEmpty() && topic != null) admit(topic);
    }
  }

  /** The condition that says why the operator may not have this topic, or none. */
  static List<Map<String, String>> refusal(JsonNode topic) throws InterruptedException {
    String name = topic.at(topic.path("spec").has("topicName") ? "/spec/topicName" : "/metadata/name").asText();
    try {
      kafka.describeTopics(List.of(name)).allTopicNames().get();
      if (!topic.at("/metadata/annotations/slipway~1adopt").asText().equals("true"))
        return notReady("TopicExists", "the brokers have a topic " + name + " already, which is left as it is");
      ConfigResource resource = new ConfigResource(ConfigResource.Type.TOPIC, name);
      List<String> alterable = List.of(System.getenv().getOrDefault("STRIMZI_ALTERABLE_TOPIC_CONFIG", "ALL").split(","));
      Map<String, String> erased = new TreeMap<>();
      for (ConfigEntry entry : kafka.describeConfigs(List.of(resource)).all().get().get(resource).entries()) {
        String key = entry.name();
        boolean alters = alterable.contains("ALL") || alterable.contains(key)
            || key.endsWith(".replication.throttled.replicas") && !alterable.contains("NONE");
        if (alters && entry.source() == ConfigEntry.ConfigSource.DYNAMIC_TOPIC_CONFIG && !topic.at("/spec/config").has(key))
          erased.put(key, entry.value());
      }
      return erased.isEmpty() ? List.of() : notReady("SettingsUnlisted", "adopting it would erase " + JSON.valueToTree(erased));
    } catch (ExecutionException error) {
      if (error.getCause() instanceof UnknownTopicOrPartitionException) return List.of();
      return notReady("KafkaError", error.getCause().toString());
    }
  }

  static List<Map<String, String>> notReady(String reason, String message) {
    return List.of(Map.of("type", "Ready", "status", "False", "reason", reason, "message", message));
  }

  static void admit(JsonNode topic) throws Exception {
    Object labels = Map.of(env("GUARD_LABEL"), env("GUARD_LABEL_VALUE"));
    patch(topic, "", Map.of("metadata", Map.of("labels", labels, "annotations", Map.of(CLUSTER_ID, clusterId))));
  }

  /** Null if the topic has changed or gone since it was read. The next round sees it again. */
  static JsonNode patch(JsonNode topic, String part, Object changes) throws Exception {
    ObjectNode body = JSON.valueToTree(changes);
    body.withObject("/metadata").set("resourceVersion", topic.at("/metadata/resourceVersion"));
    return call("PATCH", "/" + topic.at("/metadata/name").asText() + part, body.toString());
  }

  static JsonNode call(String method, String path, String body) throws Exception {
    String host = env("KUBERNETES_SERVICE_HOST");
    String server = "https://" + (host.contains(":") ? "[" + host + "]" : host) + ":" + env("KUBERNETES_SERVICE_PORT");
    HttpRequest request = HttpRequest.newBuilder(URI.create(server + env("GUARD_TOPICS") + path))
        .timeout(Duration.ofSeconds(30))
        .header("Authorization", "Bearer " + Files.readString(ACCOUNT.resolve("token")).trim())
        .header("Content-Type", "application/merge-patch+json")
        .method(method, body == null ? HttpRequest.BodyPublishers.noBody() : HttpRequest.BodyPublishers.ofString(body))
        .build();
    HttpResponse<String> response = http.send(request, HttpResponse.BodyHandlers.ofString());
    if (body != null && List.of(404, 409).contains(response.statusCode())) return null;
    if (response.statusCode() != 200) throw new IOException(response.body());
    return JSON.readTree(response.body());
  }

  static HttpClient kubernetesClient() throws Exception {
    KeyStore trusted = KeyStore.getInstance(KeyStore.getDefaultType());
    trusted.load(null, null);
    InputStream pem = new ByteArrayInputStream(Files.readAllBytes(ACCOUNT.resolve("ca.crt")));
    for (var ca : CertificateFactory.getInstance("X.509").generateCertificates(pem))
      trusted.setCertificateEntry("ca-" + trusted.size(), ca);
    TrustManagerFactory trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
    trust.init(trusted);
    SSLContext tls = SSLContext.getInstance("TLS");
    tls.init(null, trust.getTrustManagers(), null);
    return HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).sslContext(tls).build();
  }

  static Properties kafkaSettings() throws Exception {
    Properties settings = new Properties();
    settings.put("bootstrap.servers", env("STRIMZI_KAFKA_BOOTSTRAP_SERVERS"));
    settings.put("security.protocol", env("STRIMZI_SECURITY_PROTOCOL"));
    settings.put("request.timeout.ms", "15000");
    settings.put("default.api.timeout.ms", "15000");
    String mechanism = env("STRIMZI_SASL_MECHANISM");
    if (mechanism != null) {
      String module = mechanism.equals("plain") ? "plain.PlainLoginModule" : "scram.ScramLoginModule";
      settings.put("sasl.mechanism", mechanism.toUpperCase(Locale.ROOT));
      settings.put("sasl.jaas.config", "org.apache.kafka.common.security." + module + " required username="
          + quoted(env("STRIMZI_SASL_USERNAME")) + " password=" + quoted(env("STRIMZI_SASL_PASSWORD")) + ";");
    }
    File[] authorities = new File("/etc/guard/ca").listFiles(File::isFile);
    if (authorities != null) {
      StringJoiner pem = new StringJoiner("\n");
      for (File authority : authorities) pem.add(Files.readString(authority.toPath()));
      settings.put("ssl.truststore.type", "PEM");
      settings.put("ssl.truststore.certificates", pem.toString());
    }
    Path keyFile = Path.of("/etc/guard/identity/tls.key");
    if (Files.exists(keyFile)) {
      String key = Files.readString(keyFile);
      // Before 1.0 the operator takes any key that openssl reads.
      if (!key.contains("BEGIN PRIVATE KEY"))
        key = new String(new ProcessBuilder("openssl", "pkey", "-passin", "pass:", "-in", keyFile.toString()).start().getInputStream().readAllBytes());
      settings.put("ssl.keystore.type", "PEM");
      settings.put("ssl.keystore.key", key);
      settings.put("ssl.keystore.certificate.chain", Files.readString(keyFile.resolveSibling("tls.crt")));
    }
    return settings;
  }

  /** In octal, so that neither JAAS nor Kafka finds anything to expand. */
  static String quoted(String text) {
    StringBuilder result = new StringBuilder("\"");
    for (char one : text.toCharArray())
      result.append("\\\"\n\r$".indexOf(one) < 0 ? String.valueOf(one) : String.format("\\%03o", (int) one));
    return result + "\"";
  }

  static Throwable rootCause(Throwable error) {
    return error.getCause() == null ? error : rootCause(error.getCause());
  }

  static String env(String name) {
    return System.getenv(name);
  }
}
`;
