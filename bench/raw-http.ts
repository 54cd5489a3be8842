import type { Socket } from "node:net";

/**
 * Calls back with each HTTP message on the socket. It reads only what the contenders send, a head and a
 * Content-Length body, because the load shares its cores with the system under test.
 */
export function onMessage(socket: Socket, callback: (head: string, body: string) => void): void {
  let unread = "";
  let end = 0;
  socket.setNoDelay().on("data", (chunk) => {
    unread += chunk.toString("latin1");
    // Searching the text copies it, which for a large body must not happen at every chunk.
    if (unread.length < end) return;
    for (let headEnd = unread.indexOf("\r\n\r\n"); headEnd >= 0; headEnd = unread.indexOf("\r\n\r\n")) {
      const head = unread.slice(0, headEnd);
      end = headEnd + 4 + Number(/\r\ncontent-length: *(\d+)/i.exec(head)?.[1] ?? 0);
      if (unread.length < end) return;
      const body = unread.slice(headEnd + 4, end);
      unread = unread.slice(end);
      end = 0;
      callback(head, body);
    }
  });
}
