import { Webhook } from "standardwebhooks";
import { describe, expect, test } from "vitest";
import { startReceiver } from "../support/receiver.ts";
import {
  ADMIN_KEY,
  type Database,
  databases,
  ENCRYPTION_KEY,
  PUBLISH_KEY,
  startRelay,
} from "../support/relay.ts";
import type { Storage } from "../support/storage.ts";
import { count } from "./rows.ts";

const NEW_KEY = Buffer.alloc(32, "new").toString("base64");

const TABLE_NAMES: Record<Database, string> = {
  sqlite: "select name from sqlite_schema where type = 'table'",
  postgres: "select tablename as name from pg_tables where schemaname = 'relay'",
};

async function dump(storage: Storage, database: Database): Promise<string> {
  const tables = await storage.query<{ name: string }>(TABLE_NAMES[database]);
  return JSON.stringify(await Promise.all(tables.map(({ name }) => storage.query(`select * from ${name}`))));
}

const startWith = (storage: Storage, keys: string) =>
  startRelay({ storage, env: { RELAY_ENCRYPTION_KEY: keys } });

describe.each(databases)("on %s", (database) => {
  test("no secret or key is in clear in the database or the log", async () => {
    const receiver = await startReceiver(500);
    const relay = await startRelay({ database, env: { RELAY_LOG_LEVEL: "trace" } });
    const endpoint = await relay.createEndpoint({ url: receiver.url });
    const path = `/public/v1/webhook_endpoints/${endpoint.id}/secret/rotate`;
    const rotated = await relay.request<{ secret: string }>("POST", path);
    const ownSecret = "a secret of the customer";
    await relay.createEndpoint({ url: receiver.url, profile: "relay", secret: ownSecret });
    await relay.publish();
    await expect.poll(() => count(relay, "attempts")).toBe(2);
    await relay.stop();

    const generated = [endpoint.secret, rotated.body.secret].map((secret) => secret.replace("whsec_", ""));
    for (const text of [await dump(relay.storage, database), JSON.stringify(relay.logs)]) {
      expect(text).toContain(endpoint.id);
      for (const secret of [...generated, ownSecret, ADMIN_KEY, PUBLISH_KEY, ENCRYPTION_KEY]) {
        expect(text).not.toContain(secret);
      }
    }
  });

  test("a wrong encryption key stops the start, even before any secret is stored", async () => {
    const relay = await startRelay({ database });
    await relay.stop();
    await expect(startWith(relay.storage, NEW_KEY)).rejects.toThrow(/^RELAY_ENCRYPTION_KEY lacks the key/);
    await startWith(relay.storage, ENCRYPTION_KEY);
  });

  test("after one start with both keys, the new key alone signs and the old one is refused", async () => {
    const receiver = await startReceiver();
    const relay = await startRelay({ database });
    const { id, secret } = await relay.createEndpoint({ url: receiver.url });
    const before = await relay.endpoint(id);
    await relay.stop();
    // More endpoints than are re-encrypted in one batch.
    await relay.query(
      `with recursive numbers (n) as (select 1 union all select n + 1 from numbers where n < 600)
       insert into endpoints (id, account, url, event_types, profile, credentials, max_concurrency, warned, created_at, updated_at)
       select id || n, account, url, event_types, profile, credentials, 1, warned, 0, 0 from endpoints, numbers`,
    );

    await (await startWith(relay.storage, `${NEW_KEY},${ENCRYPTION_KEY}`)).stop();
    await expect(startWith(relay.storage, ENCRYPTION_KEY)).rejects.toThrow(/^RELAY_ENCRYPTION_KEY/);

    const rotated = await startWith(relay.storage, NEW_KEY);
    expect(await rotated.endpoint(id)).toEqual(before);
    const event = await rotated.publish();
    const [{ text, headers }] = await receiver.received();
    expect(new Webhook(secret).verify(text, headers)).toMatchObject({ id: event.id });
  });
});
