import assert from "node:assert/strict";
import { runtime } from "@pulumi/pulumi";
import { randomProvider } from "../../../cli/sandbox/standalone/random-provider";

describe("the stand-in random plugin", () => {
  const provider = randomProvider("1.0.0");
  const urn = (type: string): string =>
    `urn:pulumi:dev::app::slipway:index:Secret$random:index/r${type}:R${type}::a::b`;
  const password = urn("andomPassword");
  const secret = (value: unknown): object => ({ [runtime.specialSigKey]: runtime.specialSecretSig, value });
  const generate = async (inputs: object): Promise<string> =>
    (await provider.create(password, inputs)).outs.result.value;
  const faultsIn = async (inputs: object): Promise<unknown> =>
    (await provider.check(password, {}, inputs)).failures?.map(({ property }) => property);

  it("makes a different, secret password each time, and keeps it out of the id", async () => {
    const { id, outs } = await provider.create(password, { length: 32 });
    assert.ok(runtime.isRpcSecret(outs.result));
    assert.equal(id, "none");
    assert.notEqual(outs.result.value, await generate({ length: 32 }));
  });

  it("uses only the characters asked for", async () => {
    assert.match(await generate({ length: 200, special: false }), /^[A-Za-z0-9]{200}$/);
    assert.match(await generate({ length: 200, upper: false, lower: false, overrideSpecial: "_" }), /^[0-9_]{200}$/);
    assert.match(await generate({ length: secret(200), numeric: false, special: false }), /^[A-Za-z]{200}$/);
  });

  it("meets every minimum", async () => {
    const text = await generate({ length: 10, minUpper: 1, minLower: 2, minNumeric: 3, minSpecial: 4 });
    const counts = [/[A-Z]/g, /[a-z]/g, /\d/g, /[^A-Za-z\d]/g].map((pattern) => text.match(pattern)?.length);
    assert.deepEqual(counts, [1, 2, 3, 4]);
  });

  it("refuses what cannot be met, but not what a preview does not know yet", async () => {
    assert.deepEqual(await faultsIn({ length: 0 }), ["length"]);
    assert.deepEqual(await faultsIn({ length: 3, minUpper: 2, minLower: 2 }), ["length"]);
    const nothing = { upper: false, lower: false, numeric: false, special: false };
    assert.deepEqual(await faultsIn({ length: 3, ...nothing }), ["special"]);
    assert.deepEqual(await faultsIn({ length: runtime.unknownValue }), []);
  });

  it("replaces on a changed input, and not on a default spelled out", async () => {
    const { outs } = await provider.create(password, { length: 8, keepers: { round: "1" } });
    const replaced = async (news: object): Promise<unknown> =>
      (await provider.diff("none", password, outs, news)).replaces;
    assert.deepEqual(await replaced({ length: 8, special: true, keepers: { round: secret("1") } }), []);
    assert.deepEqual(await replaced({ length: 9, keepers: { round: "2" } }), ["length", "keepers"]);
    assert.deepEqual(await replaced({ length: 8 }), ["keepers"]);
  });

  it("makes strings and ids as the official plugin shapes them", async () => {
    const text = await provider.create(urn("andomString"), { length: 6 });
    assert.deepEqual([text.id.length, text.outs.result], [6, text.id]);

    const { id, outs } = await provider.create(urn("andomId"), { byteLength: 4, prefix: "p-" });
    const bytes = Buffer.from(id, "base64url");
    assert.deepEqual([outs.hex, outs.dec], [`p-${bytes.toString("hex")}`, `p-${bytes.readUInt32BE()}`]);
  });

  it("names a type that it lacks", async () => {
    await assert.rejects(provider.check(urn("andomPet"), {}, {}), /stand-in.*not random:index\/randomPet/);
  });
});
