import { z } from "zod";
import { address, anyMap, duration, seconds } from "../../core/config/fields";
import { locateChart } from "../../core/plan/charts";
import type { ChartSource } from "../../core/plan/types";
import type { WorkloadContext, WorkloadType } from "../../core/plugins/workload";
import { workloadSchema } from "../../core/spec/workload";

export const helmSchema = workloadSchema.extend({
  chart: z.string().min(1).describe("A chart's name in `repository`, an oci:// address, an archive's URL, or a path."),
  repository: address("https", "http", "oci")
    .optional()
    .describe("The https://, http:// or oci:// repository that has the chart, without credentials."),
  version: z.string().min(1).optional().describe("The chart's version. Default: the newest, with a warning."),
  values: anyMap.default({}).describe("The chart's values. They may refer to secrets."),
  atomic: z.boolean().default(false).describe("Roll back when an install or upgrade fails. It needs `wait`."),
  timeout: duration.default("5m").describe("How long Helm waits."),
  skipCrds: z.boolean().default(false).describe("Leave out the CRDs in the chart's crds/ folder."),
  secrets: z.array(z.string()).default([]).describe("Secrets to put in its namespace, for values that name one."),
  patches: workloadSchema.shape.patches
    .refine(
      (patches) => patches === undefined,
      "cannot reach inside a Helm release; use `values`, or a `manifests` workload",
    )
    .describe("Not for a chart."),
});

type HelmSpec = z.output<typeof helmSchema>;

export const helm: WorkloadType<HelmSpec> & { schema: typeof helmSchema } = {
  name: "helm",
  component: "HelmChart",
  schema: helmSchema,
  openEnded: true,

  plan({ name, namespace, spec, wait }, context) {
    if (spec.labels)
      context.warn(context.at("labels"), "do not reach the chart's own objects; set those through `values`");
    if (spec.atomic && !wait) context.warn(context.at("atomic"), "has no effect while nothing waits; set `wait: true`");
    const secrets = spec.secrets.map((secret, index) => context.refs.secret(secret, context.at("secrets", index)).name);

    const { values, atomic, timeout, skipCrds } = spec;
    const release = {
      name,
      namespace,
      chart: chartOf(spec, context),
      values,
      atomic,
      secrets,
      timeoutSeconds: seconds(timeout),
    };
    context.objects.release({ ...release, crdValues: skipCrds ? false : {} });
    return { summary: [spec.chart, spec.version].filter(Boolean).join(" ") };
  },
};

function chartOf({ chart: name, repository, version }: HelmSpec, context: WorkloadContext): ChartSource {
  const at = context.at("chart");
  if (repository !== undefined && !/^[\w][\w.-]*$/.test(name)) {
    context.error(at, "must be a bare name beside `repository`; remove one of them");
  }
  const chart = repository
    ? { repository: repository.replace(/\/+$/, ""), name, version }
    : locateChart(name, version, at, context.files, context);
  if (!("version" in chart) && version !== undefined) {
    context.error(
      context.at("version"),
      "has no effect, as `chart` is one fixed chart; remove it, or add `repository`",
    );
  } else if ("version" in chart && version === undefined) {
    context.warn(at, "has no `version`, so any `up` may upgrade it; pin one");
  }
  return chart;
}
