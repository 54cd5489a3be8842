import { checkCount } from "../../customer.ts";
import type { DatabaseName } from "../../databases.ts";
import { event } from "../../events.ts";
import { COSTLY, costlyRows, ISOLATED, setStage } from "../../isolation.ts";
import { hangingReceiver } from "../../noise.ts";
import { forkServer } from "../../processes.ts";
import { type Run, scenario } from "../../scenario.ts";

const EXPIRIES = 3;

function withOAuth(run: Run<DatabaseName>, endpoints: number, token_url: string) {
  return setStage(run, {
    name: `${endpoints} endpoints with tokens from ${token_url}`,
    endpoints,
    fieldsOf: (index) => ({
      auth: { type: "oauth2", token_url, client_id: `${index}`, client_secret: "bench" },
    }),
  });
}

export const hangingTokens = scenario({
  ...ISOLATED,
  title: "Beside one event to 500 endpoints whose token URL never answers",
  async measure(run) {
    const endpoints = run.bench.scaled(500);
    const hanging = await hangingReceiver(run.bench);
    const { database, costly, measure } = await withOAuth(run, endpoints, hanging.url);
    const before = await hanging.abandoned();
    return measure(async () => {
      checkCount("deliveries", (await costly.publish(event(COSTLY, 0))).deliveries, endpoints);
      await costly.waitUntil(20, async () => (await hanging.abandoned()) - before >= endpoints);
      await costly.waitUntil(
        200,
        async () => (await costlyRows(database, "endpoints", "failing_since is not null")) === endpoints,
      );
    });
  },
});

export const expiringTokens = scenario({
  ...ISOLATED,
  title: "Beside three events to 1,000 endpoints whose tokens have all expired each time",
  async measure(run) {
    const { bench } = run;
    const endpoints = bench.scaled(1000);
    const server = await bench.once("the costly token server", () =>
      forkServer(bench.defer, "costly-token-server.ts"),
    );
    const { costly, costlyArrivals, measure } = await withOAuth(
      run,
      endpoints,
      `http://127.0.0.1:${server.port}`,
    );
    const before = await server.ask("count");
    return measure(async () => {
      for (let events = 1; events <= EXPIRIES; events++) {
        checkCount("deliveries", (await costly.publish(event(COSTLY, events))).deliveries, endpoints);
        await costlyArrivals(events * endpoints);
      }
      // There may be more, since an attempt that is withdrawn asks again.
      const tokens = (await server.ask("count")) - before;
      if (tokens < EXPIRIES * endpoints) throw new Error(`Only ${tokens} tokens were asked for`);
    });
  },
});
