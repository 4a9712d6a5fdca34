// Someone else's use of the broker: `Client BROKER [TOPIC KEY=VALUE]` makes that topic with three messages, if one is
// given, and prints every topic as JSON.
import com.fasterxml.jackson.databind.ObjectMapper;
import java.util.*;
import org.apache.kafka.clients.admin.*;
import org.apache.kafka.clients.producer.*;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.serialization.StringSerializer;

public class Client {
  public static void main(String[] args) throws Exception {
    Map<String, Object> settings = Map.of("bootstrap.servers", args[0], "enable.idempotence", false);
    try (Admin admin = Admin.create(settings)) {
      if (args.length > 1) {
        String[] setting = args[2].split("=");
        admin.createTopics(List.of(new NewTopic(args[1], 1, (short) 1).configs(Map.of(setting[0], setting[1])))).all().get();
        try (var producer = new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer())) {
          for (String text : List.of("a", "b", "c")) producer.send(new ProducerRecord<>(args[1], text)).get();
        }
      }
      Map<String, Object> topics = new TreeMap<>();
      for (String name : admin.listTopics().names().get()) {
        ConfigResource resource = new ConfigResource(ConfigResource.Type.TOPIC, name);
        Map<String, String> config = new TreeMap<>();
        Set<String> keys = new TreeSet<>();
        for (ConfigEntry entry : admin.describeConfigs(List.of(resource)).all().get().get(resource).entries()) {
          keys.add(entry.name());
          if (entry.source() == ConfigEntry.ConfigSource.DYNAMIC_TOPIC_CONFIG) config.put(entry.name(), entry.value());
        }
        TopicPartition first = new TopicPartition(name, 0);
        long start = admin.listOffsets(Map.of(first, OffsetSpec.earliest())).partitionResult(first).get().offset();
        long end = admin.listOffsets(Map.of(first, OffsetSpec.latest())).partitionResult(first).get().offset();
        topics.put(name, Map.of("config", config, "keys", keys, "messages", end - start));
      }
      System.out.println(new ObjectMapper().writeValueAsString(topics));
    }
  }
}
