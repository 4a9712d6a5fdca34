import assert from "node:assert/strict";
import { appChart, helmOn, revisionsOf } from "../support/chart";
import { useCluster } from "../support/cluster";
import { TestStack } from "../support/stack";

/** Escaping changes it. It is no `secure:` value, so the engine's own filter knows it as little as a generated one. */
const WRITTEN = 'marker "quoted" <5e1f> \\ &';
const [THEIRS, PART] = ["marker-theirs-22c8", "marker-part-03b9"];

const FILES = {
  "templates/unquoted.yaml": "{{ with .Values.unquoted }}key: {{ . }}{{ end }}",
  "values.schema.json": JSON.stringify({ properties: { mode: { enum: ["fast"] }, pin: { pattern: "^\\d+$" } } }),
  "templates/fail.yaml": `{{ with .Values.fail }}{{ fail (printf "bad %s %s %s" . (toJson .) (b64enc (print "x" .))) }}{{ end }}`,
};

describe("secrets in failures, through the real engine", function () {
  const cluster = useCluster(this);
  const [written, generated] = ["${secrets.db.written}", "${secrets.db.generated}"];
  let stack, chart, markers;

  const app = (values = {}, rest = {}) => ({
    type: "helm",
    namespace: "shop",
    chart,
    values: { password: generated, url: `db://${written}`, ...values },
    ...rest,
  });
  const configure = (workloads = {}) =>
    stack.configure({
      secrets: {
        db: { data: { written: WRITTEN, starred: `*${PART} rest`, generated: { generate: { length: 24 } } } },
      },
      workloads: { app: app(), ...workloads },
    });

  before(async () => {
    chart = await appChart(FILES);
    stack = new TestStack(cluster, "failures");
    stack.refusalFlags = ["--diff"];
    await configure().up();
    markers = [WRITTEN, THEIRS, PART, (await cluster.secret("shop/db")).generated];
  });

  const hook = {
    apiVersion: "v1",
    kind: "ConfigMap",
    metadata: { name: "hook", labels: { key: written }, annotations: { "helm.sh/hook": "pre-upgrade" } },
  };
  const secret = { apiVersion: "v1", kind: "Secret", metadata: { name: "login" } };
  const failures = {
    "a template fails": () =>
      configure({ app: app({ fail: written }, { skipCrds: true }) }).refused(
        /workloads\.app: Helm cannot render it: .*bad \[secret\]/,
      ),
    "a template makes invalid YAML of it": () =>
      configure({ app: app({ unquoted: "${secrets.db.starred}" }) }).refused(/unknown anchor '\[secret\]'/),
    "the chart's schema refuses a value": () =>
      configure({ app: app({ mode: generated, pin: written }) }).refused(/Helm cannot render it: [^]*pin/),
    "the API server refuses an install": () =>
      configure({ other: app({ labels: { key: written } }) }).refused(
        /workloads\.other: the API server refuses .*Deployment shop\/other: .*metadata\.labels/,
      ),
    "the API server refuses an upgrade": () =>
      configure({ app: app({ replicas: "many", password: written }) }).refused(
        /workloads\.app: the API server refuses .*Deployment shop\/app: .*spec\.replicas/,
      ),
    "a hook is refused": () =>
      configure({ app: app({ extra: [hook] }) }).refused(/the API server refuses .*ConfigMap shop\/hook/),
    "Helm rolls an upgrade back": () =>
      configure({ app: app({ replicas: -1, password: written }, { atomic: true, wait: true }) }).refused(/rolled back/),
    "an adoption is refused": async () => {
      await helmOn(cluster, "install", "theirs", chart, "--namespace", "shop", "--set", `token=${THEIRS}`);
      await configure({ theirs: app({}, { adopt: true }) }).refused(/would lose these values: token/);
    },
    "the API server refuses a plain Secret": () => {
      const objects = [
        { ...secret, type: "kubernetes.io/dockerconfigjson", stringData: { ".dockerconfigjson": written } },
      ];
      const yaml = objects.map((one) => JSON.stringify(one)).join("\n---\n");
      return configure({ login: { type: "manifests", namespace: "shop", yaml } }).refused(/Secret "login" is invalid/);
    },
    "an upgrade is interrupted": async () => {
      const isPending = async () => (await revisionsOf(cluster, "shop/app")).includes("pending-upgrade");
      const output = await configure({ app: app({ replicas: 1 }, { wait: true }) }).interrupt(isPending);
      assert.match(output, /cancel/);
    },
  };

  for (const [what, cause] of Object.entries(failures)) {
    it(`shows none in output, events or state when ${what}`, async () => {
      await cause();
      await stack.assertHidden(...markers);
    });
  }
});
