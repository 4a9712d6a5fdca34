// A real Kafka broker on the node, and an image like the topic operator's. Both need a JDK and Maven on the path.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { chmodSync, cpSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { cacheEntry } from "../../cli/sandbox/tools/cache";
import { toolContext } from "../../cli/sandbox/tools/context";
import { GUARD_PROGRAM } from "../../components/workloads/kafka/guard-program";
import { run } from "./cluster";
import type { TestNode } from "./node";
import { folderOf } from "./plan";
import { ROOT } from "./stack";

const JARS_SHA256 = "3db5226214e6902a0c4cba08b8bb87a13a5daa2d8e9bb3fb736699a15505e8a2";
const SOURCES = ["test/live/java/Client.java", "test/support/stand-ins/TopicOperator.java"];
const QUICK_START = ["-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"];
const [OPEN, SECURE, CONTROLLER] = [19092, 19093, 19094];

async function must(program: string, args: string[], options = {}) {
  const { code, stdout, output } = await run(program, args, options);
  assert.equal(code, 0, `${program} failed or is not installed:\n${output}`);
  return stdout;
}

const jarsEntry = cacheEntry(toolContext(), `kafka-4.3.1-${JARS_SHA256.slice(0, 12)}`, async (staging) => {
  const goal = "org.apache.maven.plugins:maven-dependency-plugin:2.8:copy-dependencies";
  const cwd = folderOf({ "pom.xml": readFileSync(join(ROOT, "test/live/java/pom.xml")) });
  await must("mvn", ["--batch-mode", "--quiet", goal, `-DoutputDirectory=${staging}`], { cwd });
  const hash = createHash("sha256");
  for (const jar of readdirSync(staging).sort()) hash.update(readFileSync(join(staging, jar)));
  assert.equal(hash.digest("hex"), JARS_SHA256, "Kafka's jars are not what was pinned");
});

/** Strimzi's image as far as Slipway relies on it: Java, bash, Kafka's client and Jackson. Its operator is a stand-in. */
async function loadOperatorImage(node: TestNode, name: string, jars: string, classes: string) {
  const script = "opt/strimzi/bin/topic_operator_run.sh";
  const root = folderOf({
    [script]: `#!/bin/bash\nexec java ${QUICK_START.join(" ")} -cp '/opt/strimzi/lib/*:/opt/stand-in' TopicOperator\n`,
  });
  chmodSync(join(root, script), 0o755);
  const modules = "java.se,jdk.compiler,jdk.zipfs,jdk.httpserver,jdk.crypto.ec,jdk.unsupported";
  const java = join(root, "usr/local");
  await must("jlink", ["--add-modules", modules, "--no-header-files", "--no-man-pages", "--output", java]);
  const linked = await must("ldd", ["/bin/bash", join(java, "bin/java"), join(java, "lib/server/libjvm.so")]);
  const libraries = linked.match(/(?<=\s)\/\S+(?= \()/g).filter((file) => !file.startsWith(root));
  for (const file of new Set(["/bin/bash", ...libraries])) cpSync(file, join(root, file), { dereference: true });
  cpSync(classes, join(root, "opt/stand-in"), { recursive: true });
  mkdirSync(join(root, "opt/strimzi/lib"));
  for (const jar of readdirSync(jars).filter((jar) => /^(kafka-clients|jackson-[acd]\w+-\d|slf4j|log4j)/.test(jar)))
    cpSync(join(jars, jar), join(root, "opt/strimzi/lib", jar));
  await must("chmod", ["-R", "a+rX", root]);
  await node.loadImage(name, root);
}

/** Starts a broker whose `address` asks for one of `users` by SCRAM, and for a certificate from `ca`. */
export async function startKafka(node: TestNode, users: Record<string, string>) {
  const jars = await jarsEntry.install();
  const cwd = folderOf({ "Guard.java": GUARD_PROGRAM });
  const classes = join(cwd, "classes");
  const sources = ["Guard.java", ...SOURCES.map((file) => join(ROOT, file))];
  await must("javac", ["-proc:none", "-cp", `${jars}/*`, "-d", classes, ...sources], { cwd });

  const request = (name, ...more) => {
    const key = ["-newkey", "rsa:2048", "-nodes", "-keyout", `${name}.key`];
    return must("openssl", ["req", "-x509", ...key, "-subj", `/CN=${name}`, "-out", `${name}.crt`, ...more], { cwd });
  };
  const read = (file) => readFileSync(join(cwd, file), "utf8");
  await request("ca");
  await request("broker", "-CA", "ca.crt", "-CAkey", "ca.key", "-addext", `subjectAltName=IP:${node.address}`);
  writeFileSync(join(cwd, "broker.pem"), read("broker.key") + read("broker.crt"));

  const at = (port) => `${node.address}:${port}`;
  const settings = `
    process.roles=broker,controller
    node.id=1
    log.dirs=${cwd}/data
    listeners=OPEN://${at(OPEN)},SECURE://${at(SECURE)},CONTROLLER://${at(CONTROLLER)}
    listener.security.protocol.map=OPEN:PLAINTEXT,SECURE:SASL_SSL,CONTROLLER:PLAINTEXT
    inter.broker.listener.name=OPEN
    controller.listener.names=CONTROLLER
    controller.quorum.voters=1@${at(CONTROLLER)}
    log.cleaner.dedupe.buffer.size=2097152
    sasl.enabled.mechanisms=SCRAM-SHA-512
    listener.name.secure.scram-sha-512.sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required;
    listener.name.secure.ssl.client.auth=required
    ssl.keystore.type=PEM
    ssl.keystore.location=${cwd}/broker.pem
    ssl.truststore.type=PEM
    ssl.truststore.location=${cwd}/ca.crt`;
  const file = join(cwd, "server.properties");
  writeFileSync(file, settings);
  const java = [...QUICK_START, "-Xmx512m", "-cp", `${jars}/*:${classes}`];
  const logins = Object.entries(users).flatMap(([name, password]) => [
    "--add-scram",
    `SCRAM-SHA-512=[name=${name},password=${password}]`,
  ]);
  const format = ["format", "--config", file, "--cluster-id", "c2xpcHdheS10ZXN0LWthZg", ...logins];
  await must("java", [...java, "kafka.tools.StorageTool", ...format]);
  const broker = node.spawn("java", [...java, "kafka.Kafka", file]);
  const image = "local.test/topic-operator:1";
  await loadOperatorImage(node, image, jars, classes);

  return {
    image,
    address: at(SECURE),
    ca: { "tls.crt": read("ca.crt"), "tls.key": read("ca.key") },
    /** Every topic's `config`, count of `messages` and possible `keys`. With a name and `KEY=VALUE`, it first makes one. */
    async topics(...make: string[]) {
      const { code, stdout, output } = await node.run("java", [...java, "Client", at(OPEN), ...make]);
      assert.equal(code, 0, output + broker.output());
      return JSON.parse(stdout.trim().split("\n").at(-1));
    },
  };
}
