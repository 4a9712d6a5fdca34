import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { ClusterApi } from "../../components/kube/api";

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
});
