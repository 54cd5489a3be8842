// Node accepts one connection in each turn of its event loop. If every turn also works on a request, a thousand connections
// that come together take long to get in, and a publish that needs a new one waits behind them all, whoever's they are.

import type { Server, Socket } from "node:net";
import { setImmediate as nextTurn } from "node:timers/promises";
import { SECOND } from "../rules/duration.ts";
import { slicesOf } from "../runtime/collections.ts";

/**
 * How many connections may wait to be accepted, if the system allows it. After a restart every poller comes at once. With
 * Node's 511 the rest would be dropped, and so would a publisher's, which then waits a second to try again.
 */
export const BACKLOG = 4096;

/** So that connections which never stop coming cannot hold a request up for good. */
const LONGEST_RUSH_MS = SECOND;

/** After a rush, so many requests go on in each turn. All at once would stop the event loop for long. */
const LET_IN_AT_ONCE = 8;

/** Connections that come in with no turn between them, and how to let their requests go on. */
interface Rush {
  sockets: Set<Socket>;
  waiting: (() => void)[];
}

/** Has the requests of new connections wait until the connections behind them are in too. */
export class Doorway {
  #rush: Rush | undefined;

  constructor(server: Pick<Server, "on">) {
    server.on("connection", (socket) => {
      if (this.#rush) this.#rush.sockets.add(socket);
      else void this.#sitOut({ sockets: new Set([socket]), waiting: [] });
    });
  }

  /** Undefined if the connection's requests need not wait. */
  waitFor(socket: Socket): Promise<void> | undefined {
    const rush = this.#rush;
    return rush?.sockets.has(socket) ? new Promise((resolve) => rush.waiting.push(resolve)) : undefined;
  }

  async #sitOut(rush: Rush): Promise<void> {
    this.#rush = rush;
    const deadline = performance.now() + LONGEST_RUSH_MS;
    for (let before = 0; rush.sockets.size > before && performance.now() < deadline; ) {
      before = rush.sockets.size;
      // The first wait can end in the very turn in which the connection came.
      await nextTurn().then(() => nextTurn());
    }
    this.#rush = undefined;
    for (const slice of slicesOf(rush.waiting, LET_IN_AT_ONCE)) {
      for (const goOn of slice) goOn();
      await nextTurn();
    }
  }
}
