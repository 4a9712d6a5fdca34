import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { ClusterApi } from "../../components/kube/api";
import { useServers } from "../support/loopback";

describe("reading a cluster", () => {
  it("makes only a few calls at once, and repeats one that the server sheds", async () => {
    let [open, most, calls] = [0, 0, 0];
    const server = createServer((_, response) => {
      most = Math.max(most, ++open);
      const status = ++calls === 5 ? 429 : 200;
      setTimeout(() => {
        open--;
        response.writeHead(status).end('{"gitVersion":"v1"}');
      }, 5);
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    try {
      const api = new ClusterApi(`http://127.0.0.1:${server.address().port}`, async () => {});
      const versions = await Promise.all(Array.from({ length: 100 }, () => api.version()));
      assert.deepEqual([new Set(versions), calls], [new Set(["v1"]), 101]);
      assert.ok(most <= 16, `${most} at once`);
    } finally {
      server.close();
    }
  });

  describe("a list", () => {
    const listen = useServers();
    const MAPS = { apiVersion: "v1", kind: "ConfigMap", namespace: "ns" };
    const names = Array.from({ length: 1201 }, (_, index) => `map-${index}`);

    /** Serves `names` in pages. `failure` is the status with which it refuses any page but the first. */
    async function pagingApi(queries, failure) {
      const server = createServer(({ url }, response) => {
        const { pathname, searchParams } = new URL(url, "http://127.0.0.1");
        const resources = [{ name: "configmaps", kind: "ConfigMap", namespaced: true }];
        if (pathname === "/api/v1") return response.end(JSON.stringify({ resources }));
        queries.push(searchParams.toString());
        const from = Number(searchParams.get("continue"));
        if (from > 0 && failure) return response.writeHead(failure).end('{"message":"no more"}');
        const to = from + Number(searchParams.get("limit") ?? names.length);
        const items = names.slice(from, to).map((name) => ({ metadata: { name } }));
        response.end(JSON.stringify({ metadata: { continue: to < names.length ? String(to) : "" }, items }));
      });
      return new ClusterApi(`http://127.0.0.1:${await listen(server)}`, async () => {});
    }
    const namesOf = (list) => list.map(({ name }) => name);

    it("is read in pages, each with the selector", async () => {
      const queries = [];
      const api = await pagingApi(queries);
      assert.deepEqual(namesOf(await api.list(MAPS, { labelSelector: "a" })), names);
      assert.deepEqual(queries, [
        "labelSelector=a&limit=500",
        "labelSelector=a&limit=500&continue=500",
        "labelSelector=a&limit=500&continue=1000",
      ]);
      assert.equal((await api.listWhole(MAPS)).length, names.length);
    });

    it("is read again in one answer if its pages expire", async () => {
      const queries = [];
      assert.deepEqual(namesOf(await (await pagingApi(queries, 410)).list(MAPS)), names);
      assert.deepEqual(queries, ["limit=500", "limit=500&continue=500", ""]);
    });

    it("fails if a later page does, rather than give a part", async () => {
      await assert.rejects((await pagingApi([], 500)).list(MAPS), { status: 500, message: "no more" });
    });
  });
});
