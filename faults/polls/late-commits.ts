import type { Storage } from "../storage.ts";

/** Of Relay's transactions that queue deliveries. */
const LATE_SHARE = 0.2;
const LATEST_SECONDS = 0.06;

/**
 * Makes some of Relay's own publishes commit late, long after their ids and times were chosen. A cursor that went by
 * those would step over them. Returns a function that counts them.
 */
export async function delayCommits(storage: Storage): Promise<() => Promise<number>> {
  // The trigger runs for each row as the commit begins. The setting lets only a transaction's first row draw.
  await storage.query(
    `create sequence late_commits;
     create function linger() returns trigger language plpgsql as $$ begin
       if current_setting('faults.drawn', true) is distinct from 'yes' then
         perform set_config('faults.drawn', 'yes', true);
         if random() < ${LATE_SHARE} then
           perform nextval('relay.late_commits'), pg_sleep(random() * ${LATEST_SECONDS});
         end if;
       end if;
       return null;
     end $$;
     create constraint trigger linger after insert on queue initially deferred
       for each row execute function linger()`,
  );
  return async () => {
    const [row] = await storage.query<{ count: number }>("select nextval('late_commits') - 1 as count");
    return row?.count ?? 0;
  };
}
