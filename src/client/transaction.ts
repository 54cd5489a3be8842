import { stringifyJson } from "../wire/raw-json.ts";
import type { NewEvent } from "./types.ts";

/** A PostgreSQL connection with a transaction open, such as a `pg` client. Not a pool. */
export interface Transaction {
  query(text: string, values: string[]): Promise<{ rows: unknown[] }>;
}

/** Publishes an event that is delivered if and only if the transaction commits. Returns the event's id. */
export async function publishInTransaction(
  transaction: Transaction,
  { account, type, data, idempotency_key }: NewEvent,
): Promise<string> {
  // A pool has `query` too, but would run it on whichever connection is free.
  if ("totalCount" in transaction) {
    throw new TypeError(
      "publishInTransaction needs the client on which the transaction is open, not a pool. Get one with pool.connect().",
    );
  }
  if (data === undefined) throw new TypeError("data is required; it can be any JSON value");
  const values = [account, type, stringifyJson(data)];
  if (idempotency_key !== undefined && idempotency_key !== null) values.push(idempotency_key);
  const places = values.map((_, index) => `$${index + 1}`).join(", ");
  const { rows } = await transaction.query(`select relay.publish(${places}) as id`, values);
  return (rows[0] as { id: string }).id;
}
