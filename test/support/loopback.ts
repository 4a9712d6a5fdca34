// Small servers on loopback for the tests of the Kubernetes client.
import { once } from "node:events";
import { createServer, request } from "node:http";
import { connect } from "node:net";

/** Call it in a `describe`. The function that it returns starts a server, which is closed after the test. */
export function useServers() {
  const stops = [];
  afterEach(() => stops.splice(0).forEach((stop) => stop()));
  return async (server): Promise<number> => {
    stops.push(() => server.close());
    server.on("connection", (socket) => stops.push(() => socket.destroy()));
    await once(server.listen(0, "127.0.0.1"), "listening");
    return server.address().port;
  };
}

/** An HTTP proxy that takes every host for this machine. `seen` gets each target, with the login if there is one. */
export function proxyServer(seen: string[]) {
  const note = ({ url, headers }) => {
    const login = headers["proxy-authorization"]?.replace("Basic ", "");
    seen.push(login ? `${url} as ${atob(login)}` : url);
  };
  return createServer((incoming, response) => {
    note(incoming);
    const { port, pathname: path } = new URL(incoming.url);
    request({ host: "127.0.0.1", port, path, agent: false }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
    ).end();
  }).on("connect", (incoming, client) => {
    note(incoming);
    client.write("HTTP/1.1 200 OK\r\n\r\n");
    tunnel(client, Number(incoming.url.split(":").at(-1)));
  });
}

export function tunnel(client, port: number) {
  const server = connect(port, "127.0.0.1").on("error", () => client.destroy());
  client.on("error", () => {}).on("close", () => server.destroy());
  client.pipe(server).pipe(client);
}

/** Call it in a `describe`. Each test starts without these variables, and may set them. */
export function useCleanVariables(...names: string[]) {
  const all = names.flatMap((name) => [name, name.toLowerCase()]);
  let saved;
  const clear = () => all.forEach((name) => delete process.env[name]);
  beforeEach(() => {
    saved = Object.fromEntries(Object.entries(process.env).filter(([name]) => all.includes(name)));
    clear();
  });
  afterEach(() => {
    clear();
    Object.assign(process.env, saved);
  });
}
