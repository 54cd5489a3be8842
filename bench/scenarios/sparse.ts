import { MINUTE } from "../../src/rules/duration.ts";
import { DATABASES } from "../databases.ts";
import { Load } from "../load.ts";
import { scenario } from "../scenario.ts";

const EVENTS_EACH_MINUTE = 4;

export const sparse = scenario({
  title: "1,000 hosts with an event every 15 s",
  columns: { first: "Handshakes for 100 events, first minute", second: "Second minute" },
  contenders: DATABASES,
  async measure(run) {
    const load = await Load.fresh(run, { secure: true });
    const accounts = await load.addAccounts(run.bench.scaled(1000));
    const [minute, events] = [run.bench.scaled(MINUTE), accounts.length * EVENTS_EACH_MINUTE];
    async function handshakesInAMinute(): Promise<number> {
      const before = load.receiver.connections.opened;
      await load.latency(minute, (events * 1000) / minute, accounts);
      return (100 * (load.receiver.connections.opened - before)) / events;
    }
    return { first: await handshakesInAMinute(), second: await handshakesInAMinute() };
  },
});
