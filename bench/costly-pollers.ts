// Polls each of the costly account's endpoints for the largest pages, and acknowledges them at once. It is a process of
// its own, so that the pages do not hold up the one that times the bystander. Its argument is Relay's URL. Told the
// endpoints, it begins, and told "count", it says how many events have come.
import { setTimeout as pause } from "node:timers/promises";
import { LIMITS } from "../src/rules/limits.ts";
import { Api } from "../test/support/api.ts";
import { type PollEndpoint, poll } from "./poll-endpoints.ts";

const api = new Api(`${process.argv[2]}`);
let collected = 0;

async function keepPolling(endpoint: PollEndpoint): Promise<never> {
  for (let cursor: string | undefined; ; ) {
    const request = { cursor, limit: LIMITS.pollEvents, wait: LIMITS.pollWaitSeconds };
    const { status, headers, text, body } = await poll(api, endpoint, request);
    if (status === 200) {
      collected += body.data.length;
      cursor = body.cursor;
    } else if (status === 429 || status === 503) await pause(Number(headers["retry-after"] ?? 1) * 1000);
    else throw new Error(`A poll answered ${status}: ${text}`);
  }
}

process.on("message", (message: string) => {
  if (message !== "count") for (const endpoint of JSON.parse(message)) void keepPolling(endpoint);
  process.send?.(collected);
});
process.on("disconnect", () => process.exit());
process.send?.(collected);
