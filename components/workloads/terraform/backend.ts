// Builds the backend in which a run keeps its Terraform state.
import { derive } from "../../core/config/derive";
import { defineFunction } from "../../core/config/functions";
import { isPlain, stableJson, type Deferred, type Json, type ValueMap } from "../../core/config/values";
import type { WorkloadContext } from "../../core/plugins/workload";
import { hclBlock } from "./hcl";
import { readHcl, type Run } from "./run";
import type { RunSpec, S3Backend } from "./schema";
import { resolveBackend, type StateBucket } from "./state-bucket";

export interface Backend {
  /** The `backend` block. Without one, both engines keep the state in a Secret. */
  hcl?: string | Deferred;
  /** Identifies where the state is, as far as that is known before deployment. */
  place: string;
  /** The state's bucket, if it is one of the stack's `buckets`. */
  bucket?: StateBucket;
  /** The environment variables that the runner needs for this backend. */
  env?: Record<string, string>;
}

// AWS's SDK adds checksums that S3-compatible stores refuse, even with `skip_s3_checksum`.
const COMPATIBLE_ENV = {
  AWS_REQUEST_CHECKSUM_CALCULATION: "when_required",
  AWS_RESPONSE_CHECKSUM_VALIDATION: "when_required",
};

export function backendOf(run: Run, context: WorkloadContext): Backend {
  const { name, namespace, spec } = run;
  const { workspace = "default" } = spec;
  const at = context.at("backend");
  const resolved = resolveBackend(spec.backend ?? { type: "kubernetes" }, context);
  if (!resolved) return { place: "invalid" };
  const { backend, bucket: ours } = resolved;
  // A bucket's random name is not known yet, so its key under `buckets` identifies it.
  const known = ours && { bucket: ours.spec.name ?? `buckets.${ours.key}` };
  const result = (hcl: Backend["hcl"], where: ValueMap): Backend => {
    if (!isPlain(where)) return { hcl, place: `${backend.type} ${workspace}` };
    const place = stableJson({ ...where, type: backend.type, workspace: hcl === undefined ? undefined : workspace });
    context.checks.claim(
      `state ${place}`,
      at,
      (other) =>
        `shares its state with ${other}, so each would destroy the other's resources; give it its own key, prefix or workspace`,
    );
    return { hcl, place };
  };

  switch (backend.type) {
    case "kubernetes":
      checkSecretState(run, context);
      return result(undefined, { namespace, secret: `${workspace}-${name}` });
    case "local":
      context.warn(at, "`local` state is lost after each run; use it only for a trial");
      return result(hclBlock('backend "local"', {}), { namespace, name });
    case "gcs": {
      const settings = { bucket: backend.bucket, prefix: backend.prefix ?? `${namespace}/${name}` };
      return { ...result(block("gcs", settings), { ...settings, ...known }), bucket: ours };
    }
    case "s3": {
      const { bucket, endpoint, key = `${namespace}/${name}/terraform.tfstate` } = backend;
      // With `encrypt` but no `kms_key_id`, each write would use S3's own keys instead of the bucket's KMS key.
      const hcl = block("s3", { bucket, key, ...s3Settings(backend, spec, context), kms_key_id: ours?.spec.kmsKey });
      const env = endpoint === undefined ? undefined : COMPATIBLE_ENV;
      return { ...result(hcl, { bucket, key, endpoint, ...known }), bucket: ours, env };
    }
    default:
      checkRaw(backend.hcl, context);
      // Some backends take the state's location from the environment. A block without one is assumed not to be shared.
      return result(backend.hcl, {
        hcl: backend.hcl.replace(/\s+/g, " ").trim(),
        run: /\b(key|prefix|path|secret_suffix)\s*=/.test(backend.hcl) ? "" : `${namespace}/${name}`,
      });
  }
}

const backendBlock = defineFunction("terraform/backend", ([type, settings]: [string, Record<string, Json>]) =>
  hclBlock(`backend "${type}"`, settings),
);

function block(type: string, settings: ValueMap): string | Deferred {
  const given = Object.fromEntries(Object.entries(settings).filter(([, value]) => value !== undefined));
  return derive([type, given], backendBlock);
}

function s3Settings(
  { region, endpoint, lockTable }: S3Backend,
  { terraformVersion }: RunSpec,
  context: WorkloadContext,
): ValueMap {
  // No `terraformVersion` means tofu-controller, whose OpenTofu supports all of these settings.
  const since = (version: string): boolean =>
    terraformVersion === undefined || terraformVersion.localeCompare(version, "en", { numeric: true }) >= 0;
  if (!lockTable && !since("1.10.0")) {
    context.warn(
      context.at("backend"),
      "is not locked, as lock files need Terraform 1.10; raise `terraformVersion`, or set `lockTable`",
    );
  }
  const common = { region, dynamodb_table: lockTable, use_lockfile: !lockTable && since("1.10.0") ? true : undefined };
  if (endpoint === undefined) return { ...common, encrypt: true };

  // S3-compatible stores have no STS, use their own regions, and may refuse AWS's encryption and checksum headers.
  const compatible = {
    ...common,
    skip_credentials_validation: true,
    skip_region_validation: true,
    skip_metadata_api_check: true,
  };
  return since("1.6.3")
    ? {
        ...compatible,
        endpoints: { s3: endpoint },
        use_path_style: true,
        skip_requesting_account_id: true,
        skip_s3_checksum: true,
      }
    : { ...compatible, endpoint, force_path_style: true };
}

function checkSecretState({ name, path, spec }: Run, context: WorkloadContext): void {
  if (!spec.backend) {
    context.warn(
      path,
      "keeps its state in a Secret, which is lost with the namespace or cluster; set a `backend`, or accept this with `backend.type: kubernetes`",
    );
  }
  // The workspace becomes part of the state Secret's name, and one of its labels.
  if (spec.workspace !== undefined && !/^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/.test(spec.workspace)) {
    context.error(
      context.at("workspace"),
      "cannot be part of the state Secret's name; use lower-case letters, digits and hyphens",
    );
  }
  if (spec.engine === "terraform-operator" && /-\d+$/.test(name)) {
    context.error(
      path,
      "ends in a hyphen and digits, which Terraform refuses for state in a Secret; rename it, or set a `backend`",
    );
  }
}

function checkRaw(hcl: string, context: WorkloadContext): void {
  const at = context.at("backend", "hcl");
  const items = readHcl(hcl, at, context);
  if (!items) return;
  const type = items.length === 1 && items[0]?.name === "backend" ? items[0].block?.labels[0] : undefined;
  if (type === undefined) {
    context.error(
      at,
      'must be one `backend "NAME" { … }` block; leave out `terraform { }`, and write `cloud` as `backend "remote"`',
    );
  } else if (type === "local") {
    context.error(
      at,
      "would lose its state with the runner's pod; use another backend or, for a trial, `backend.type: local`",
    );
  }
}
