import { fork } from "node:child_process";
import { once } from "node:events";
import type { Orders } from "./poller.ts";

/** Runs a poller from before `life` begins until it ends, and then kills it with SIGKILL. */
export async function withPoller(orders: Orders, life: () => Promise<unknown>): Promise<void> {
  const child = fork(new URL("poller.ts", import.meta.url), [JSON.stringify(orders)]);
  const exited = once(child, "exit");
  const lived = once(child, "message").then(life);
  await Promise.race([lived, exited.then(() => Promise.reject(new Error("The poller ended unasked")))]);
  child.kill("SIGKILL");
  await exited;
}
