// Registries, parameter contexts and the flows that use them.
import { derive, toText } from "../../core/config/derive";
import { dataKey } from "../../core/config/fields";
import { suggest } from "../../core/config/problems";
import { isSecret, own, placeholders, sortedEntries, unlessEmpty, type ValueMap } from "../../core/config/values";
import { secretObject } from "../../core/plan/objects";
import type { WorkloadContext } from "../../core/plugins/workload";
import { NIFI_GROUP } from "../../operators/nifikop/names";
import { addChild, STAGE } from "./objects";
import { isNifi1, type Flow, type FlowParameters, type NifiWorkload, type Registry } from "./schema";

/** NifiRegistryClient `v1` is served too, but its `uri` is dropped when the object is stored. */
const REGISTRY_API = `${NIFI_GROUP}/v2alpha1`;

export function planFlows(workload: NifiWorkload, context: WorkloadContext): void {
  const { spec } = workload;
  for (const [key, registry] of sortedEntries(spec.registries)) {
    const at = ["registries", key];
    if (isGit(registry) && isNifi1(spec))
      context.error(context.at(...at, "type"), "needs NiFi 2; raise `version`, or use a NiFi Registry");
    const client = { apiVersion: REGISTRY_API, kind: "NifiRegistryClient", name: nameOf(workload, key) };
    addChild({ ...client, spec: clientSpec(registry, context), stage: STAGE.sources, at }, workload, context);
  }
  for (const [key, { parameters }] of sortedEntries(spec.parameterContexts))
    planContext({ section: "parameterContexts", key, parameters }, workload, context);
  for (const [key, flow] of sortedEntries(spec.flows)) planFlow(key, flow, workload, context);
}

const nameOf = ({ name }: NifiWorkload, key: string): string => `${name}-${key}`;

const refTo = (workload: NifiWorkload, key: string): ValueMap => ({
  name: nameOf(workload, key),
  namespace: workload.namespace,
});

function isGit(registry: Registry): registry is Extract<Registry, { repository: string }> {
  return "repository" in registry;
}

function clientSpec(registry: Registry, context: WorkloadContext): ValueMap {
  if (!isGit(registry)) return { type: "registry", registryClientConfig: { uri: registry.url } };
  const { type, repository, branch, path, url } = registry;
  const slash = repository.lastIndexOf("/");
  const owner = repository.slice(0, slash);
  const common = { repositoryName: repository.slice(slash + 1), defaultBranch: branch, repositoryPath: path };
  const holder = context.refs.keyOf(registry.token);
  const token = holder && { name: holder.name, namespace: holder.namespace, data: holder.key };
  if (type === "gitlab") {
    const access = { authenticationType: "ACCESS_TOKEN", accessTokenSecretRef: token };
    return { type, gitlabConfig: { ...common, repositoryNamespace: owner, url, ...access } };
  }
  const access = { authenticationType: token ? "PERSONAL_ACCESS_TOKEN" : "NONE", personalAccessTokenSecretRef: token };
  return { type, githubConfig: { ...common, repositoryOwner: owner, apiUrl: url, ...access } };
}

function planFlow(key: string, flow: Flow, workload: NifiWorkload, context: WorkloadContext): void {
  const { registries, parameterContexts } = workload.spec;
  const at = ["flows", key];
  const refuse = (setting: string, message: string): void => context.error(context.at(...at, setting), message);
  const { parameters, parameterContext: shared, version } = flow;

  const registry = own(registries, flow.registry);
  if (!registry) {
    const fix = suggest(flow.registry, Object.keys(registries), "add it under `registries`");
    refuse("registry", `there is no registry "${flow.registry}"; ${fix}`);
  } else if (isGit(registry) && typeof version === "number") {
    refuse("version", "must be a commit, as the registry is in Git; write its id, in quotes if it has only digits");
  } else if (!isGit(registry) && typeof version === "string") {
    refuse("version", "must be a number, as a NiFi Registry counts versions; write one without quotes");
  }
  if (shared !== undefined && !own(parameterContexts, shared)) {
    const fix = suggest(shared, Object.keys(parameterContexts), "add it under `parameterContexts`");
    refuse("parameterContext", `there is no parameter context "${shared}"; ${fix}`);
  }

  const hasOwn = unlessEmpty(parameters) !== undefined;
  if (hasOwn) planContext({ section: "flows", key, parameters, inherits: shared }, workload, context);
  const contextKey = hasOwn ? key : shared;
  const spec = {
    displayName: key,
    bucketId: flow.bucketId,
    flowId: flow.flowId,
    flowVersion: version,
    registryClientRef: refTo(workload, flow.registry),
    parameterContextRef: contextKey === undefined ? undefined : refTo(workload, contextKey),
    syncMode: flow.sync,
    updateStrategy: flow.updateStrategy,
  };
  const name = nameOf(workload, key);
  // Wait for the process group's id, because `state` becomes `Ran` only if the flow had something to start.
  addChild({ kind: "NifiDataflow", name, spec, stage: STAGE.flows, at, idField: "processGroupID" }, workload, context);
}

interface ContextSource {
  section: "flows" | "parameterContexts";
  key: string;
  parameters: FlowParameters;
  inherits?: string;
}

function planContext(
  { section, key, parameters, inherits }: ContextSource,
  workload: NifiWorkload,
  context: WorkloadContext,
): void {
  const at = [section, key];
  const name = nameOf(workload, key);
  // References are bound first, because only then is it known whether a run's output is sensitive.
  const entries = sortedEntries(context.refs.bind(parameters));
  const sensitive = entries.filter(([, value]) => placeholders(value).some(isSecret));
  for (const [parameter] of sensitive.filter(([parameter]) => !dataKey.safeParse(parameter).success)) {
    const message = "is sensitive, so its name must do as a Secret's key; use letters, digits, hyphens and underscores";
    context.error(context.at(...at, "parameters", parameter), message);
  }
  // The values are copied to a new Secret, because NiFiKop turns every key of a Secret into a parameter.
  const secret = sensitive.length > 0 ? { name: `${name}-parameters`, namespace: workload.namespace } : undefined;
  if (secret) context.add(secretObject(secret, Object.fromEntries(sensitive)), { path: context.at(...at) });

  const spec = {
    parameters: entries
      .filter((entry) => !sensitive.includes(entry))
      .map(([parameter, value]) => ({ name: parameter, value: derive(value, toText) })),
    secretRefs: secret && [secret],
    inheritedParameterContexts: inherits === undefined ? undefined : [refTo(workload, inherits)],
    disableTakeOver: !workload.spec.adopt,
  };
  const stage = section === "flows" ? STAGE.flowContexts : STAGE.sources;
  addChild({ kind: "NifiParameterContext", name, spec, stage, at }, workload, context);
}
