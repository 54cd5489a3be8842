import type { Storage } from "../support/storage.ts";
import { waitFor } from "../support/wait.ts";

type Source = Pick<Storage, "query">;

/** `from` is a table, with a `where` if need be. */
export async function count(source: Source, from: string): Promise<number | undefined> {
  const [row] = await source.query<{ total: number }>(`select count(*) as total from ${from}`);
  return row?.total;
}

export async function emptied(source: Source, from: string): Promise<void> {
  await waitFor(
    `no rows in ${from}`,
    async () => (await source.query(`select 1 from ${from} limit 1`)).length === 0,
  );
}
