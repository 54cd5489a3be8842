import { setTimeout as sleep } from "node:timers/promises";
import { SECOND } from "../src/rules/duration.ts";
import { fingerprint, type Log } from "./evidence.ts";
import type { Storage } from "./storage.ts";

const EVENTS_PER_READ = 20_000;

/** Twice the time within which a dead node's lanes must be taken over. */
const STUCK_MS = 60 * SECOND;

type Reader = Pick<Storage, "query">;

async function countPending(storage: Reader): Promise<number> {
  const [row] = await storage.query<{ count: number }>("select count(*) as count from queue");
  return row?.count ?? 0;
}

/** Waits until the queue is empty, or has stopped shrinking. */
export async function drained(storage: Reader): Promise<void> {
  for (
    let least = Infinity, shrankAt = Date.now();
    least > 0 && Date.now() - shrankAt < STUCK_MS;
    await sleep(500)
  ) {
    const pending = await countPending(storage);
    if (pending < least) [least, shrankAt] = [pending, Date.now()];
  }
}

export async function readLog(storage: Reader, events: number): Promise<Log> {
  const unhealthy = await storage.query<{ id: string }>(
    "select id from endpoints where failing_since is not null or disabled_reason is not null",
  );
  const log: Log = {
    fingerprints: new Uint32Array(events),
    deliveries: new Uint8Array(events),
    receipts: new Int32Array(events).fill(-1),
    strays: [],
    pending: await countPending(storage),
    failures: await storage.query(
      `select coalesce(error, cast(response_status_code as text)) as cause, count(*) as count from attempts
       where coalesce(response_status_code, 0) <> 200 group by 1`,
    ),
    unhealthy: unhealthy.map((endpoint) => endpoint.id),
  };

  for (let after: string | undefined = ""; after !== undefined; ) {
    const rows: { id: string; data: string; deliveries: number; receipt: string | null }[] =
      await storage.query(
        `select id, data,
         (select count(*) from deliveries where event_id = events.id)
           + (select count(*) from queue where event_id = events.id) as deliveries,
         (select response_body from deliveries join attempts on delivery_id = deliveries.id
          where event_id = events.id and status = 'succeeded' and response_status_code = 200 limit 1) as receipt
       from events where id > '${after}' order by id limit ${EVENTS_PER_READ}`,
      );
    for (const { id, data, deliveries, receipt } of rows) {
      const event = Number(data);
      if (log.fingerprints[event] !== 0) {
        log.strays.push(id);
        continue;
      }
      log.fingerprints[event] = fingerprint(id);
      log.deliveries[event] = deliveries;
      log.receipts[event] = Number(receipt ?? -1);
    }
    after = rows.at(-1)?.id;
  }
  return log;
}
