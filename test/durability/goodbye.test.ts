import { expect, onTestFinished, test } from "vitest";
import { SECOND } from "../../src/rules/duration.ts";
import { Pool } from "../../src/store/postgres/pool.ts";
import { serveRaw } from "../sending/harness.ts";

/** In PostgreSQL's protocol, a length comes between the type and the body. */
function message(type: string, body: string): Buffer {
  const bytes = Buffer.from(`${type}....${body}`);
  bytes.writeUInt32BE(4 + body.length, 1);
  return bytes;
}

test("a PostgreSQL that ends a session as it opens is an outage, and no crash", async () => {
  const authenticated = message("R", "\0\0\0\0");
  const ready = message("Z", "I");
  const goodbye = message("E", "SFATAL\0C57P01\0Mterminating connection due to administrator command\0\0");
  const { port } = await serveRaw((socket) => socket.end(Buffer.concat([authenticated, ready, goodbye])));
  const pool = new Pool(`postgres://relay@127.0.0.1:${port}/relay`, { size: 1, timeoutMs: 10 * SECOND });
  onTestFinished(() => pool.close());
  await expect(pool.read((connection) => connection.query("select 1"))).rejects.toMatchObject({
    code: "unavailable",
  });
});
