import assert from "node:assert/strict";
import * as pulumi from "@pulumi/pulumi";
import fc from "fast-check";
import { render } from "../../cli/render";
import { ConfigError } from "../../components";
import { evaluate } from "../../components/core/config/derive";
import { replaceDeferred } from "../../components/core/config/values";
import { isSecretValue, revealed, valueOf } from "../support/mocks";
import { assertRefused, CLUSTER, errorsOf, planOf, precedes, stepOf, warningsOf } from "../support/plan";
import { AWS_KEY, deployed, only } from "./buckets-support";
import { decoded, tofu } from "./terraform/support";

const AWS = { type: "aws-secrets-manager" };
const GCP = { type: "gcp-secret-manager" };
const ARN = "arn:aws:secretsmanager:us-west-2:111122223333:secret:prod/db-AbCdEf";
const STORED = '{"user": "marker-user", "pass word": "marker-pass", "other": "marker-other"}';
const answers = { getSecretVersion: { secretString: STORED }, getSecretVersionAccess: { secretData: STORED } };

const reading = (from, rest = {}) => ({ cluster: CLUSTER, secrets: { db: { from, namespaces: ["shop"] } }, ...rest });
const refusedFrom = (from, expected) => assertRefused(reading(from), expected);

/** The secret's values, as deployment makes them from this stored text. */
function valuesFrom(stored, selection) {
  const { secretValues } = planOf(reading({ ...AWS, id: "db", ...selection })).units.find(({ key }) => key === "db");
  const entries = Object.entries(secretValues).map(([key, { value }]) => [key, value]);
  return replaceDeferred(Object.fromEntries(entries), ({ source }) => evaluate(source, { ...source.from, stored }));
}

