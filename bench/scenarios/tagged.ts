import { DATABASES } from "../databases.ts";
import { taggedEvent } from "../events.ts";
import { Load } from "../load.ts";
import { scenario } from "../scenario.ts";
import { ratesInTurns } from "../turns.ts";

export const tagged = scenario({
  title: "Single publishes with and without tags",
  columns: { none: "No tags, deliveries/s", three: "Three tags, deliveries/s" },
  contenders: DATABASES,
  async measure(run) {
    return ratesInTurns(run.bench, {
      none: await Load.fresh(run, { secure: true }),
      three: await Load.fresh(run, { secure: true, eventOf: taggedEvent }),
    });
  },
});
