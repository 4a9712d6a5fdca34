// Plans the SSH key and the known_hosts file that a terraform-operator run mounts.
import { valueAt, type Deferred, type ObjectKey, type Value, type ValueMap } from "../../core/config/values";
import { coreRef, objectId } from "../../core/plan/names";
import { configMapObject, secretObject } from "../../core/plan/objects";
import type { WorkloadContext } from "../../core/plugins/workload";
import { keyFile, knownHostsFile } from "../../operators/flux/ssh";
import { KNOWN_HOSTS } from "../../operators/terraform-operator";
import type { Prepared } from "./engine";
import type { Run } from "./run";

export function planSsh({ run, module }: Prepared, operatorNamespace: string, context: WorkloadContext): Value {
  const key = module.sshKey && sshKeyOf(run, module.sshKey, context);
  if (!key) return undefined;
  if (run.namespace === operatorNamespace) {
    context.error(
      context.at("namespace"),
      "is the operator's own, where its chart keeps outdated SSH host keys; choose another",
    );
  }
  const hosts = (earlier?: Value): ValueMap => ({
    known_hosts: knownHostsFile(earlier as string | undefined, module.knownHosts),
  });
  context.objects.share(configMapObject({ name: KNOWN_HOSTS, namespace: run.namespace }, hosts()), {}, (earlier) => ({
    data: hosts(valueAt(earlier, ["data", "known_hosts"])),
  }));
  // A change to the host keys starts the run again, in case it failed on a wrong one.
  if (module.knownHosts) context.refs.read.add(objectId(coreRef("ConfigMap", run.namespace, KNOWN_HOSTS)));
  return {
    valueFrom: { secret: { secretName: key.name, defaultMode: 0o600, items: [{ key: key.key, path: "id_rsa" }] } },
  };
}

function sshKeyOf(
  { name, namespace }: Run,
  key: Deferred,
  context: WorkloadContext,
): Pick<ObjectKey, "name" | "key"> | undefined {
  const isOurs = key.source.type === "secret" && context.stack.secrets.get(key.source.name)?.data;
  if (!isOurs) return context.refs.keyOf(key);
  context.refs.read.add(context.add(secretObject({ name: `${name}-ssh`, namespace }, { identity: keyFile(key) })));
  return { name: `${name}-ssh`, key: "identity" };
}