describe("A secret from a cloud's store", () => {
  for (const store of [AWS, GCP]) {
    it(`puts the chosen keys from ${store.type} in a Secret, and marks them secret, which the SDK does not`, async () => {
      const from = { ...store, id: "db", keys: { username: "user", password: "pass word" } };
      const workloads = { run: tofu({ variables: { url: "db://${secrets.db.password}" } }) };
      const resources = await deployed(reading(from, { workloads, outputs: { a: "${secrets.db.username}" } }), answers);

      const { data } = revealed(resources.named("Secret/shop/db").inputs);
      assert.deepEqual(Object.keys(data).sort(), ["password", "username"]);
      assert.deepEqual([decoded(data.username), decoded(data.password)], ["marker-user", "marker-pass"]);
      const copied = revealed(resources.named("Secret/infra/run-inputs").inputs).data["variables.json"];
      assert.equal(decoded(copied), '{"url":"db://marker-pass"}');
      const open = JSON.stringify([...resources], (_, value) => (isSecretValue(value) ? undefined : value));
      assert.doesNotMatch(open, new RegExp(`marker|${data.password}|${data.username}|${copied}`));
      assert.equal(await valueOf(resources.platform.outputs.a), "marker-user");
      assert.ok(await pulumi.isSecret(resources.platform.outputs.a));
    });
  }

  it("is read in its ARN's region, or from its id's project, at the version asked for", async () => {
    const asked = async (from) => Object.values((await deployed(reading({ ...from, asKey: "a" }), answers)).calls)[0];
    assert.deepEqual(await asked({ ...AWS, id: "prod/db" }), { secretId: "prod/db" });
    for (const id of [ARN, pulumi.output(ARN)]) {
      const expected = { secretId: ARN, region: "us-west-2", versionStage: "AWSPREVIOUS" };
      assert.deepEqual(await asked({ ...AWS, id, stage: "AWSPREVIOUS" }), expected);
    }
    assert.deepEqual(await asked({ ...GCP, id: "db" }), { secret: "db" });
    const expected = { secret: "db", project: "acme-prod", version: "3" };
    assert.deepEqual(await asked({ ...GCP, id: "projects/acme-prod/secrets/db", version: 3 }), expected);
  });

  it("gives numbers, booleans and objects as JSON, and with `asKey` the whole text", () => {
    const stored = '{"port": 5432, "tls": false, "more": {"a": [1]}, "empty": ""}';
    const expected = { port: "5432", tls: "false", more: '{"a":[1]}', empty: "" };
    assert.deepEqual(valuesFrom(stored, { keys: Object.keys(expected) }), expected);
    assert.deepEqual(valuesFrom("not JSON\n", { asKey: "token" }), { token: "not JSON\n" });
  });

  it("refuses a missing key, a binary secret and a number that would be rounded", () => {
    const errorFor = (stored, key = "a") => errorsOf(() => valuesFrom(stored, { keys: [key] })).join();
    assert.match(errorFor('{"b": 1}'), /^secrets\.db\.from\.keys: the stored secret has no value for "a"/);
    assert.match(errorFor('{"a": null}'), /no value for "a"/);
    assert.match(errorFor("{}", "constructor"), /no value for "constructor"/);
    assert.match(errorFor('{"a": 12345678901234567890}'), /too long to read exactly/);
    for (const binary of ["", "a\uFFFD"]) assert.match(errorFor(binary), /from\.id: .*binary/);
  });

  it("never quotes what is stored, as JSON.parse would", () => {
    const around = fc.constantFrom("", "{", "}", "[", "]", '"', '{"', '":1}', ",");
    const quiet = (error) => error instanceof ConfigError && !/marker/.test(error.message);
    fc.assert(
      fc.property(around, around, (left, right) =>
        assert.throws(() => valuesFrom(`${left}marker${right}`, { keys: ["a"] }), quiet),
      ),
      { seed: 5, numRuns: 60 },
    );
  });

  it("is checked and rendered without the store", () => {
    const from = { ...AWS, id: ARN, keys: ["user"] };
    assertRefused(reading(from, { outputs: { a: "${secrets.db.usr}" } }), /no key "usr"; did you mean "user"/);
    assert.match(render(planOf(reading(from))).notes.join(), /Secret shop\/db is left out.*keys user/);
  });

  it("refuses ids and selections that could not be read", () => {
    const keys = ["a"];
    refusedFrom({ ...AWS, keys, id: ARN.replace("-AbCdEf", "") }, /from\.id: .*its whole ARN/);
    refusedFrom({ ...AWS, keys, id: ARN, region: "eu-west-1" }, /from\.region: differs from the ARN's, us-west-2/);
    refusedFrom({ ...AWS, keys, id: "${outputs.db.arn}" }, /from\.id: must be known before deployment/);
    refusedFrom({ ...AWS, keys, id: "db", stage: "A", version: "0".repeat(32) }, /version: excludes `stage`/);
    refusedFrom({ ...GCP, keys, id: "projects/acme-prod/secrets/db/versions/1" }, /from\.id: .*without a version/);
    refusedFrom({ ...GCP, keys, id: "projects/acme-prod/secrets/db", project: "acme-test" }, /project: is part of/);
    refusedFrom({ ...GCP, id: "db" }, /from\.keys: is required/);
    refusedFrom({ ...GCP, keys, id: "db", asKey: "a" }, /from\.asKey: excludes `keys`/);
  });
});

describe("`publish`", () => {
  const data = { user: 'say "chef"', password: { generate: {} } };
  const publishing = (publish, rest = {}) => ({ secrets: { admin: { data, publish, ...rest } } });
  const JSON_TEXT = '{"password":"generated-p/RandomPassword/admin/password","user":"say \\"chef\\""}';

  it("writes written and generated values to Secrets Manager as secret JSON, with no cluster", async () => {
    const resources = await deployed(publishing(AWS));
    const [secret, version] = [only(resources, "Secret"), only(resources, "SecretVersion")];
    // A change to either name, or a new default here, would replace users' secrets.
    assert.deepEqual(
      [secret.name, secret.inputs],
      ["p/Secret/secret/admin", { name: "admin", recoveryWindowInDays: 30 }],
    );
    assert.ok(isSecretValue(version.inputs.secretString));
    assert.deepEqual(revealed(version.inputs), { secretId: `${secret.name}-arn`, secretString: JSON_TEXT });
    assert.equal(warningsOf(planOf(publishing(AWS))), "");
  });

  it("passes on the name, region, key and recovery window", async () => {
    const settings = { name: "prod/admin", region: "eu-central-1" };
    const resources = await deployed(publishing({ ...AWS, ...settings, kmsKey: AWS_KEY, recoveryDays: 0 }));
    assert.deepEqual(only(resources, "Secret").inputs, { ...settings, kmsKeyId: AWS_KEY, recoveryWindowInDays: 0 });
    assert.equal(only(resources, "SecretVersion").inputs.region, "eu-central-1");
  });

  it("writes to Secret Manager once its API is on, and disables an old value rather than destroy it", async () => {
    const resources = await deployed(publishing(GCP));
    const [secret, version] = [only(resources, "Secret"), only(resources, "SecretVersion")];
    assert.deepEqual(secret.inputs, { secretId: "admin", replication: { auto: {} } });
    assert.ok(resources.follows(secret, resources.named("secretmanager.googleapis.com")));
    assert.ok(isSecretValue(version.inputs.secretData));
    const expected = { secret: `${secret.name}-id`, secretData: JSON_TEXT, deletionPolicy: "DISABLE" };
    assert.deepEqual(revealed(version.inputs), expected);
  });

  it("orders locations, so that reordering them replaces nothing", async () => {
    const resources = await deployed(publishing({ ...GCP, locations: ["us-east1", "europe-west1"] }));
    const replicas = [{ location: "europe-west1" }, { location: "us-east1" }];
    assert.deepEqual(only(resources, "Secret").inputs.replication, { userManaged: { replicas } });
  });

  it("protects the stored secret but not its version, which each new value replaces", async () => {
    for (const store of [AWS, GCP]) {
      const resources = await deployed(publishing(store, { protect: true }));
      assert.ok(only(resources, "Secret").protect && !only(resources, "SecretVersion").protect, store.type);
    }
  });

  it("copies from one store to the other", async () => {
    const copy = { from: { ...AWS, id: "db", keys: ["user"] }, publish: GCP };
    const resources = await deployed({ secrets: { copy } }, answers);
    assert.equal(revealed(only(resources, "SecretVersion").inputs).secretData, '{"user":"marker-user"}');
  });

  it("waits for a token that the cluster makes", () => {
    const token = { from: { type: "service-account", name: "default" }, namespaces: ["shop"], publish: AWS };
    const plan = planOf({ secrets: { token } });
    const { id } = stepOf(plan, "aws:secretsmanager/secretVersion:SecretVersion/secret/token");
    assert.ok(precedes(plan, "Secret/shop/token", id));
  });

  it("refuses what the store would", () => {
    assertRefused(publishing({ ...AWS, name: "a b" }), /publish\.name: "a b" is not valid/);
    assertRefused(publishing({ ...GCP, name: "prod/admin" }), /publish\.name: .* is not valid/);
    assertRefused(publishing({ ...AWS, recoveryDays: 3 }), /recoveryDays: .*use 0, or 7 to 30/);
    assertRefused(publishing({ ...AWS, name: "AmazonMSK_app" }), /kmsKey: is required, as MSK/);
    assertRefused(
      publishing({ ...AWS, region: "us-west-2", kmsKey: AWS_KEY }),
      /kmsKey: is not in the secret's region/,
    );
    assertRefused(publishing(AWS, { data: { a: "ż".repeat(33_000) } }), /publish: would store more than 64 KiB/);
    assert.match(warningsOf(planOf(publishing({ ...AWS, name: "db-AbCdEf" }))), /ends as an ARN does/);
  });

  it("refuses two writers of one name, a read of what the same run writes, and unknown keys", () => {
    const { admin } = publishing(AWS).secrets;
    const other = { data, publish: { ...AWS, name: "admin" } };
    assertRefused({ secrets: { admin, other } }, /other\.publish: writes where secrets\.admin does/);
    planOf({ secrets: { admin, other: { data, publish: { ...other.publish, region: "us-west-2" } } } });
    const back = { from: { ...AWS, id: "admin", keys: ["user"] } };
    assertRefused({ secrets: { admin, back } }, /back\.from\.id: is published by secrets\.admin/);
    assertRefused(
      { secrets: { a: { from: { type: "existing" }, publish: AWS } } },
      /publish: must know the secret's keys/,
    );
  });
});
