import { type AddressInfo, createServer, type Server } from "node:net";
import type { Ports } from "./record";

export const LOOPBACK = "127.0.0.1";
export const SERVICE_RANGE = "10.96.0.0/16";
export const POD_RANGE = "10.244.0.0/24";
/** The node's bridge. It exists only in the node's own network. */
export const NODE_ADDRESS = "10.244.0.1";

/** Keeps the earlier ports where they are free, so that a restart changes no address. */
export async function freePorts(earlier?: Ports): Promise<Ports> {
  // All are held at once, or the system could hand out one twice.
  const held: Server[] = [];
  const reserve = async (wanted: number = 0): Promise<number> => {
    const server = await listen(wanted).catch(() => listen(0));
    held.push(server);
    return (server.address() as AddressInfo).port;
  };
  try {
    return {
      apiServer: await reserve(earlier?.apiServer),
      etcd: await reserve(earlier?.etcd),
      etcdPeer: await reserve(earlier?.etcdPeer),
    };
  } finally {
    await Promise.all(held.map((server) => new Promise((closed) => server.close(closed))));
  }
}

export function listen(port: number): Promise<Server> {
  return new Promise((resolve, reject) => {
    const server = createServer((socket) => socket.destroy());
    server.once("error", reject).listen(port, LOOPBACK, () => resolve(server));
  });
}
