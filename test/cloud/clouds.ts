// Which account the cloud test may use, and how that cloud's own command-line tool sees what the test made.
import assert from "node:assert/strict";
import { parseArgs } from "node:util";

export const USAGE = `This test creates a bucket and a secret in a real cloud account, checks them and destroys them.
It uses no account that you have not named. Run one of:

  npm run test:cloud -- --aws-account 111122223333 --region eu-central-1
  npm run test:cloud -- --gcp-project my-project --region europe-west1

It needs \`pulumi\` and \`aws\` or \`gcloud\` on the PATH, logged in.`;

export class UsageError extends Error {}

export function cloudOf(args: string[]) {
  const text = { type: "string" } as const;
  let values;
  try {
    ({ values } = parseArgs({ args, options: { "aws-account": text, "gcp-project": text, region: text } }));
  } catch (error) {
    throw new UsageError(error.message);
  }
  const { "aws-account": account, "gcp-project": project, region } = values;
  if (!account === !project) throw new UsageError("give either --aws-account or --gcp-project");
  if (account && !/^\d{12}$/.test(account)) throw new UsageError("--aws-account is an account's id, of 12 digits");
  if (!region) throw new UsageError("give --region");
  return account ? aws(account, region) : gcp(project, region);
}

const aws = (account, region) => ({
  name: "aws",
  tool: "aws",
  // The provider stops if the credentials are another account's.
  config: { "aws:region": region, "aws:allowedAccountIds": [account] },
  vars: {},
  check(run, bucket, secret) {
    const ask = (...args) => JSON.parse(run("aws", [...args, "--region", region, "--output", "json"]));
    const get = (what) => ask("s3api", `get-${what}`, "--bucket", bucket);
    assert.equal(get("bucket-versioning").Status, "Enabled");
    const blocks = get("public-access-block").PublicAccessBlockConfiguration;
    assert.deepEqual(Object.values(blocks), [true, true, true, true]);
    const [rule] = get("bucket-encryption").ServerSideEncryptionConfiguration.Rules;
    assert.equal(rule.ApplyServerSideEncryptionByDefault.SSEAlgorithm, "AES256");
    assert.match(get("bucket-policy").Policy, /aws:SecureTransport/);
    return ask("secretsmanager", "get-secret-value", "--secret-id", secret).SecretString;
  },
});

const gcp = (project, region) => ({
  name: "gcp",
  tool: "gcloud",
  config: { "gcp:project": project },
  vars: { region },
  check(run, bucket, secret) {
    const ask = (...args) => run("gcloud", [...args, "--project", project]);
    const found = JSON.parse(ask("storage", "buckets", "describe", `gs://${bucket}`, "--raw", "--format=json"));
    assert.equal(found.versioning.enabled, true);
    assert.equal(found.iamConfiguration.publicAccessPrevention, "enforced");
    assert.equal(found.iamConfiguration.uniformBucketLevelAccess.enabled, true);
    return ask("secrets", "versions", "access", "latest", "--secret", secret);
  },
});
