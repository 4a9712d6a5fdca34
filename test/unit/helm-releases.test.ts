import assert from "node:assert/strict";
import { parseAllDocuments, stringify } from "yaml";
import { secretInput } from "../../components/core/config/values";
import { compareValues } from "../../components/core/plan/charts";
import { ApiError } from "../../components/kube/api";
import { decodeRecord, encodeRecord } from "../../components/kube/helm-record";
import { keepShared } from "../../components/kube/keep-shared";
import { redactor } from "../../components/kube/readiness/redact";
import { changesBetween, revealingRefusals } from "../../components/kube/release-changes";
import { definitionOf } from "../support/chart";
import { assertNotIn } from "../support/stack";

const SECRET = 'pass "word" <1> \\';
const object = (kind: string, name: string, rest = {}) => ({ apiVersion: "v1", kind, metadata: { name }, ...rest });

describe("the values of a release that is adopted", () => {
  const compared = (live, values, rest = {}) => compareValues(live, { values, crdValues: {}, ...rest });

  it("are lost where the config is silent, and changed where it speaks", () => {
    const live = { same: [1], list: [1], db: { user: "a", password: "b", empty: {} } };
    assert.deepEqual(compared(live, { same: [1], list: [2], db: { password: secretInput("c") } }), {
      lost: ["db.user"],
      changed: ["db.password", "list"],
    });
  });

  it("are dropped on purpose by a null, also above them", () => {
    assert.deepEqual(compared({ a: 1, b: { c: 2 } }, { a: null, b: null }), { lost: [], changed: [] });
  });

  it("are lost where only Slipway's own choice overwrites them, but for the switch of the CRDs", () => {
    const release = { presets: ["image", "installCRDs"], crdValues: { installCRDs: true } };
    const { lost } = compared({ image: "theirs", installCRDs: true }, { image: "ours", installCRDs: false }, release);
    assert.deepEqual(lost, ["image"]);
  });
});

describe("marking a release's CRDs and namespaces as kept", () => {
  /** The objects in the record afterwards, with an account that has no rights outside the namespace. */
  async function kept(...documents: string[]) {
    let release = encodeRecord({ manifest: documents.map((text) => `---\n# Source: a\n${text}\n`).join("") });
    const api = {
      list: async () => [{ name: "v1", labels: { owner: "helm", name: "app", version: "1", status: "deployed" } }],
      get: async () => ({ data: { release } }),
      patch: async ({ kind }, _, { data }) => {
        if (kind !== "Secret") throw new ApiError("forbidden", 403);
        release = data.release;
      },
    };
    await keepShared(api, { namespace: "shop", name: "app" });
    return parseAllDocuments(decodeRecord(release).manifest).map((document) => document.toJS());
  }
  const marked = (one, annotations = {}) => ({
    ...one,
    metadata: { ...one.metadata, annotations: { ...annotations, "helm.sh/resource-policy": "keep" } },
  });

  it("finds them in block style, in JSON and in a List, and changes nothing else", async () => {
    const [crd, space, map] = [definitionOf("Apple"), object("Namespace", "a"), object("ConfigMap", "b")];
    const list = stringify({ apiVersion: "v1", kind: "List", items: [space, map] });
    assert.deepEqual(await kept(stringify(crd), JSON.stringify(crd), list, stringify(map)), [
      marked(crd),
      marked(crd),
      marked(space),
      map,
      map,
    ]);
  });

  it("keeps their other annotations, and an anchor that is used elsewhere", async () => {
    const text =
      "apiVersion: v1\nkind: Namespace\nmetadata:\n  name: &name a\n  annotations: { b: c }\nspec:\n  d: *name";
    assert.deepEqual(await kept(text), [marked(object("Namespace", "a", { spec: { d: "a" } }), { b: "c" })]);
  });
});

describe("the dry run before Helm", () => {
  function refusalsFor(message: string) {
    const api = {
      kind: async () => ({ namespaced: true }),
      patch: () => Promise.reject(new ApiError(message, 422)),
    };
    const changes = [{ object: object("ConfigMap", "a") }];
    return revealingRefusals(api, { changes, hooks: [], namespace: "shop" }, [SECRET]);
  }

  it("sends only what has changed, and removes what has gone", () => {
    const [same, was, now] = [object("Secret", "a"), { data: { a: "1", b: "2" } }, { data: { a: "1", c: "3" } }];
    const placed = { ...same, metadata: { name: "a", namespace: "shop" } };
    const changes = changesBetween(
      [same, object("ConfigMap", "a", was)],
      [placed, object("ConfigMap", "a", now)],
      "shop",
    );
    assert.deepEqual(
      changes.map(({ patch }) => patch),
      [{ data: { b: null, c: "3" } }],
    );
  });

  it("leaves out an object that the API server quotes whole", async () => {
    assert.deepEqual(await refusalsFor('spec: Invalid value: {"env":[{"value":"an old one"}]}: field is immutable'), [
      "ConfigMap shop/a: spec: Invalid value: [not shown]: field is immutable",
    ]);
  });

  it("leaves a refusal without a secret to Helm, as a hook may clear the way", async () => {
    assert.deepEqual(await refusalsFor("spec.selector: field is immutable"), []);
  });
});

describe("the forms of a secret", () => {
  const forms = [
    SECRET,
    JSON.stringify(JSON.stringify(SECRET).replace("<", "\\u003c").replace(">", "\\u003e")),
    ...["", "a", "ab"].map((before) => btoa(`${before}${SECRET}after`)),
  ];

  it("are each found by the tests' search, and no longer once they are hidden", () => {
    for (const form of forms) {
      assert.throws(() => assertNotIn(form, [SECRET]), /a secret shows/, form);
      assertNotIn(redactor([SECRET])(form), [SECRET]);
    }
  });
});
