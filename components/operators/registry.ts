import { awsLoadBalancerController } from "./aws-load-balancer-controller";
import { certManager } from "./cert-manager";
import { csiDriver } from "./secrets-store-csi-driver";
import { csiProviders } from "./csi-providers";
import { flux } from "./flux";
import { nifikop } from "./nifikop";
import { strimzi } from "./strimzi";
import { terraformOperator } from "./terraform-operator";
import { tofuController } from "./tofu-controller";
import { vaultSecretsOperator } from "./vault-secrets-operator";
import type { OperatorType } from "./type";

const builtIn = [
  awsLoadBalancerController,
  certManager,
  csiDriver,
  flux,
  nifikop,
  strimzi,
  terraformOperator,
  tofuController,
  vaultSecretsOperator,
  ...csiProviders,
];

const types = new Map(builtIn.map((type) => [type.name, type]));

export const operatorTypes: ReadonlyMap<string, OperatorType> = types;

/** Adds an operator of your own. Call it before the components that need it. */
export function registerOperator(type: OperatorType): void {
  if ((types.get(type.name) ?? type) !== type)
    throw new Error(`There is already an operator "${type.name}"; choose another name.`);
  types.set(type.name, type);
}
