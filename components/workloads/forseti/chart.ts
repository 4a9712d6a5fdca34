// For `method: helm`: the values for upstream's chart, and a post-renderer that fixes its output.
import { base64 } from "../../core/config/derive";
import { isMap, merge, own, valueAt, type Value, type ValueMap } from "../../core/config/values";
import { locateChart } from "../../core/plan/charts";
import { postRenderer } from "../../core/plan/post-render";
import type { ChartSource, Manifest } from "../../core/plan/types";
import type { WorkloadContext } from "../../core/plugins/workload";
import type { Workload } from "../../core/spec/workload";
import { loadBalancerFields } from "./access";
import { DEFAULT_IMAGE, NAMES, proxyContainer, serverCommand, type CloudInputs } from "./pods";
import type { ForsetiSpec } from "./schema";
import { DATABASE, STAGE } from "./server";

const UPSTREAM = {
  repository: "https://forseti-security-charts.storage.googleapis.com/release",
  name: "forseti-security",
};
const UPSTREAM_VERSION = "2.2.0";

type Forseti = Workload<ForsetiSpec>;

/** `annotations` go on the server's pods. */
export function planChart(
  workload: Forseti,
  cloudInputs: CloudInputs,
  annotations: ValueMap,
  context: WorkloadContext,
): void {
  const { name, namespace, spec } = workload;
  const ours = valuesOf(spec, cloudInputs);
  for (const keys of overlaps(spec.values ?? {}, ours)) {
    context.error(context.at("values", ...keys), "is set by Slipway; remove it, and use the workload's own settings");
  }
  context.objects.chart(
    {
      name,
      namespace,
      chart: sourceOf(spec, context),
      values: merge(spec.values ?? {}, ours),
      postRenderers: [
        repairChart({
          name,
          command: serverCommand(name, spec),
          proxy: proxyContainer(spec, cloudInputs),
          service: loadBalancerFields(cloudInputs),
          annotations,
        }),
      ],
    },
    { stage: STAGE.server },
  );
}

function sourceOf({ chart, chartVersion }: ForsetiSpec, context: WorkloadContext): ChartSource {
  const version = chartVersion ?? UPSTREAM_VERSION;
  if (chart === undefined) return { ...UPSTREAM, version };
  const source = locateChart(chart, version, context.at("chart"), context.files, context);
  if (chartVersion !== undefined && !("version" in source))
    context.error(context.at("chartVersion"), "has no effect, as `chart` is one fixed chart; remove it");
  return source;
}

function valuesOf(spec: ForsetiSpec, cloudInputs: CloudInputs): ValueMap {
  const image = { image: spec.image ?? DEFAULT_IMAGE, imageTag: spec.version };
  // The chart gets no real secrets. `repair` drops the two objects that would hold them, and our Secrets replace those.
  const unused = base64("unused");
  return {
    // Otherwise the chart runs a throwaway MySQL with no password, and never scans.
    production: true,
    database: { name: DATABASE, connectionName: cloudInputs.connectionName, username: unused, password: unused },
    server: {
      ...image,
      config: { bucket: cloudInputs.serverBucket, contents: unused },
      logLevel: spec.logLevel,
      cloudProfilerEnabled: false,
      loadBalancer: "none",
      workloadIdentity: cloudInputs.serverEmail,
    },
    orchestrator: { ...image, enabled: true, runFrequency: spec.schedule, workloadIdentity: cloudInputs.clientEmail },
    networkPolicy: { enabled: false },
    configValidator: { enabled: false },
  };
}

/** The paths of the values that both the user and Slipway set. */
function overlaps(given: ValueMap, ours: ValueMap): string[][] {
  return Object.entries(given).flatMap(([key, value]) => {
    const mine = own(ours, key);
    if (isMap(value) && isMap(mine)) return overlaps(value, mine).map((keys) => [key, ...keys]);
    return mine === undefined ? [] : [[key]];
  });
}

interface Repairs {
  name: string;
  /** The command of the server's container. `annotations` go on the server's pods. */
  command: ValueMap;
  annotations: ValueMap;
  /** The Cloud SQL proxy's container. */
  proxy: ValueMap;
  service: ValueMap;
}

const repairChart = postRenderer("forseti/chart", repair);

function repair(objects: Manifest[], { name, command, annotations, proxy, service }: Repairs): Manifest[] {
  const config = `${name}-server-conf`;
  const edits: Record<string, (object: Manifest) => ValueMap> = {
    [`Deployment/${name}-server`]: (object) =>
      inPod(annotations, {
        containers: editContainer(object, "forseti-server", (container) => ({
          ...container,
          ...command,
        })),
        volumes: listInPod(object, "volumes").map((volume) =>
          valueAt(volume, ["configMap", "name"]) === config
            ? { name: volume.name, secret: { secretName: config } }
            : volume,
        ),
      }),
    // The chart uses the proxy's `latest` image, and has no value to pin it.
    [`Deployment/${name}-database`]: (object) =>
      inPod(undefined, { containers: editContainer(object, "cloudsql-proxy", () => proxy) }),
    [`Service/${name}-server`]: () => service,
  };
  const idOf = ({ kind, metadata }: Manifest): string => `${kind}/${metadata.name}`;
  const missing = Object.keys(edits).filter((id) => !objects.some((object) => idOf(object) === id));
  if (missing.length > 0) throw new Error(`it has no ${missing.join(" or ")}, as upstream's chart has`);

  const superseded = [`Secret/${NAMES.databaseSecret}`, `ConfigMap/${config}`];
  return objects
    .filter((object) => !superseded.includes(idOf(object)) && !isValidator(object, name))
    .map((object) => merge(object, edits[idOf(object)]?.(object) ?? {}) as Manifest)
    .map((object) => (object.kind === "CronJob" ? { ...object, apiVersion: "batch/v1" } : object));
}

/**
 * Matches the config-validator subchart. Helm installs it even when disabled, if the chart asks for another version.
 */
function isValidator({ metadata }: Manifest, release: string): boolean {
  const names = ["config-validator", "pod-deleter", "git-sync-ssh-key"];
  return names.includes(metadata.name) || metadata.name.startsWith(`${release}-config-validator`);
}

function inPod(annotations: Value, pod: ValueMap): ValueMap {
  return { spec: { template: { metadata: { annotations }, spec: pod } } };
}

function listInPod(deployment: Manifest, key: string): ValueMap[] {
  const list = valueAt(deployment, ["spec", "template", "spec", key]);
  return Array.isArray(list) ? list.filter(isMap) : [];
}

function editContainer(deployment: Manifest, name: string, edit: (container: ValueMap) => ValueMap): ValueMap[] {
  const containers = listInPod(deployment, "containers");
  if (!containers.some((container) => container.name === name))
    throw new Error(`its Deployment ${deployment.metadata.name} has no container ${name}, as upstream's has`);
  return containers.map((container) => (container.name === name ? edit(container) : container));
}
