import net from "node:net";
import tls from "node:tls";
import { LRUCache } from "lru-cache";
import type { Tls } from "../rules/credentials.ts";
import { MINUTE, SECOND } from "../rules/duration.ts";
import type { Destination } from "./policy.ts";
import type { OutboundProxy } from "./proxy.ts";

/** A NAT forgets a silent connection without telling either end. Probes keep it in mind, or find out. */
const PROBE_AFTER_MS = 30 * SECOND;

/** Every read is copied out at once, so all connections can share this. */
const READ_BUFFER = Buffer.allocUnsafe(64 * 1024);

const CLOSED = { name: "Error", message: "Closed", code: "ECONNRESET" };

let publicContext: tls.SecureContext | undefined;

/** Making one takes 1 to 5 ms, and an attempt may try many addresses. One that is out of use is soon forgotten. */
const ownContexts = new LRUCache<string, tls.SecureContext, Tls>({
  max: 1000,
  ttl: MINUTE,
  ttlAutopurge: true,
  // Without the last option, OpenSSL would trust an intermediate authority only together with its root.
  memoMethod: (_id, _stale, { context: { ca, cert, key } }) =>
    tls.createSecureContext({ ca, cert, key, allowPartialTrustChain: ca !== undefined }),
});

/** How a connection is made, besides where to. */
export interface Way {
  destination: Destination;
  /** The endpoint's own authority and certificate. */
  tls: Tls | undefined;
  proxy: OutboundProxy | undefined;
}

/** Whoever has a connection just now: an exchange, or the pool while it is idle. */
export interface Listener {
  /** With TLS, the handshake is still to come. */
  onConnect?(): void;
  onReady?(): void;
  /** As Latin-1 text. */
  onBytes(bytes: string): void;
  onEnd(error: NodeJS.ErrnoException): void;
}

/** A socket to one checked address, or to a name that the proxy checks. With TLS, it is verified for one name. */
export class Connection {
  readonly address: string;
  /** By real time. */
  readonly begunAt = performance.now();
  isOpen = false;
  listener: Listener | undefined;
  /** The handshake got past choosing a cipher, which helps to say why it failed. */
  hasCipher = false;
  /** Undefined only if none could be made. */
  #socket: net.Socket | undefined;

  constructor(way: Way, address: string, onOpened: () => void) {
    this.address = address;
    const opening = way.proxy ? this.#openTunnel(way, way.proxy) : this.#openDirectly(way);
    opening.then(
      () => {
        if (this.#socket?.destroyed) return;
        this.isOpen = true;
        this.listener?.onReady?.();
        onOpened();
      },
      (error) => this.listener?.onEnd(error),
    );
  }

  async #openDirectly(way: Way): Promise<void> {
    const read = (length: number) => {
      this.listener?.onBytes(READ_BUFFER.toString("latin1", 0, length));
      return true;
    };
    const { secure, port } = way.destination;
    // The host is an address, never a name, so Node looks nothing up.
    const options = { host: this.address, port, onread: { buffer: READ_BUFFER, callback: read } };
    const socket = this.#use(secure ? tls.connect({ ...options, ...tlsOptions(way) }) : net.connect(options));
    socket.setNoDelay().setKeepAlive(true, PROBE_AFTER_MS);
    socket.once("connect", () => this.listener?.onConnect?.());
    await new Promise((resolve) => socket.once(secure ? "secureConnect" : "connect", resolve));
  }

  async #openTunnel(way: Way, proxy: OutboundProxy): Promise<void> {
    const { secure, port } = way.destination;
    const { socket: tunnel, opened } = proxy.tunnel(this.address, port);
    this.#socket = tunnel.setNoDelay().setKeepAlive(true, PROBE_AFTER_MS);
    await opened;
    if (tunnel.destroyed) throw CLOSED;
    this.listener?.onConnect?.();
    // Node has no `onread` for a socket that exists already.
    const socket = this.#use(
      secure ? tls.connect({ socket: tunnel, host: this.address, ...tlsOptions(way) }) : tunnel,
    );
    socket.on("data", (bytes: Buffer) => this.listener?.onBytes(bytes.toString("latin1"))).resume();
    if (secure) await new Promise((resolve) => socket.once("secureConnect", resolve));
  }

  #use(socket: net.Socket): net.Socket {
    this.#socket = socket;
    readBeforeFailingWrites(socket);
    socket.once("keylog", () => {
      this.hasCipher = true;
    });
    socket.on("error", (error) => this.listener?.onEnd(error));
    return socket.on("end", () => this.listener?.onEnd(CLOSED));
  }

  /** `onWritten` is called only if the system has taken all of it. */
  write(bytes: Buffer, onWritten: () => void): void {
    this.#socket?.write(bytes, (error) => error || onWritten());
  }

  /** Its listener hears nothing more. */
  destroy(): void {
    this.listener = undefined;
    this.#socket?.destroy();
  }
}

function tlsOptions({ destination: { hostname, literal }, tls: own }: Way): tls.ConnectionOptions {
  publicContext ??= tls.createSecureContext();
  const secureContext = own ? ownContexts.memo(own.id, { context: own }) : publicContext;
  return { secureContext, servername: literal ? "" : hostname };
}

/**
 * A receiver may answer and hang up while the body is still being written. Node would destroy the socket on the
 * write's error, with the answer unread. So that error is held back until the event loop has read its sockets once more.
 */
function readBeforeFailingWrites(socket: net.Socket): void {
  const write = socket._write;
  socket._write = (chunk, encoding, done) =>
    write.call(socket, chunk, encoding, (error) => {
      if (error) setImmediate(() => setImmediate(done, error));
      else done();
    });
}
