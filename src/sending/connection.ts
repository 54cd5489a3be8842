import net from "node:net";
import tls from "node:tls";
import { SECOND } from "../rules/duration.ts";
import type { Destination } from "./policy.ts";

/** A NAT forgets a silent connection without telling either end. Probes keep it in mind, or find out. */
const PROBE_AFTER_MS = 30 * SECOND;

/** Every read is copied out at once, so all connections can share this. */
const READ_BUFFER = Buffer.allocUnsafe(64 * 1024);

let secureContext: tls.SecureContext | undefined;

/** Whoever has a connection just now: an exchange, or the pool while it is idle. */
export interface Listener {
  /** With TLS, the handshake is still to come. */
  onConnect?(): void;
  onReady?(): void;
  /** As Latin-1 text. */
  onBytes(bytes: string): void;
  onEnd(error: NodeJS.ErrnoException): void;
}

/** A socket to one checked address. With TLS, it is verified for one name. */
export class Connection {
  readonly address: string;
  /** By real time. */
  readonly begunAt = performance.now();
  isOpen = false;
  listener: Listener | undefined;
  /** The handshake got past choosing a cipher, which helps to say why it failed. */
  hasCipher = false;
  readonly #socket: net.Socket;

  constructor({ secure, hostname, literal, port }: Destination, address: string, onOpened: () => void) {
    this.address = address;
    const read = (length: number) => {
      this.listener?.onBytes(READ_BUFFER.toString("latin1", 0, length));
      return true;
    };
    // The host is an address, never a name, so Node looks nothing up.
    const options = { host: address, port, onread: { buffer: READ_BUFFER, callback: read } };
    if (secure) secureContext ??= tls.createSecureContext();
    const socket = secure
      ? tls.connect({ ...options, secureContext, servername: literal ? "" : hostname })
      : net.connect(options);
    this.#socket = socket.setNoDelay().setKeepAlive(true, PROBE_AFTER_MS);
    readBeforeFailingWrites(socket);

    socket.once("connect", () => this.listener?.onConnect?.());
    socket.once("keylog", () => {
      this.hasCipher = true;
    });
    socket.once(secure ? "secureConnect" : "connect", () => {
      this.isOpen = true;
      this.listener?.onReady?.();
      onOpened();
    });
    socket.on("error", (error) => this.listener?.onEnd(error));
    socket.on("end", () => this.listener?.onEnd({ name: "Error", message: "Closed", code: "ECONNRESET" }));
  }

  /** `onWritten` is called only if the system has taken all of it. */
  write(bytes: Buffer, onWritten: () => void): void {
    this.#socket.write(bytes, (error) => error || onWritten());
  }

  /** Its listener hears nothing more. */
  destroy(): void {
    this.listener = undefined;
    this.#socket.destroy();
  }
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
