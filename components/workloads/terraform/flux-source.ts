// The Flux source that a tofu-controller run fetches its module from.
import type { ValueMap } from "../../config/values";
import { manifestOf, secretObject } from "../../plan/objects";
import type { WorkloadContext } from "../context";
import type { Module } from "./module";
import { refuse, type Run } from "./run";
import { keyFile, knownHostsFile, usesSsh } from "./ssh";

const SOURCE_API = "source.toolkit.fluxcd.io/v1";

export interface FluxSource {
  sourceRef?: { kind: string; name: string; namespace?: string };
  path?: string;
  /** Holds `identity` and `known_hosts`. */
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
    context.expect({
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
  // Any `ignore` turns off Flux's default one, which drops the archives that modules deploy.
  fetch.ignore = ".terraform/\n";

  const kind = source.type === "git" ? "GitRepository" : "OCIRepository";
  context.add(manifestOf({ apiVersion: SOURCE_API, kind, namespace, name }, { spec: fetch }));
  return { ...common, sourceRef: { kind, name } };
}
