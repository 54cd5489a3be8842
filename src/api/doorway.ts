// Node accepts one connection in each turn of its event loop. If every turn also works on a request, a thousand connections
// that come together take long to get in, and a publish that needs a new one waits behind them all, whoever's they are.

import type { Server, Socket } from "node:net";
import { setImmediate as nextTurn } from "node:timers/promises";
import { SECOND } from "../rules/duration.ts";

/**
 * How many connections may wait to be accepted, if the system allows it. After a restart every poller comes at once. With
 * Node's 511 the rest would be dropped, and so would a publisher's, which then waits a second to try again.
 */
export const BACKLOG = 4096;

/** So that connections which never stop coming cannot hold a request up for good. */
const LONGEST_RUSH_MS = SECOND;

/** Connections that come in with no turn between them. */
interface Rush {
  sockets: Set<Socket>;
  ended: Promise<void>;
}

/** Has new connections wait until those behind them are in too. After that, their requests take turns by account. */
export class Doorway {
  #rush: Rush | undefined;

  constructor(server: Pick<Server, "on">) {
    server.on("connection", (socket) => {
      this.#rush ??= this.#beginRush();
      this.#rush.sockets.add(socket);
    });
  }

  /** Undefined if the connection's requests need not wait. */
  waitFor(socket: Socket): Promise<void> | undefined {
    return this.#rush?.sockets.has(socket) ? this.#rush.ended : undefined;
  }

  #beginRush(): Rush {
    const sockets = new Set<Socket>();
    const sitOut = async () => {
      const deadline = performance.now() + LONGEST_RUSH_MS;
      for (let before = -1; sockets.size > before && performance.now() < deadline; await nextTurn())
        before = sockets.size;
      this.#rush = undefined;
    };
    return { sockets, ended: sitOut() };
  }
}
