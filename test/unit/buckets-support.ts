// What both clouds would answer under Pulumi's mocks, for the tests of buckets and secret stores.
import assert from "node:assert/strict";
import { Platform } from "../../components";
import { underMocks } from "../support/mocks";

export const HEX = "0123456789abcdef";
export const S3 = { type: "s3" };
export const GCS = { type: "gcs", location: "EU" };
export const EKS = { type: "eks", name: "data", create: false };
export const GKE = { type: "gke", name: "data", location: "europe-west1", create: false };
export const AWS_KEY = "arn:aws:kms:eu-central-1:111122223333:key/0000-1111";
export const GCP_KEY = "projects/acme-test/locations/europe/keyRings/ring/cryptoKeys/state";

const ANSWERS = {
  getPartition: { partition: "aws" },
  getRegion: { region: "eu-central-1" },
  getCallerIdentity: { accountId: "111122223333" },
  getOpenIdConnectProvider: { arn: "provider-arn" },
  getProject: { projectId: "acme-test", number: "42" },
  getProjectServiceAccount: { member: "serviceAccount:storage@example.com" },
  getCluster: {
    endpoint: "api.example.com",
    certificateAuthorities: [{ data: "Q0E=" }],
    identities: [{ oidcs: [{ issuer: "https://oidc.example.com" }] }],
    vpcConfig: { vpcId: "vpc-1" },
    masterAuths: [{ clusterCaCertificate: "Q0E=" }],
    workloadIdentityConfigs: [{ workloadPool: "acme-test.svc.id.goog" }],
  },
};

function state({ type, name, inputs }) {
  if (type.endsWith(":RandomId")) return { hex: HEX };
  if (type === "aws:s3/bucket:Bucket") return { arn: `arn:aws:s3:::${inputs.bucket}`, region: "eu-central-1" };
  if (type.endsWith(":Account")) return { name: `${name}-name`, email: "runner@example.com" };
  return type.startsWith("aws:") ? { arn: `${name}-arn`, name: `${name}-name` } : {};
}

/** The registrations, with the inputs of each look-up in `calls`. */
export async function inCloud(program, answers = {}) {
  const calls = {};
  const call = ({ token, inputs }) => {
    const name = token.split(":").at(-1);
    calls[name] = inputs;
    return answers[name] ?? ANSWERS[name];
  };
  return Object.assign(await underMocks(program, { state, call }), { calls });
}

export async function deployed(config, answers?) {
  let platform;
  const resources = await inCloud(() => (platform = new Platform("p", config)), answers);
  return Object.assign(resources, { platform });
}

/** The one resource of this class, from one of these packages. */
export function only(resources, type: string, packages = "aws|gcp|kubernetes") {
  const found = [...resources].filter((one) => new RegExp(`^(${packages}):.*:${type}$`).test(one.type));
  assert.equal(found.length, 1, `there are ${found.length} of ${type}`);
  return found[0];
}
