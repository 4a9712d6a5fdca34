// A Pulumi program with a workload of the type in cron-type.ts.
import * as pulumi from "@pulumi/pulumi";
import { Platform } from "slipway";
import "./cron-type";

export const { workloads } = new Platform("jobs", {
  cluster: { type: "existing", context: new pulumi.Config().require("context") },
  secrets: { reports: { data: { token: { generate: {} } } } },
  workloads: {
    nightly: {
      type: "cron",
      schedule: "0 3 * * *",
      image: "registry.example.com/reports:1.4.0",
      env: { FORMAT: "pdf", TOKEN: "${secrets.reports.token}" },
    },
  },
});
