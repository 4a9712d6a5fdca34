import { crdRef } from "../../core/plan/names";
import type { WorkloadContext, WorkloadType } from "../../core/plugins/workload";
import { grantIn, listedNamespaces } from "../../operators/nifikop";
import { planIngress } from "../ingress";
import { resetSyncedLabel, removeObstacles } from "./after-apply";
import { checkNames, checkPatches, checkSettings } from "./checks";
import { planCluster, webEndpoint } from "./cluster";
import { planFlows } from "./flows";
import { STAGE } from "./objects";
import { nifiSchema, type NifiSpec, type NifiWorkload } from "./schema";
import { planUsers } from "./users";

export const nifi: WorkloadType<NifiSpec> & { schema: typeof nifiSchema } = {
  name: "nifi",
  component: "Nifi",
  schema: nifiSchema,
  hooks: { afterApply: { "nifi/remove-obstacles": removeObstacles, "nifi/reset-synced-label": resetSyncedLabel } },
  holdsData: () => true,

  plan(workload, context) {
    const { spec } = workload;
    checkNames(workload, context);
    checkSettings(spec, context);
    checkPatches(spec, context);
    requireOperator(workload, context);

    const { protocol, service, host, port } = webEndpoint(workload);
    const backend = {
      service,
      port,
      protocol: "HTTPS",
      healthCheckPath: "/nifi/",
      sticky: true,
      stage: STAGE.ingress,
    } as const;
    const outside = spec.ingress && planIngress(spec.ingress, backend, workload, context);
    if (outside?.tls === false) {
      const fix = "set `tls: true` if the controller has a certificate of its own, or give `tls` an issuer";
      context.warn(context.at("ingress"), `names no certificate, and browsers sign in to NiFi only over HTTPS; ${fix}`);
    }
    planCluster(workload, context);
    planUsers(workload, context);
    planFlows(workload, context);

    const count = (number: number, noun: string): string => `${number} ${noun}${number === 1 ? "" : "s"}`;
    return {
      summary: `NiFi ${spec.version}, ${count(spec.nodes, "node")}, ${count(Object.keys(spec.flows).length, "flow")}`,
      address: `${protocol}://${outside?.host ?? `${host}:${port}`}/nifi`,
    };
  },
};

/**
 * Requires NiFiKop. If someone else installed it, checks that it watches this namespace, as it silently ignores others.
 */
function requireOperator({ namespace, spec }: NifiWorkload, context: WorkloadContext): void {
  const operator = context.operator("nifikop");
  if (operator.install !== false) return;
  context.checks.expect({
    type: "present",
    object: grantIn(namespace),
    path: context.at("namespace"),
    fix: `NiFiKop does not watch ${namespace}, so add it to \`operators.nifikop.watchNamespaces\` in the stack that installs it`,
    // Only warn if the user lists the namespace: an install without the chart may grant its rights in another way.
    soft: listedNamespaces(operator).includes(namespace),
  });
  if (spec.tls === false) return;
  context.checks.expect({
    type: "present",
    object: crdRef("certificates.cert-manager.io"),
    path: context.at("tls"),
    fix: "have cert-manager installed beside NiFiKop first",
    soft: false,
  });
}
