import { closest, distance } from "fastest-levenshtein";

/** The topic settings of Kafka 4.3.1. test/live/kafka.test.ts compares them with a real broker's list. */
export const TOPIC_SETTINGS = `
  cleanup.policy compression.gzip.level compression.lz4.level compression.type compression.zstd.level
  delete.retention.ms file.delete.delay.ms flush.messages flush.ms follower.replication.throttled.replicas
  index.interval.bytes leader.replication.throttled.replicas local.retention.bytes local.retention.ms
  max.compaction.lag.ms max.message.bytes message.timestamp.after.max.ms message.timestamp.before.max.ms
  message.timestamp.type min.cleanable.dirty.ratio min.compaction.lag.ms min.insync.replicas preallocate
  remote.log.copy.disable remote.log.delete.on.disable remote.storage.enable retention.bytes retention.ms
  segment.bytes segment.index.bytes segment.jitter.ms segment.ms unclean.leader.election.enable`
  .trim()
  .split(/\s+/);

const BEFORE_KAFKA_4 = [
  "message.downconversion.enable",
  "message.format.version",
  "message.timestamp.difference.max.ms",
];
const KNOWN = [...TOPIC_SETTINGS, ...BEFORE_KAFKA_4];

/** The setting that a misspelt key probably means. Many have a broker-level twin that starts with `log.`. */
export function meantSetting(key: string): string | undefined {
  if (KNOWN.includes(key)) return undefined;
  const written = key.replace(/[_-]/g, ".").replace(/^log\./, "");
  const nearest = closest(written, KNOWN);
  return distance(written, nearest) <= 3 ? nearest : undefined;
}
