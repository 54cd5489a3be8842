import { CONTENDERS } from "../contenders.ts";
import { DATABASES } from "../databases.ts";
import { Load, RUN_MS } from "../load.ts";
import { scenario } from "../scenario.ts";

/** Room for 4,000 deliveries a second in the other contenders: each more costs a handshake. Relay keeps its defaults. */
const CONCURRENCY = 800;

export const slow = scenario({
  title: "Receivers that take 200 ms, from a cold start",
  columns: { rate: "Deliveries/s", handshakes: "Handshakes" },
  contenders: CONTENDERS,
  usual: [...DATABASES, "bullmq"],
  async measure(run) {
    const load = await Load.fresh(run, {
      secure: true,
      delayMs: 200,
      env: { BENCH_CONCURRENCY: `${CONCURRENCY}` },
    });
    const accounts = await load.addAccounts(100);
    const before = load.receiver.connections.opened;
    const rate = await load.rate({ ms: run.bench.scaled(RUN_MS) }, accounts);
    return { rate, handshakes: load.receiver.connections.opened - before };
  },
});
