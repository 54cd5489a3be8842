import { stringifyJson } from "../wire/raw-json.ts";
import type { NewEvent } from "./types.ts";

/** A PostgreSQL connection with a transaction open, such as a `pg` client. Not a pool. */
export interface Transaction {
  query(text: string, values: string[]): Promise<{ rows: unknown[] }>;
}

/** Publishes an event that is delivered if and only if the transaction commits. Returns the event's id. */
export async function publishInTransaction(
  transaction: Transaction,
  { account, type, data }: Omit<NewEvent, "idempotency_key">,
): Promise<string> {
  if (data === undefined) throw new TypeError("data is required; it can be any JSON value");
  const { rows } = await transaction.query("select relay.publish($1, $2, $3) as id", [
    account,
    type,
    stringifyJson(data),
  ]);
  return (rows[0] as { id: string }).id;
}
