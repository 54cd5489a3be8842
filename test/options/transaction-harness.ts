import pg from "pg";
import { onTestFinished } from "vitest";
import { SECOND } from "../../src/rules/duration.ts";
import { addEndpoint } from "../delivery/harness.ts";
import { count } from "../durability/rows.ts";
import { createPostgres } from "../nodes/harness.ts";
import { ACCOUNT, startRelay, type TestRelay } from "../support/relay.ts";
import { waitFor } from "../support/wait.ts";

export const EVENT = { account: ACCOUNT, type: "invoice.paid", data: { amount: 4200 } };

export async function connect(url: string): Promise<pg.Client> {
  const client = new pg.Client({ connectionString: url });
  await client.on("error", () => {}).connect();
  onTestFinished(() => client.end());
  return client;
}

export async function setUp() {
  const storage = await createPostgres();
  const relay = await startRelay({ storage });
  return { storage, relay, app: await connect(storage.url), ...(await addEndpoint(relay)) };
}

export async function publishText(app: pg.Client, ...values: (string | null)[]): Promise<string> {
  return (await app.query("select relay.publish($1, $2, $3) as id", values)).rows[0].id;
}

/** Lets time pass until every committed event has been delivered. */
export async function drained(relay: TestRelay): Promise<void> {
  await waitFor("the outbox and the queue to be empty", async () => {
    relay.clock.advance(SECOND);
    return (await count(relay, "(select id from outbox union all select id from queue) as work")) === 0;
  });
}
