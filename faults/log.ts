import { setTimeout as sleep } from "node:timers/promises";
import { SECOND } from "../src/rules/duration.ts";
import { type Failure, fingerprint, type Log } from "./evidence.ts";
import type { Storage } from "./storage.ts";

const EVENTS_PER_READ = 20_000;

/** The account in which Relay raises events of its own. */
const OPERATOR = "_relay";

/** Twice the time within which a dead node's lanes must be taken over. */
const STUCK_MS = 60 * SECOND;

type Reader = Pick<Storage, "query">;

async function countRows(storage: Reader, table: string): Promise<number> {
  const [row] = await storage.query<{ count: number }>(`select count(*) as count from ${table}`);
  return row?.count ?? 0;
}

/** Waits until the table is empty, or has stopped shrinking. */
export async function drained(storage: Reader, table: "queue" | "outbox" = "queue"): Promise<void> {
  for (
    let least = Infinity, shrankAt = Date.now();
    least > 0 && Date.now() - shrankAt < STUCK_MS;
    await sleep(500)
  ) {
    const pending = await countRows(storage, table);
    if (pending < least) [least, shrankAt] = [pending, Date.now()];
  }
}

async function readFailures(storage: Reader): Promise<Failure[]> {
  const rows = await storage.query<{
    data: string | null;
    cause: string;
    response_body: string | null;
    started_at: number;
    duration_ms: number;
  }>(
    `select data, coalesce(error, cast(response_status_code as text)) as cause, response_body, started_at, duration_ms
     from attempts
       left join deliveries on deliveries.id = delivery_id
       left join queue on queue.id = delivery_id
       left join events on events.id = coalesce(deliveries.event_id, queue.event_id)
     where coalesce(response_status_code, 0) <> 200`,
  );
  return rows.map((row) => ({
    event: Number(row.data ?? -1),
    cause: row.cause,
    receipt: Number(row.response_body || -1),
    startedAt: row.started_at,
    durationMs: row.duration_ms,
  }));
}

async function readFailed(storage: Reader): Promise<Log["failed"]> {
  const rows = await storage.query<{ data: string; closure: string | null; updated_at: number }>(
    "select data, closure, updated_at from deliveries join events on events.id = event_id where status = 'failed'",
  );
  return new Map(rows.map((row) => [Number(row.data), { closure: row.closure, endedAt: row.updated_at }]));
}

async function readUnhealthy(storage: Reader): Promise<Log["unhealthy"]> {
  const rows = await storage.query<{ url: string; disabled_reason: string | null }>(
    "select url, disabled_reason from endpoints where failing_since is not null or disabled_reason is not null",
  );
  return rows.map((row) => ({
    endpoint: Number(new URL(row.url).pathname.slice(1)),
    disabledReason: row.disabled_reason,
  }));
}

/** The last of them can still be in the outbox when the nodes stop. */
async function readNotices(storage: Reader): Promise<Log["notices"]> {
  const rows = await storage.query<{ type: string; count: number }>(
    `select type, count(*) as count from (
       select type from events where account = '${OPERATOR}'
       union all select type from outbox where account = '${OPERATOR}'
     ) as notices group by type`,
  );
  return new Map(rows.map(({ type, count }) => [type, count]));
}

export async function readLog(storage: Reader, events: number): Promise<Log> {
  const log: Log = {
    fingerprints: new Uint32Array(events),
    deliveries: new Uint8Array(events),
    receipts: new Int32Array(events).fill(-1),
    strays: [],
    pending: await countRows(storage, "queue"),
    failures: await readFailures(storage),
    failed: await readFailed(storage),
    unhealthy: await readUnhealthy(storage),
    notices: await readNotices(storage),
  };

  for (let after: string | undefined = ""; after !== undefined; ) {
    const rows: { id: string; data: string; deliveries: number; receipt: string | null }[] =
      await storage.query(
        `select id, data,
         (select count(*) from deliveries where event_id = events.id)
           + (select count(*) from queue where event_id = events.id) as deliveries,
         (select response_body from deliveries join attempts on delivery_id = deliveries.id
          where event_id = events.id and (status = 'succeeded' or closure = 'cancelled')
            and response_status_code = 200 limit 1) as receipt
       from events where id > '${after}' and account <> '${OPERATOR}' order by id limit ${EVENTS_PER_READ}`,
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
