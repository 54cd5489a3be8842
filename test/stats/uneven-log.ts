// A history in which nearly every pair of filters leaves out most of what either of them alone would find.

import { sql } from "kysely";
import { onTestFinished } from "vitest";
import { addAccount, connect } from "../../bench/history.ts";
import { DAY, HOUR } from "../../src/rules/duration.ts";
import { base62, firstIdAt } from "../../src/rules/ids.ts";
import { Keyring } from "../../src/runtime/keyring.ts";
import { loadSettings } from "../../src/settings/settings.ts";
import type { DeliveryFilter } from "../../src/store/log/deliveries.ts";
import type { DeliveryRow, EventRow, QueueRow } from "../../src/store/tables.ts";
import type { View } from "../../src/store/view.ts";
import { prepareNode } from "../support/node.ts";
import type { Database } from "../support/storage.ts";

export const ACCOUNT = "acme";
export const NOW = Date.now();
const SPAN = 20 * DAY;

export type UnevenLog = Awaited<ReturnType<typeof unevenLog>>;

/** `size` is the number of events in the account. Each has one delivery. */
export async function unevenLog(database: Database, size: number) {
  const { storage, env } = await prepareNode({ database });
  const settings = loadSettings(env);
  const { db, close } = await connect(settings);
  onTestFinished(async () => void (await close()));
  const keyring = new Keyring(settings.encryptionKeys);
  const { main, side } = await addAccount(db, keyring, ACCOUNT, NOW - SPAN);
  const neighbour = await addAccount(db, keyring, "neighbour", NOW - SPAN);

  const events: EventRow[] = [];
  const finished: DeliveryRow[] = [];
  const pending: QueueRow[] = [];
  function add(
    n: number,
    account: string,
    endpoint_id: string,
    type: string,
    module: string,
    ending: Ending,
  ) {
    const created_at = NOW - SPAN + Math.floor((SPAN * n) / size);
    const id = (prefix: "evt" | "dlv") => firstIdAt(prefix, created_at) + base62(events.length, 14);
    const row = {
      ...{ id: id("dlv"), account, endpoint_id, event_id: id("evt"), event_type: type, module },
      ...{ size: 2, retry_number: 0, attempts: 1, created_at },
      updated_at: created_at + (n % 5 === 0 ? 6 * HOUR : 100),
    };
    events.push({ id: row.event_id, account, type, module, created_at, data: "{}", idempotency_key: null });
    if (ending === "pending") pending.push({ ...row, epoch: 0, turn: 0, due_at: NOW + DAY });
    else {
      const status = ending === "succeeded" ? ending : "failed";
      finished.push({ ...row, status, closure: null, resent: ending === "resent" });
    }
  }

  for (let n = 0; n < size; n++) {
    const rare = n % (size / 20) === 0 ? n / (size / 20) : undefined;
    if (rare !== undefined) {
      // Twenty rows whatever the size: of a rare module, or of a common type in a place where it is rare.
      const [type, module] = rare % 3 === 0 ? ["order.placed", "order"] : ["audit.exported", "audit"];
      add(n, ACCOUNT, rare % 3 === 1 ? main : side, type, module, ENDINGS[rare % 4] as Ending);
      add(n, "neighbour", neighbour.main, "audit.exported", "audit", "unresolved");
    } else if (n < size / 2 && n % 8 === 2) {
      // This type was common, and is no longer published. None of its deliveries failed.
      add(n, ACCOUNT, main, "plan.retired", "plan", "succeeded");
    } else if (n % 4 < 2) {
      // The side endpoint takes only invoices and refuses them all. Half of those failures have been resent.
      if (n % 4 === 0) add(n, ACCOUNT, side, "invoice.paid", "invoice", "resent");
      else add(n, ACCOUNT, side, "invoice.sent", "invoice", "unresolved");
    } else {
      // The catalog moved this type to another module, and later moved it back for a while.
      const wasMoved = n > size / 10 && !(n > size / 2 && n < size / 2 + 12);
      add(n, ACCOUNT, main, "order.placed", wasMoved ? "sales" : "order", "succeeded");
    }
  }
  await sql`begin`.execute(db.sql);
  await db.insertAll("events", events);
  await db.insertAll("deliveries", finished);
  await db.insertAll("queue", pending);
  await sql`commit`.execute(db.sql);
  if (database === "postgres") await sql`vacuum analyze`.execute(db.sql);
  return { db, storage, settings, main, side, events, finished, pending };
}

const ENDINGS = ["succeeded", "unresolved", "resent", "pending"] as const;
type Ending = (typeof ENDINGS)[number];

export function viewOf(modules: string[], account: string | null = ACCOUNT): View {
  return { account, modules, keptSince: NOW - 30 * DAY };
}

export const OPERATOR = viewOf(["*"], null);

export const VIEWS = [
  ...[["*"], ["audit"], ["order"], ["audit", "invoice"], ["unused"]].map((modules) => viewOf(modules)),
  OPERATOR,
];

export const TYPES = [
  undefined,
  "order.placed",
  "invoice.paid",
  "audit.exported",
  "plan.retired",
  "invoice.*",
];

export const TIMES = [
  {},
  { updated_before: NOW - 2 * DAY },
  { updated_after: NOW - 15 * DAY },
  { updated_after: NOW - 11 * DAY + HOUR, updated_before: NOW - 2 * DAY },
];

const STATUSES: Partial<DeliveryFilter>[] = [
  {},
  { status: "succeeded" },
  { status: "failed" },
  { status: "failed", latest: true },
];

/** Every combination of these filters. */
export function deliveryFilters({ main, side }: UnevenLog, times = TIMES): Partial<DeliveryFilter>[] {
  return [undefined, main, side].flatMap((endpoint_id) =>
    TYPES.flatMap((event_type) =>
      STATUSES.flatMap((status) => times.map((time) => ({ endpoint_id, event_type, ...status, ...time }))),
    ),
  );
}
