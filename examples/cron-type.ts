// A workload type of your own. Once this module is loaded, `type: cron` works like a built-in type.
import { registerWorkload, text, valueFrom, workloadSchema, z, type WorkloadType } from "slipway";

const schema = workloadSchema.extend({
  schedule: z.string().describe("When it runs, as in a crontab."),
  image: text.describe("The image to run."),
  env: z.record(z.string(), text).default({}).describe("Variables. A value may be a reference to a secret."),
});

const LONGEST_NAME = 52;

export const cron: WorkloadType<z.output<typeof schema>> & { schema: typeof schema } = {
  name: "cron",
  component: "Cron",
  schema,

  plan({ name, namespace, spec }, context) {
    if (name.length > LONGEST_NAME) context.error(context.at(), `is over ${LONGEST_NAME} characters; shorten the key`);

    const env = Object.entries(spec.env).map(([variable, value]) => {
      // For a reference, this also has the Secret made in the namespace, before the job.
      const key = context.refs.keyOf(value);
      return key ? { name: variable, valueFrom: valueFrom(key) } : { name: variable, value };
    });
    const pod = { restartPolicy: "Never", containers: [{ name: "job", image: spec.image, env }] };
    context.add({
      apiVersion: "batch/v1",
      kind: "CronJob",
      metadata: { name, namespace },
      spec: { schedule: spec.schedule, jobTemplate: { spec: { template: { spec: pod } } } },
    });
    return { summary: spec.schedule };
  },
};

registerWorkload(cron);

// Tells TypeScript of it.
declare module "slipway" {
  interface WorkloadTypes {
    cron: typeof cron;
  }
}
