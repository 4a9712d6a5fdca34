// The judges of Terraform runs, and of the sources that they read.
import type { Judge } from "../verdict";
import { fluxJudges } from "./flux";
import { judgeOperatorRun } from "./terraform-operator";
import { judgeTofuRun } from "./tofu-controller";

export const terraformJudges: Record<string, Judge> = {
  ...fluxJudges,
  "Terraform.infra.contrib.fluxcd.io": judgeTofuRun,
  "Terraform.run.terraform-operator.io": judgeOperatorRun,
};
