// Runs in a node's network, and does the two things for which no packaged program is at hand.
// Usage: node-agent.js PORT NODE_ADDRESS ID VOLUMES. Its parent sends it a socket that listens on the machine.
import { chmod, watch } from "node:fs";
import { connect, createServer, type Socket } from "node:net";
import { pipeline } from "node:stream";

const [port, nodeAddress, id, volumes = ""] = process.argv.slice(2);
const SOCKET = { allowHalfOpen: true, noDelay: true };

process.chdir(volumes);
process.setgroups?.([]);
process.setgid?.(Number(id));
process.setuid?.(Number(id));

// The API server listens on the node's loopback. This lets the user's shell and the pods reach it, and nothing else.
function relay(client: Socket): void {
  const server = connect({ port: Number(port), host: "127.0.0.1", ...SOCKET });
  pipeline(client, server, client, (error) => error && server.destroy());
}
process.once("message", (_, listener) => createServer(SOCKET, relay).listen(listener, () => process.disconnect()));
createServer(SOCKET, relay).listen(Number(port), nodeAddress);

// The provisioner makes a volume for root alone, and `fsGroup` does not apply to a host path.
const opened = new Set<string>();
watch(".", (event, name) => {
  if (event !== "rename" || !name || opened.has(name)) return;
  opened.add(name);
  chmod(name, 0o777, () => undefined);
});
