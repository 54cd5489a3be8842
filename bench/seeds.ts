// Big states, written in SQL that both databases take, once, and then copied for each run.
import { base62 } from "../src/rules/ids.ts";
import { type System, startRelay } from "./contenders.ts";
import { type Database, type DatabaseName, emptyDatabase } from "./databases.ts";
import { afterSequence, beforeSequence, DATA_BYTES, SEQUENCE_DIGITS } from "./events.ts";
import { type Receiver, startReceiver } from "./receiver.ts";
import type { Run } from "./scenario.ts";

/** Events numbered from 0, each with one delivery, dealt in turn to the endpoints of some accounts. */
export interface Rows {
  /** A pattern for `like`. */
  accounts: string;
  count: number;
  /** When the first was published. */
  since: number;
  perSecond: number;
}

interface Seed {
  /** Seeds of one name are the same. */
  name: string;
  /** Creates the endpoints, through the API. */
  create(relay: System, receiver: Receiver): Promise<void>;
  statements?: string[];
}

/** A copy of the seeded database, and the receiver that its endpoints point at. */
export async function seeded(run: Run<DatabaseName>, { name, create, statements }: Seed) {
  const { bench, contender } = run;
  const receiver = await bench.once("the seeds' receiver", () => startReceiver(bench.defer));
  const original = await bench.once(`${name} on ${contender}`, async () => {
    console.error(`Seeding ${name} on ${contender}`);
    const database = await emptyDatabase(bench, contender, bench.defer);
    const relay = await startRelay(run, database);
    await create(relay, receiver);
    await relay.stop();
    if (statements) await database.load(statements);
    return database;
  });
  receiver.forget();
  return { database: await original.copy(run.defer), receiver };
}

/** Deliveries that are due and were never tried, with the data that the load publishes. */
export function backlog(rows: Rows): string[] {
  return [
    stage(rows),
    events(`'${beforeSequence}' || ${padded("n", SEQUENCE_DIGITS)} || '${afterSequence}'`),
    `insert into queue (${DELIVERY_COLUMNS}, attempts, epoch, due_at)
     select ${deliveryValues(DATA_BYTES)}, 0, 0, at from seed`,
    `update lanes set due_at = ${rows.since} where account like '${rows.accounts}'`,
    UNSTAGE,
  ];
}

/** Deliveries that failed once, and wait until `dueAt` for their retry. */
export function retrying(rows: Rows, dueAt: number): string[] {
  return [
    stage(rows),
    events(`'${TINY_DATA}'`),
    `insert into queue (${DELIVERY_COLUMNS}, attempts, epoch, due_at)
     select ${deliveryValues(TINY_DATA.length)}, 1, 0, ${dueAt} from seed`,
    firstAttempts(500),
    `update lanes set due_at = ${dueAt} where account like '${rows.accounts}'`,
    UNSTAGE,
  ];
}

/** Deliveries that succeeded at the first attempt. */
export function delivered(rows: Rows): string[] {
  return [
    stage(rows),
    events(`'${TINY_DATA}'`),
    `insert into deliveries (${DELIVERY_COLUMNS}, attempts, status, resent)
     select ${deliveryValues(TINY_DATA.length)}, 1, 'succeeded', false from seed`,
    firstAttempts(200),
    UNSTAGE,
  ];
}

/** The number of the oldest seeded delivery that is left, which is how many the purge has deleted. */
export async function purgedSoFar(database: Database): Promise<number> {
  const [oldest] = await database.query<{ id: string }>("select min(id) as id from deliveries");
  return Number(oldest?.id.slice(-NUMBER_DIGITS));
}

/** An id is 8 digits of time, in base 62, and 14 more. */
const TIME_DIGITS = 8;
const NUMBER_DIGITS = 14;
const DIGITS = Array.from({ length: 62 }, (_, digit) => base62(digit, 1)).join("");

/** For events that are not going to be sent, to keep the copies quick. */
const TINY_DATA = '{"amount":4200}';

/** Lets one seed hold several sets of rows. */
const UNSTAGE = "drop table seed";

const DELIVERY_COLUMNS =
  "id, account, endpoint_id, event_id, event_type, module, size, retry_number, created_at, updated_at";

function deliveryValues(size: number): string {
  return `'dlv_' || id, account, endpoint_id, 'evt_' || id, 'invoice.paid', 'invoice', ${size}, 0, at, at`;
}

function events(data: string): string {
  return `insert into events (id, account, type, module, created_at, data)
          select 'evt_' || id, account, 'invoice.paid', 'invoice', at, ${data} from seed`;
}

function firstAttempts(status: number): string {
  return `insert into attempts (delivery_id, number, started_at, url, response_status_code, response_body,
            duration_ms, dns_ms, connect_ms, tls_ms, wait_ms)
          select 'dlv_' || id, 1, at, 'http://127.0.0.1/webhooks', ${status}, '', 20, 0, 0, 0, 20 from seed`;
}

/** Makes the table `seed`: a row for each event, in order, with its id less the prefix. */
function stage({ accounts, count, since, perSecond }: Rows): string {
  const chosen = `from endpoints where account like '${accounts}'`;
  const time = Array.from({ length: TIME_DIGITS }, (_, index) => {
    const digit = `at / ${62 ** (TIME_DIGITS - 1 - index)} % 62`;
    return `substr('${DIGITS}', cast(${digit} as integer) + 1, 1)`;
  });
  return `
    create temporary table seed as
    with recursive
      numbers (n) as (select cast(0 as bigint) union all select n + 1 from numbers where n + 1 < ${count}),
      times as (select n, ${since} + n * 1000 / ${perSecond} as at from numbers),
      targets as materialized (select id, account, row_number() over (order by id) - 1 as place ${chosen})
    select n, at, ${time.join(" || ")} || ${padded("n", NUMBER_DIGITS)} as id, account, targets.id as endpoint_id
    from times join targets on place = n % (select count(*) ${chosen})
    order by n`;
}

function padded(column: string, digits: number): string {
  return `substr(cast(${10 ** digits} + ${column} as text), 2)`;
}
