import { once } from "node:events";
import net from "node:net";
import { setImmediate as nextTurn } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { Doorway } from "../../src/api/doorway.ts";
import { listen } from "../sending/harness.ts";
import { times } from "./helpers.ts";

test("a new connection waits until those behind it are in, and an older one does not", async () => {
  const { server, sockets, port } = await listen(net.createServer());
  const doorway = new Doorway(server);
  const arrive = async (count: number): Promise<net.Socket> => {
    times(count, () => net.connect(port, "127.0.0.1").on("error", () => {}));
    return (await once(server, "connection"))[0];
  };
  const older = await arrive(1);
  await doorway.waitFor(older);

  const first = await arrive(50);
  expect(doorway.waitFor(older)).toBeUndefined();
  await doorway.waitFor(first);
  expect(sockets).toHaveLength(51);
});

test("connections that never stop coming hold a request up for a second at most", async () => {
  vi.useFakeTimers({ toFake: ["performance"] });
  onTestFinished(() => void vi.useRealTimers());
  const [server, first] = [net.createServer(), new net.Socket()];
  const doorway = new Doorway(server);
  server.emit("connection", first);
  let isIn = false;
  void doorway.waitFor(first)?.then(() => {
    isIn = true;
  });
  for (let ms = 0; ms <= 1200; ms += 50) {
    if (ms <= 1000) expect(isIn).toBe(false);
    server.emit("connection", new net.Socket());
    await nextTurn();
    vi.advanceTimersByTime(50);
  }
  expect(isIn).toBe(true);
});
