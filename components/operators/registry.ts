import { certManager } from "./cert-manager";
import { flux } from "./flux";
import { nifikop } from "./nifikop";
import { terraformOperator } from "./terraform-operator";
import { tofuController } from "./tofu-controller";
import type { OperatorType } from "./type";

const types = new Map([certManager, flux, nifikop, terraformOperator, tofuController].map((type) => [type.name, type]));

export const operatorTypes: ReadonlyMap<string, OperatorType> = types;

/** Adds an operator of your own. Call it before the components that need it. */
export function registerOperator(type: OperatorType): void {
  if ((types.get(type.name) ?? type) !== type)
    throw new Error(`There is already an operator "${type.name}"; choose another name.`);
  types.set(type.name, type);
}
