// A customer's program, which polls until it is killed. It tells its parent when it is about to begin.
import { setTimeout as sleep } from "node:timers/promises";
import { LIMITS } from "../../src/rules/limits.ts";
import { Api } from "../../test/support/api.ts";
import { seeded } from "../schedule.ts";
import { type Answer, PollerRecord } from "./record.ts";

export interface Orders {
  urls: string[];
  endpoint: { id: string; secret: string };
  recordFile: string;
  seed: string;
  /** From the last saved cursor. Otherwise from none. */
  resumes: boolean;
}

/** Between getting an answer and saving its cursor, at most. A kill in this time makes the answer come again. */
const HANDLING_MS = 20;
const RETRY_MS = 100;

const { urls, endpoint, recordFile, seed, resumes }: Orders = JSON.parse(`${process.argv[2]}`);
const random = seeded(seed);
const record = new PollerRecord(recordFile);
process.on("disconnect", () => process.exit());
process.send?.("ready");

let hasDropped = false;
for (let passed = resumes ? record.lastSaved() : null; ; ) {
  const node = Math.floor(random() * urls.length);
  const limit = 1 + Math.floor(random() * LIMITS.pollEvents);
  const wait = random() < 0.5 ? 0 : LIMITS.pollWaitSeconds;
  const { status, text, body } = await new Api(`${urls[node]}`).request<{
    data: Answer["events"];
    cursor: string;
  }>("POST", `/public/v1/webhook_endpoints/${endpoint.id}/poll`, {
    key: endpoint.secret,
    body: { cursor: passed, limit, wait },
  });
  if (status === 429 || status === 503) {
    await sleep(RETRY_MS);
    continue;
  }
  if (status !== 200) throw new Error(`A poll got ${status} ${text}`);

  const { cursor } = body;
  record.add({ node, passed, limit, events: body.data.map(({ id, data }) => ({ id, data })), cursor });
  // In a short run, no kill may happen to fall on an answer. So in each life, one is lost as if on the way.
  if (!hasDropped && body.data.length > 0) {
    hasDropped = true;
    continue;
  }
  await sleep(random() * HANDLING_MS);
  record.markHandled();
  passed = cursor;
}
