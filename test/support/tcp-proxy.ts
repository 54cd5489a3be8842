import { connect, createServer, type Socket } from "node:net";
import { listen } from "./ports.ts";

/** A network between a client and a server on loopback, which can be made to fail. */
export class TcpProxy {
  /** The server's URL, with the proxy's port. */
  url = "";
  readonly #server = createServer({ allowHalfOpen: true }, (client) => this.#accept(client));
  readonly #port: number;
  readonly #live = new Set<Socket>();
  readonly #silenced = new Set<Socket>();
  #state: "up" | "cut" | "silent" = "up";

  private constructor(port: number) {
    this.#port = port;
  }

  static async to(serverUrl: string): Promise<TcpProxy> {
    const url = new URL(serverUrl);
    const proxy = new TcpProxy(Number(url.port));
    url.port = String(await listen(proxy.#server));
    proxy.url = url.href;
    return proxy;
  }

  /** Closes every connection, and new ones until `restore`. */
  cut(): void {
    this.#state = "cut";
    for (const socket of this.#live) socket.destroy();
  }

  /** Nothing passes any more, not even a close, on today's connections and those made before `restore`. */
  silence(): void {
    this.#state = "silent";
    for (const socket of this.#live) this.#silenced.add(socket.unpipe().resume());
    this.#live.clear();
  }

  /** New connections work again. Returns a function that closes those left half-open. */
  restore(): () => void {
    this.#state = "up";
    const halfOpen = [...this.#silenced];
    return () => {
      for (const socket of halfOpen) socket.destroy();
    };
  }

  close(): void {
    this.cut();
    this.restore()();
    this.#server.close();
  }

  #accept(client: Socket): void {
    if (this.#state === "cut") {
      client.destroy();
      return;
    }
    const server = connect({ port: this.#port, host: "127.0.0.1", allowHalfOpen: true });
    this.#forward(client, server);
    this.#forward(server, client);
    if (this.#state === "silent") this.silence();
  }

  #forward(from: Socket, to: Socket): void {
    this.#live.add(from);
    from.setNoDelay().pipe(to);
    from.on("error", () => {});
    from.on("close", () => {
      this.#silenced.delete(from);
      if (this.#live.delete(from)) to.destroySoon();
    });
  }
}
