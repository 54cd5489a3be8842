import { setTimeout as pause } from "node:timers/promises";
import { SECOND } from "../../src/rules/duration.ts";
import { LIMITS } from "../../src/rules/limits.ts";
import { Api } from "../../test/support/api.ts";
import { startRelay } from "../contenders.ts";
import { startCountedPostgres } from "../counted-postgres.ts";
import { Customer, checkCount } from "../customer.ts";
import { createEndpoints } from "../endpoints.ts";
import { event } from "../events.ts";
import { poll, pollEndpointsOf, pollFields } from "../poll-endpoints.ts";
import { scenario } from "../scenario.ts";

/** Never scaled, since the node's periodic work is not. Most of its periods divide this. */
const WINDOW_MS = 10 * SECOND;
/** Most of that work comes each second, and a window may catch one round more than another. */
const JITTER_MS = SECOND;
/** Fewer than any system's listen backlog. */
const OPENED_AT_ONCE = 100;
const SETTLE_MS = SECOND;

export const waiting = scenario({
  title: "The database statements of a quiet node on which polls are waiting",
  columns: {
    few: "In 10 s, with 10 polls",
    many: "With 1,000",
    arrival: "For the arrival of one poll",
    answered: "From a publish until all 1,000 have it, ms",
  },
  contenders: ["postgres"],
  async measure(run) {
    const database = await startCountedPostgres(run.defer);
    const relay = await startRelay(run, database);
    const api = new Api(relay.url);
    await createEndpoints(relay, "", ["few"], 10, pollFields);
    await createEndpoints(relay, "", ["many"], run.bench.scaled(1000), pollFields);

    async function counted(work: () => Promise<unknown>) {
      const [before, start] = [await database.statements(), performance.now()];
      await work();
      return { statements: (await database.statements()) - before, ms: performance.now() - start };
    }

    /** Has a poll wait at each of the account's endpoints, through a window, until an event ends the wait. */
    async function waitAt(account: string) {
      const endpoints = await pollEndpointsOf(database, account);
      const polls: ReturnType<typeof poll>[] = [];
      let arrivals = 0;
      const arriving = await counted(async () => {
        for (const endpoint of endpoints) {
          polls.push(poll(api, endpoint, { wait: LIMITS.pollWaitSeconds }));
          arrivals++;
          if (polls.length % OPENED_AT_ONCE !== 0) continue;
          // An account's polls are let in by turns, so this one is answered once those before it are in.
          await poll(api, endpoint, { wait: 0 });
          arrivals++;
        }
        await pause(SETTLE_MS);
      });
      const quiet = await counted(() => pause(WINDOW_MS));

      const start = performance.now();
      const { id } = await new Customer(relay, account, run.defer).publish(event(account, 0));
      const answers = await Promise.all(polls);
      const answered = performance.now() - start;
      // A poll that had stopped waiting before the publish could not have the event.
      const served = answers.filter(({ status, body }) => status === 200 && body.data[0]?.id === id);
      checkCount("polls answered with the event", served.length, endpoints.length);
      const periodic = (quiet.statements * arriving.ms) / quiet.ms;
      return { quiet: quiet.statements, arrival: (arriving.statements - periodic) / arrivals, answered };
    }

    const few = (await waitAt("few")).quiet;
    const { quiet: many, arrival, answered } = await waitAt("many");
    if (!(many <= few * (1 + JITTER_MS / WINDOW_MS)))
      throw new Error(`The node made ${many} statements beside many waiting polls, and ${few} beside 10`);
    return { few, many, arrival, answered };
  },
});
