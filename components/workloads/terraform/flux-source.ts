// The Flux source that a tofu-controller run fetches its module from.
import { seconds } from "../../core/config/fields";
import { replaceDeferred, sourceKey, stableJson, type ValueMap } from "../../core/config/values";
import { coreRef, objectId, shortHash } from "../../core/plan/names";
import { manifestOf, secretObject, withMetadata } from "../../core/plan/objects";
import type { Manifest } from "../../core/plan/types";
import type { WorkloadContext } from "../../core/plugins/workload";
import { REQUESTED_AT, SOURCE_API } from "../../operators/flux/readiness";
import { keyFile, knownHostsFile } from "../../operators/flux/ssh";
import type { Module } from "./module";
import { refuse, type Run } from "./run";
import { usesSsh } from "./ssh";

export interface FluxSource {
  sourceRef?: { kind: string; name: string; namespace?: string };
  path?: string;
  /** The name of the Secret with the keys `identity` and `known_hosts`. */
  sshSecret?: string;
}

export function planSource(run: Run, module: Module, interval: string, context: WorkloadContext): FluxSource {
  const { name, namespace, spec } = run;
  const { source, credentials, sshKey } = module;
  if (source.type !== "git" && source.type !== "oci" && source.type !== "flux") {
    const what = source.type === "registry" ? "a registry module" : "an archive";
    refuse(run, context, module.path, `cannot run ${what}`, "call it from a module in Git or OCI");
    return {};
  }
  if (spec.module.checkout && source.type !== "git")
    context.error(context.at("module", "checkout"), "is for a Git source only; remove it");
  else if (spec.module.checkout && source.folder === "")
    context.error(context.at("module", "checkout"), "would leave out a module at the top of its repository; remove it");
  if (credentials && (source.type === "flux" || usesSsh(module))) {
    context.error(credentials.path, "is for an HTTPS Git or an OCI source only; remove it");
  }

  const sshSecret = sshKey && `${name}-ssh`;
  if (sshSecret) {
    const identity = keyFile(sshKey);
    context.add(
      secretObject({ name: sshSecret, namespace }, { identity, known_hosts: knownHostsFile(module.knownHosts) }),
    );
  }
  const common = { sshSecret, path: source.folder === "" ? undefined : source.folder.replace(/^(\.?\/)?/, "./") };

  if (source.type === "flux") {
    const object = { apiVersion: SOURCE_API, namespace, ...source.ref };
    context.checks.expect({
      type: "present",
      object,
      path: module.path,
      fix: "create it first, or give `module.source`",
      soft: false,
    });
    return { ...common, sourceRef: source.ref };
  }

  const keys = source.type === "git" ? ["username", "password"] : [".dockerconfigjson"];
  const secret = usesSsh(module)
    ? sshSecret
    : credentials && context.refs.secret(credentials.secret, credentials.path, keys).name;
  const fetch: ValueMap = { url: source.url, interval, secretRef: secret ? { name: secret } : undefined };
  if (source.type === "oci") fetch.ref = source.ref;
  else if (source.ref === undefined) {
    context.error(module.path, "has no ref, and Flux would take the branch master; add one, as in ?ref=main");
  } else if (source.ref.kind === "short commit") {
    context.error(
      module.path,
      "has a short commit id, which Flux cannot fetch; give all 40 characters, or ?ref=refs/tags/NAME",
    );
  } else {
    fetch.ref = { [source.ref.kind]: source.ref.value };
    fetch.sparseCheckout = spec.module.checkout && [source.folder, ...spec.module.checkout];
  }
  // Setting `ignore` replaces Flux's default list, which would drop the .zip and .tar.gz files that modules deploy.
  fetch.ignore = ".terraform/\n";

  const kind = source.type === "git" ? "GitRepository" : "OCIRepository";
  // Flux would otherwise try new credentials only after its backoff.
  const revision = context.objects.revision(secret ? [objectId(coreRef("Secret", namespace, secret))] : []);
  const sourceNamed = (name: string): Manifest =>
    withMetadata(
      manifestOf({ apiVersion: SOURCE_API, kind, namespace, name }, { spec: fetch }),
      "annotations",
      revision && { [REQUESTED_AT]: revision },
    );

  // The run reads a source whose name includes a hash of its URL and ref. A new ref then reaches the run in the same
  // write as its new variables. If the source changed in place, the new module would be applied with the old variables.
  const content = [fetch.url, fetch.ref, fetch.sparseCheckout, spec.patches?.[kind]?.spec];
  const pinned = `${name}-${shortHash(stableJson(replaceDeferred(content, sourceKey)))}`;
  // Create the source before the variable files, so that a wrong ref changes nothing. Only its SSH key must come first.
  context.add(sourceNamed(pinned), {
    stage: sshSecret ? 0 : -1,
    ready: "condition=Ready",
    protect: false,
    timeoutSeconds: seconds(spec.timeout),
  });
  // A second source has a stable name, for other runs to use in `sourceRef`.
  context.add(sourceNamed(name), { wait: false });
  return { ...common, sourceRef: { kind, name: pinned } };
}
